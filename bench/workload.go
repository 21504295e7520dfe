package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/selection"
)

// The ways in which a workload can be done.
const (
	Ours    = "mnistridge" // through this module's own API
	Adapter = "adapter"    // through gonum's interfaces, on our kernels
	Gonum   = "gonum"      // by gonum alone
)

// An arithmetic has a peak of its own.
type arithmetic int

const (
	inFloat64 arithmetic = iota
	inFloat32
	onBytes
)

// A workload is one job with its data, ready to be timed.
type workload struct {
	operations float64    // multiplications and additions in the dense algorithm, or zero
	arithmetic arithmetic // in which they are done
	ways       map[string]func() error

	value       float64 // the objective that the job last reached
	reset       func()  // restores data that the job overwrites
	beforeGonum func()  // makes the float64 copy that only gonum needs
}

// A recipe builds one kind of workload. Its shape is the name of a built-in
// data set, or sizes joined by "x".
type recipe func(ctx context.Context, e linalg.Engine, shape string) (*workload, error)

var recipes = map[string]recipe{
	"byte-gram":      byteGram,
	"gram":           sized(2, gram(linalg.Upper, false)),
	"gram-lower":     sized(2, gram(linalg.Lower, false)),
	"outer":          sized(2, gram(linalg.Upper, true)),
	"product":        sized(3, product),
	"gram32":         sized(2, gram32),
	"gram-mixed":     sized(2, gramMixed),
	"product32":      sized(3, product32),
	"cholesky":       sized(1, cholesky(linalg.Upper)),
	"cholesky-lower": sized(1, cholesky(linalg.Lower)),
	"solve":          sized(2, solve(linalg.Upper)),
	"solve-lower":    sized(2, solve(linalg.Lower)),

	"ridge":          onData(fitRidge),
	"ridge-textbook": onData(fitTextbook),
	"ridge-csv":      onData(fitCSV),
	"score":          onData(classify(ridge)),
	"predict-row":    onData(predictRow),
	"nearest-means":  onData(fit(nearestMeans)),
	"lda":            onData(fit(lda)),
	"qda":            onData(fit(qda)),
	"qda-score":      onData(classify(qda)),
	"softmax":        onData(fit(softmax)),
	"sweep":          onData(sweep),
	"cv":             onData(crossValidate(5)),
	"loo":            onData(crossValidate(selection.LeaveOneOut)),
}

// Kinds returns the kinds of workload that a [Suite] can time.
func Kinds() []string { return slices.Sorted(maps.Keys(recipes)) }

// prepare builds the workload that is named KIND/SHAPE.
func prepare(ctx context.Context, e linalg.Engine, name string) (*workload, error) {
	kind, shape, _ := strings.Cut(name, "/")
	build, ok := recipes[kind]
	if !ok {
		return nil, fmt.Errorf("there is no workload %q; name one as KIND/SHAPE, with a kind from %s",
			name, strings.Join(Kinds(), ", "))
	}
	return build(ctx, e, shape)
}

func sized(count int, build func(e linalg.Engine, sizes []int) *workload) recipe {
	return func(_ context.Context, e linalg.Engine, shape string) (*workload, error) {
		sizes, err := parseShape(shape, count)
		if err != nil {
			return nil, err
		}
		return build(e, sizes), nil
	}
}

func parseShape(shape string, count int) ([]int, error) {
	var sizes []int
	for field := range strings.SplitSeq(shape, "x") {
		size, _ := strconv.Atoi(field)
		sizes = append(sizes, size)
	}
	if len(sizes) != count || slices.Min(sizes) < 1 || slices.Max(sizes) > 1<<24 {
		return nil, fmt.Errorf("the shape %q should be %d positive sizes joined by x", shape, count)
	}
	side := float64(slices.Max(sizes))
	if count > 1 {
		side = float64(slices.Sorted(slices.Values(sizes))[count-2])
	}
	return sizes, budget.Limit(0).Check(32*side*float64(slices.Max(sizes)), "the shape "+shape)
}

// time does the job once in the given way, and returns how long that took.
func (w *workload) time(way string) (time.Duration, error) {
	if w.reset != nil {
		w.reset()
	}
	if way == Gonum && w.beforeGonum != nil {
		w.beforeGonum()
	}
	run := w.ways[way]
	start := time.Now()
	err := run()
	return time.Since(start), err
}

// median repeats a job until budget is spent, and returns its median time. A
// slow job gets longer, so that its first run, on cold memory, is not the median.
func median(ctx context.Context, budget time.Duration, measure func() (time.Duration, error)) (time.Duration, error) {
	var times []time.Duration
	start := time.Now()
	for {
		elapsed, err := measure()
		if err != nil {
			return 0, err
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		times = append(times, elapsed)
		spent := time.Since(start)
		enoughRuns := len(times) >= 5 || spent >= 5*budget
		if spent >= budget && enoughRuns {
			break
		}
	}
	slices.Sort(times)
	return times[(len(times)-1)/2], nil
}
