package parallel

import (
	"sync/atomic"
	"testing"
)

func TestTasksRunOnceAndMayAwaitEarlierOnes(t *testing.T) {
	for _, workers := range []int{0, 1, 3, 50} {
		var finished atomic.Int64
		order := []int{}
		Team{Workers: workers}.For(40, func(task int) {
			Await(func() bool { return int(finished.Load()) == task })
			order = append(order, task)
			finished.Add(1)
		})
		if len(order) != 40 || order[39] != 39 {
			t.Errorf("%d workers ran %v", workers, order)
		}
	}
}

func TestCancelStartsNoMoreTasks(t *testing.T) {
	cancel, started := make(chan struct{}), 0
	Team{Workers: 1, Cancel: cancel}.For(10, func(task int) {
		if started++; task == 3 {
			close(cancel)
		}
	})
	if started != 4 {
		t.Errorf("started %d tasks, want 4", started)
	}
}
