package parallel

import (
	"runtime"
	"slices"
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

func TestTurnsComeInOrder(t *testing.T) {
	for _, workers := range []int{2, 3, 50} {
		var turns Turns
		var order []int
		second := make(chan struct{})
		Team{Workers: workers}.For(6, func(task int) {
			switch task {
			case 0:
				<-second // which needs a helper
				runtime.Gosched()
			case 1:
				close(second)
			}
			turns.Take(task, func() { order = append(order, task) })
		})
		if !slices.Equal(order, []int{0, 1, 2, 3, 4, 5}) {
			t.Errorf("%d workers ran %v", workers, order)
		}
	}
}

func TestSpreadRunsEachTaskOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 3, 50} {
		runs := make([]atomic.Int64, 41)
		Team{Workers: workers}.Spread(len(runs), func(task int) { runs[task].Add(1) })
		for task := range runs {
			if n := runs[task].Load(); n != 1 {
				t.Errorf("%d workers ran task %d %d times", workers, task, n)
			}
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
