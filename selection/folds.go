package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// LeaveOneOut is the [CrossValidation.Folds] that gives each row a fold of its own.
const LeaveOneOut = -1

// maxRefits limits leave-one-out where it has no closed form.
const maxRefits = 10_000

// CrossValidation scores each row with a model that was fitted without its fold.
// Scaling and all else that is learned from rows is learned inside each fold.
// The folds are those of [datasets.Folds].
type CrossValidation struct {
	Folds int // zero means 5
	Seed  uint32
}

// A Run is one setting's results, pooled over the folds. Its confusion matrix has
// all the data's classes, sorted.
type Run struct {
	solvers.HeldOut
	Lambda     float64 // if the run is from [CrossValidation.Ridge]
	Iterations float64 // the mean, for an iterative method
	Capped     int     // folds whose iterations stopped at their limit
}

var errNoSettings = errors.New("there are no settings to compare")

// Best returns the place of the run with the best score; a tie goes to the first.
// If every run failed, it returns the first's error.
func Best(runs []Run) (int, error) {
	if len(runs) == 0 {
		return 0, errNoSettings
	}
	best := -1
	for i, run := range runs {
		if run.Err == nil && (best < 0 || run.Score.Beats(runs[best].Score)) {
			best = i
		}
	}
	if best < 0 {
		return 0, runs[0].Err
	}
	return best, nil
}

// A validation is one cross-validation under way.
type validation struct {
	data    datasets.Source
	fold    []int32 // of each row
	folds   int
	classes []string
	runs    []Run
}

// smallCells is the size up to which rows are read once, and kept.
const smallCells = 1 << 20

func (c CrossValidation) begin(ctx context.Context, setup solvers.Setup, data datasets.Source, settings int) (*validation, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if settings == 0 {
		return nil, errNoSettings
	}
	data = reread.Checked(data)
	rows, err := datasets.Load(ctx, data, smallCells/max(data.Schema().Features, 1))
	if err != nil {
		return nil, err
	} else if rows != nil {
		data = rows
	}
	v := &validation{data: data, folds: cmp.Or(c.Folds, 5), runs: make([]Run, settings)}
	if c.Folds == LeaveOneOut {
		v.folds, err = datasets.Count(ctx, data)
		if v.folds > maxRefits {
			err := fmt.Errorf("leave-one-out would refit %d times, and the limit is %d; it has a closed form only for "+
				"ridge with no standardizing, convolution or class weights", v.folds, maxRefits)
			return nil, option.Mends(err, option.FewerFolds)
		}
	}
	if err == nil {
		v.fold, v.classes, err = datasets.Folds(ctx, data, v.folds, c.Seed)
	}
	if err = cmp.Or(err, budget.Limit(setup.MaxMemory).CheckScores(settings, len(v.classes))); err != nil {
		return nil, err
	}
	return v, nil
}

// Run cross-validates each method. The setup gives only the threads and the memory
// that the folds share.
func (c CrossValidation) Run(ctx context.Context, setup solvers.Setup, data datasets.Source, methods []solvers.Method) ([]Run, error) {
	v, err := c.begin(ctx, setup, data, len(methods))
	if err != nil {
		return nil, err
	}
	return v.eachFold(ctx, setup.Engine, func(train datasets.Source) ([]solvers.Fit, error) {
		fits := make([]solvers.Fit, len(methods))
		for i, method := range methods {
			fits[i].Model, fits[i].Err = method.Fit(ctx, train)
			if fits[i].Err != nil && !ofOneSetting(fits[i].Err) {
				return nil, fits[i].Err
			}
		}
		return fits, nil
	})
}

// ofOneSetting reports whether an error leaves other settings worth trying.
func ofOneSetting(err error) bool {
	return errors.As(err, new(*solvers.UnresolvedError)) || errors.As(err, new(*solvers.SingularError)) ||
		errors.Is(err, solvers.ErrDiverged) || errors.Is(err, solvers.ErrNotConverged)
}

// eachFold fits every setting without each fold, and scores it on that fold.
// Folds of small data, which one thread would do alone, run side by side.
func (v *validation) eachFold(ctx context.Context, e linalg.Engine, fit func(train datasets.Source) ([]solvers.Fit, error)) ([]Run, error) {
	for i := range v.runs {
		v.runs[i].Score = metrics.Empty(len(v.classes), len(v.data.Schema().Targets))
	}
	team := workers.Of(e)
	if len(v.fold)*v.data.Schema().Features > smallCells/16 {
		team.Workers = 1
	}
	for first := 0; first < v.folds; first += team.Size() {
		count := min(team.Size(), v.folds-first)
		fits, failures := make([][]solvers.Fit, count), make([]error, count)
		team.For(count, func(n int) { fits[n], failures[n] = fit(v.rows(first+n, false)) })
		for n := range count {
			if err := cmp.Or(ctx.Err(), failures[n]); err != nil {
				return nil, v.explain(ctx, err)
			}
			for i, f := range fits[n] {
				if !v.record(i, f) {
					continue
				}
				// Each setting may have learned features of its own.
				err := f.Model.EvaluateInto(ctx, &v.runs[i].Score, v.classes, v.rows(first+n, true))
				if err != nil {
					return nil, v.explain(ctx, err)
				}
			}
		}
	}
	return v.runs, nil
}

// rows returns a fold, or all the rows outside it.
func (v *validation) rows(fold int, inside bool) datasets.Source {
	return stream.Filter(v.data, len(v.fold), func(row int) bool {
		inFold := int(v.fold[row]) == fold
		return inFold == inside
	})
}

// record notes how a setting's fit on one fold went, and reports whether to score it.
func (v *validation) record(setting int, fit solvers.Fit) bool {
	run := &v.runs[setting]
	if run.Err = cmp.Or(run.Err, fit.Err); run.Err != nil {
		return false
	}
	summary := fit.Model.Summary()
	if run.Iterations += float64(summary.Iterations()) / float64(v.folds); summary.Capped {
		run.Capped++
	}
	return true
}

func (v *validation) explain(ctx context.Context, err error) error {
	return cmp.Or(ctx.Err(), fmt.Errorf("in a fold: %w", err))
}
