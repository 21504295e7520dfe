package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/linalg"
)

// wakeTime is what the model charges a helper for starting.
const wakeTime = 10 * time.Microsecond

// BenchmarkScaling models the headline jobs on many cores, with a [parallel.Model]. The model ignores memory
// bandwidth, so its speed-ups are not timings. The shares and the longest task are those on 16 cores, and ns/op
// is the time on one. The work ratio compares the work of 16 workers with that of one: it counts their set-up,
// but also that they evict each other's data from the one real core's caches, which understates the speed-up.
// With -v it also lists where the time goes.
func BenchmarkScaling(b *testing.B) {
	for _, name := range []string{"ridge/mnist", "gram/60000x784", "ridge-csv/mnist", "cv/mnist", "sweep/blobs"} {
		b.Run("work="+strings.Replace(name, "/", "_", 1), func(b *testing.B) {
			w, err := prepare(b.Context(), linalg.Engine{}, name)
			if err != nil {
				b.Fatal(err)
			}
			runs := map[int][]parallel.Estimate{}
			for b.Loop() {
				for _, cores := range []int{1, 16, 64} {
					play(w, cores) // leaves scratch memory for so many workers
					runtime.GC()   // frees pages that are already mapped, and will not run again soon
					runs[cores] = append(runs[cores], play(w, cores))
				}
			}
			one, some, many := typical(runs[1]), typical(runs[16]), typical(runs[64])
			b.ReportMetric(float64(one.Elapsed), "ns/op")
			b.ReportMetric(100*some.Serial.Seconds()/some.Work.Seconds(), "serial-%")
			b.ReportMetric(100*some.Ordered.Seconds()/some.Work.Seconds(), "ordered-%")
			b.ReportMetric(1e3*some.LongestTask.Seconds(), "longest-task-ms")
			b.ReportMetric(speedUp(runs[1], runs[16]), "modelled-x16")
			b.ReportMetric(speedUp(runs[1], runs[64]), "modelled-x64")
			b.ReportMetric(some.Work.Seconds()/one.Work.Seconds(), "work-ratio")
			if testing.Verbose() {
				b.Logf("on 16 cores:\n%s\non 64 cores:\n%s", phaseTable(some), phaseTable(many))
			}
		})
	}
}

// play does a workload once, on a model of so many cores.
func play(w *workload, cores int) parallel.Estimate {
	runtime.LockOSThread() // the model's workers stay on the thread whose clock is read
	defer runtime.UnlockOSThread()
	model := parallel.Model{Cores: cores, Wake: wakeTime, Clock: threadTime}
	return model.Play(func() { fixture.Must(w.time(Ours)) })
}

// typical returns the run with the median time.
func typical(runs []parallel.Estimate) parallel.Estimate {
	byTime := func(a, b parallel.Estimate) int { return cmp.Compare(a.Elapsed, b.Elapsed) }
	return slices.SortedFunc(slices.Values(runs), byTime)[(len(runs)-1)/2]
}

// speedUp returns the median ratio of runs that were made one after the other, since a core's speed drifts.
func speedUp(before, after []parallel.Estimate) float64 {
	ratios := make([]float64, len(before))
	for i := range ratios {
		ratios[i] = before[i].Elapsed.Seconds() / after[i].Elapsed.Seconds()
	}
	slices.Sort(ratios)
	return ratios[(len(ratios)-1)/2]
}

func phaseTable(e parallel.Estimate) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(name string, teams int, serial, elapsed, work time.Duration) {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n",
			name, teams, serial.Microseconds(), elapsed.Microseconds(), work.Microseconds())
	}
	_, _ = fmt.Fprintln(table, "started by\tteams\tserial before, µs\telapsed, µs\twork, µs")
	teams := 0
	for _, p := range e.Phases {
		row(p.Function, p.Teams, p.SerialBefore, p.Elapsed, p.Work)
		teams += p.Teams
	}
	row("the whole job", teams, e.Serial, e.Elapsed, e.Work)
	_ = table.Flush() // a strings.Builder never fails
	return text.String()
}
