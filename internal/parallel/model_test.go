package parallel

import (
	"iter"
	"sync"
	"testing"
	"time"
)

func TestModelTimesJobs(t *testing.T) {
	var now time.Duration
	work := func(d time.Duration) { now += d }
	each := func(d time.Duration) func(int) { return func(int) { work(d) } }
	team := Team{}

	for _, c := range []struct {
		name                                    string
		job                                     func()
		elapsed, work, serial, ordered, longest time.Duration
	}{
		{"serial code and even tasks", func() {
			work(7)
			team.For(8, each(10))
			Team{Workers: 1}.For(3, each(1))
		}, 30, 90, 10, 0, 10},
		{"the idlest worker takes the next task", func() {
			team.For(7, func(task int) { work([]time.Duration{20, 10, 10, 10, 10, 10, 10}[task]) })
		}, 20, 80, 0, 0, 20},
		{"spread tasks", func() { team.Spread(12, each(10)) }, 30, 120, 0, 0, 10},
		{"set-up and a drain under a mutex", func() {
			var mutex Mutex
			team.Run(4, func(tasks iter.Seq[int]) {
				work(2)
				for range tasks {
					work(10)
				}
				mutex.Lock()
				work(3)
				mutex.Unlock()
			})
		}, 24, 60, 0, 12, 10},
		{"turns wait for a slow first task", func() {
			var turns Turns
			team.For(4, func(task int) {
				work(time.Duration(40 - 10*task))
				turns.Take(task, func() { work(5) })
			})
		}, 60, 120, 0, 20, 45},
		{"a flag is seen when it is set", func() {
			var flag Flag
			team.For(2, func(task int) {
				if task == 0 {
					work(10)
					flag.Set()
					work(5)
					return
				}
				flag.Await()
				work(20)
			})
		}, 30, 35, 0, 0, 20},
		{"nested teams use idle cores", func() {
			team.For(2, func(int) { Team{Workers: 2}.For(2, each(10)) })
		}, 10, 40, 0, 0, 10},
		{"nested teams get no more cores than there are", func() {
			team.For(4, func(int) { team.For(4, each(10)) })
		}, 40, 160, 0, 0, 10},
		{"tasks share a value that a team computes", func() {
			shared := OnceValues(func() (int, error) {
				team.For(3, each(10))
				return 0, nil
			})
			team.For(2, func(int) {
				_, _ = shared()
				work(5)
			})
		}, 15, 40, 0, 10, 10},
		{"a team within a sync.Once is one worker", func() {
			shared := sync.OnceFunc(func() { team.For(3, each(10)) })
			team.For(2, func(int) { shared() })
		}, 30, 30, 0, 0, 30},
	} {
		e := Model{Cores: 4, Clock: func() time.Duration { return now }}.Play(c.job)
		got := [...]time.Duration{e.Elapsed, e.Work, e.Serial, e.Ordered, e.LongestTask}
		if want := [...]time.Duration{c.elapsed, c.work, c.serial, c.ordered, c.longest}; got != want {
			t.Errorf("%s: the elapsed, work, serial, ordered and longest times are %v, want %v", c.name, got, want)
		}
	}
}

func TestModelChargesForWakingAndNamesPhases(t *testing.T) {
	var now time.Duration
	e := Model{Cores: 2, Wake: 3, Clock: func() time.Duration { return now }}.Play(func() {
		for range 2 {
			now += 5
			Team{}.For(2, func(int) { now += 10 })
		}
	})
	want := Phase{"parallel.TestModelChargesForWakingAndNamesPhases.func2", 2, 10, 26, 40}
	if len(e.Phases) != 1 || *e.Phases[0] != want {
		t.Errorf("there are %d phases, and the first is %v, want only %v", len(e.Phases), *e.Phases[0], want)
	}
}
