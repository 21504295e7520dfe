package workers

import "github.com/mnistridge/mnistridge/linalg"

// SideBySide calls do for each of n like tasks, with its share of an engine's threads. No more than
// room of them run at once, but always one. The last few, which would leave threads idle, get more each.
func SideBySide(e linalg.Engine, n int, room float64, do func(share linalg.Engine, task int)) {
	team := Of(e)
	width := int(max(min(float64(min(team.Size(), n)), room), 1))
	team.Workers = width
	left := n % width
	team.For(n-left, func(task int) { do(Share(e, width), task) })
	team.For(left, func(task int) { do(Share(e, left), n-left+task) })
}
