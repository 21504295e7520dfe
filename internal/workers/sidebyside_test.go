package workers

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/linalg"
)

func TestSideBySideSharesThreads(t *testing.T) {
	for _, c := range []struct {
		threads int
		room    float64
		want    []int
	}{
		{threads: 2, room: 9, want: []int{1, 1, 2}},
		{threads: 8, room: 9, want: []int{4, 4}},
		{threads: 8, room: 2.9, want: []int{4, 4, 4, 4, 8}},
		{threads: 8, room: -1, want: []int{8, 8}},
	} {
		got := make([]int, len(c.want))
		SideBySide(linalg.Engine{Threads: c.threads}, len(got), c.room, func(share linalg.Engine, task int) {
			got[task] += share.Threads
		})
		if !slices.Equal(got, c.want) {
			t.Errorf("%d threads, room for %v: the tasks got %v, want %v", c.threads, c.room, got, c.want)
		}
	}
}
