package parallel

import (
	"iter"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A Model estimates how long a job would take on more cores than there are. It does the job for real, but
// plays the workers one at a time, each on a virtual clock, and always resumes the one whose clock is least.
// So it counts serial code, uneven tasks, each worker's set-up, and waits for a [Turns], a [Flag] or a [Mutex].
// It knows nothing of memory bandwidth, or of moving data between the caches of cores.
//
// Nothing else in the process may use this package meanwhile. A task that starts a team or waits must not
// hold a [sync.Mutex] that another task wants: the job would never end. A team that a task starts within
// a [sync.Once] is played as one worker, for which nobody waits. [OnceValues] is modelled in full.
type Model struct {
	Cores int
	Wake  time.Duration        // how long a helper takes to start
	Clock func() time.Duration // times the job's code
}

// An Estimate is what a [Model] found.
type Estimate struct {
	Elapsed     time.Duration // from the job's start to its end
	Work        time.Duration // of all the workers, without their waits
	Serial      time.Duration // the work outside any team of two or more
	Ordered     time.Duration // the work of tasks in a turn, or under a mutex
	LongestTask time.Duration // without its waits
	Phases      []*Phase      // in the order in which they first ran
}

// A Phase totals the outermost teams that one function starts.
type Phase struct {
	Function      string
	Teams         int
	SerialBefore  time.Duration // since the team before
	Elapsed, Work time.Duration
}

// simulated is nil unless a model is running.
var simulated atomic.Pointer[simulation]

// A simulation is one run of a model.
type simulation struct {
	Model
	Estimate
	actors    []*actor // that have a core, or wait for their helpers
	queued    []*actor // helpers that want a core
	current   *actor
	resumed   time.Duration // the reading of Clock up to which work is counted
	busyCores int
	teams     int           // that are running
	teamEnded time.Duration // when the last outermost one did
}

// An actor is a simulated goroutine.
type actor struct {
	body    func()
	resume  func() (struct{}, bool)
	pause   func(struct{}) bool
	ready   func() bool // what it waits for, or nil
	clock   time.Duration
	inTask  time.Duration // its work since it took a task
	ordered int           // how many turns and mutexes it holds
}

// Play does the job, and returns its times on the model's cores.
func (m Model) Play(job func()) Estimate {
	s := &simulation{Model: m}
	simulated.Store(s)
	defer simulated.Store(nil)
	caller := &actor{body: job}
	s.start(caller)
	for len(s.actors) > 0 {
		s.step()
	}
	s.Elapsed = caller.clock
	return s.Estimate
}

// start gives an actor a core.
func (s *simulation) start(a *actor) {
	a.resume, _ = iter.Pull(func(pause func(struct{}) bool) { // it is run to its end
		a.pause = pause
		s.resumed = s.Clock()
		a.body()
		s.charge()
	})
	s.actors = append(s.actors, a)
	s.busyCores++
}

// step runs the earliest actor that can run, until it pauses. Then it wakes those that this has freed.
func (s *simulation) step() {
	var earliest *actor
	for _, a := range s.actors {
		if a.ready == nil && (earliest == nil || a.clock < earliest.clock) {
			earliest = a
		}
	}
	if earliest == nil {
		panic("parallel: every worker of the model is waiting")
	}
	s.current = earliest
	if _, alive := earliest.resume(); !alive {
		s.actors = slices.DeleteFunc(s.actors, func(a *actor) bool { return a == earliest })
		s.busyCores--
	}
	for _, a := range s.actors {
		if a.ready != nil && a.ready() {
			a.ready = nil
			a.clock = max(a.clock, earliest.clock)
		}
	}
	for len(s.queued) > 0 && s.busyCores < s.Cores {
		helper := s.queued[0]
		s.queued = s.queued[1:]
		helper.clock = earliest.clock + s.Wake
		s.start(helper)
	}
}

// charge counts the current actor's work since it was last counted.
func (s *simulation) charge() {
	a, now := s.current, s.Clock()
	work := now - s.resumed
	s.resumed = now
	a.clock += work
	s.Work += work
	if s.teams == 0 {
		s.Serial += work
		return
	}
	a.inTask += work
	s.LongestTask = max(s.LongestTask, a.inTask)
	if a.ordered > 0 {
		s.Ordered += work
	}
}

// catchUp returns once no actor that can run is earlier than the current one.
func (s *simulation) catchUp() {
	s.charge()
	s.current.pause(struct{}{})
	s.resumed = s.Clock()
}

// await returns at the first virtual time at which ready reports true.
func (s *simulation) await(ready func() bool) {
	s.catchUp()
	for !ready() {
		s.current.ready = ready
		s.catchUp()
	}
}

// publish makes a change that others may await. None sees it before its virtual time.
func (s *simulation) publish(change func()) {
	s.catchUp()
	change()
	s.catchUp()
}

// enter starts an ordered step.
func (s *simulation) enter() { s.current.ordered++ }

// leave ends an ordered step, and lets the next one start.
func (s *simulation) leave(release func()) {
	s.publish(release)
	s.current.ordered--
}

// betweenTasks lets earlier actors take their tasks first.
func (s *simulation) betweenTasks() {
	s.catchUp()
	s.current.inTask = 0
}

// run is [Team.Run].
func (s *simulation) run(helpers int, tasks iter.Seq[int], worker func(iter.Seq[int])) {
	s.charge()
	inOnce := s.teams > 0 && slices.Contains(callers(), "sync.(*Once).Do")
	s.resumed = s.Clock()
	if inOnce {
		worker(tasks) // if it paused, the next actor to reach the Once would block them all
		return
	}
	s.catchUp()
	if s.teams == 0 {
		defer s.beginPhase()()
	}
	s.teams++
	timedTasks := func(yield func(int) bool) {
		s.betweenTasks()
		for task := range tasks {
			if !yield(task) {
				return
			}
			s.betweenTasks()
		}
	}
	working, open := 0, true
	help := func() {
		if open { // a helper that starts late is not waited for
			working++
			worker(timedTasks)
			s.catchUp()
			working--
			if working == 0 && !open {
				s.busyCores++ // the caller's again
			}
		}
	}
	for range helpers {
		s.queued = append(s.queued, &actor{body: help})
	}
	s.resumed = s.Clock()

	worker(timedTasks)
	s.catchUp()
	open = false
	// The caller's core is free while it waits, and it takes over that of its last helper.
	if working > 0 {
		s.busyCores--
		s.await(func() bool { return working == 0 })
	}
	s.teams--
}

// beginPhase notes the start of an outermost team, and returns a function that notes its end.
func (s *simulation) beginPhase() (end func()) {
	function := outsideCaller()
	place := slices.IndexFunc(s.Phases, func(p *Phase) bool { return p.Function == function })
	if place < 0 {
		place = len(s.Phases)
		s.Phases = append(s.Phases, &Phase{Function: function})
	}
	phase, began, work := s.Phases[place], s.current.clock, s.Work
	phase.Teams++
	phase.SerialBefore += began - s.teamEnded
	return func() {
		s.teamEnded = s.current.clock
		phase.Elapsed += s.teamEnded - began
		phase.Work += s.Work - work
	}
}

// outsideCaller names the function that started the current team.
func outsideCaller() string {
	names := callers()
	outermost := slices.Index(names, "parallel.Team.Run")
	for strings.HasPrefix(names[outermost], "parallel.Team.") {
		outermost++
	}
	return names[outermost]
}

// callers names the functions on the stack, from the innermost.
func callers() (names []string) {
	var stack [128]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append(names, path.Base(frame.Function))
	}
	return names
}
