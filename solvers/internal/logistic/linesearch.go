package logistic

import "math"

// A line is a convex function φ(t) along a direction. It returns φ(t) and φ′(t).
type line func(t float64) (value, slope float64)

// These are the shares of its slope that a search may leave: c₂ of the strong Wolfe conditions.
const (
	looseSearch = 0.9 // where each trial costs a pass over the rows
	closeSearch = 0.2 // where trials are cheap beside a new direction
)

// search returns a step that lowers φ and leaves at most a share of its slope, starting from
// a guess. Failing that, it returns the longest step that it knows to descend, which may be
// zero. The last call of φ is at that step.
//
// It goes by slopes, because they keep their digits long after rounding has hidden any
// change in the value. As φ is convex, a step that ends on a negative slope has lowered it.
func (phi line) search(startValue, startSlope, guess, share float64) float64 {
	const (
		maxTrials = 100
		growth    = 4  // of a step that is too short
		retreat   = 10 // from a step at which the scores overflow
		// The secant's root is kept from the ends of the step, so that each trial gains something.
		leastSecant, mostSecant = 0.1, 0.9
	)
	short, long := 0.0, math.Inf(1) // the minimum lies between these
	t := guess
	for range maxTrials {
		value, slope := phi(t)
		lower := slope <= 0 || value <= startValue*(1+valueRounding)
		if lower && math.Abs(slope) <= share*-startSlope {
			return t
		}
		if slope < 0 {
			short = t
		} else {
			long = t
		}

		switch {
		case math.IsInf(long, 1):
			t *= growth
		case short == 0 && slope > 0:
			secant := startSlope / (startSlope - slope)
			t *= min(max(secant, leastSecant), mostSecant)
		case short == 0:
			t /= retreat
		default:
			t = (short + long) / 2
		}
		if t == short || t == long {
			break
		}
	}
	phi(short)
	return short
}
