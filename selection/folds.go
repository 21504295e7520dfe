package selection

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// LeaveOneOut is the [CrossValidation.Folds] that gives each row a fold of its own.
const LeaveOneOut = -1

// DefaultFolds is the number of folds if none is given.
const DefaultFolds = 5

// CrossValidation scores each row with a model that was fitted without its fold.
// Scaling and all else that is learned from rows is learned inside each fold.
// The folds are those of [datasets.Folds], unless they are by group or in order.
type CrossValidation struct {
	Folds int // zero means [DefaultFolds]
	Seed  uint32
	// Groups, if not nil, has each row's group, such as its patient. The folds are then [datasets.GroupFolds],
	// and [LeaveOneOut] leaves out one group at a time.
	Groups []string
	// Ordered scores later rows by models of earlier ones, with [datasets.OrderedFolds].
	Ordered bool
	// Keep is the details that scores have, beyond their confusion matrices.
	Keep metrics.Keep

	noConfusion bool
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

// Best returns the place of the run with the most rows right, or the least RMSE; a tie goes to the first.
// If every run failed, it returns the first's error.
func Best(runs []Run) (int, error) {
	if slices.ContainsFunc(runs, func(run Run) bool { return run.Score.Errors != nil }) {
		return BestBy(runs, metrics.RMSE)
	}
	return BestBy(runs, metrics.Accuracy)
}

// BestBy is [Best] by a metric of the pooled scores. For [metrics.AUC], they need [metrics.KeepAUC].
func BestBy(runs []Run, metric metrics.Metric) (int, error) {
	if len(runs) == 0 {
		return 0, errNoSettings
	}
	best, bestValue := -1, math.NaN()
	for i, run := range runs {
		if run.Err != nil {
			continue
		}
		if err := metric.Check(run.Score.Errors != nil); err != nil {
			return 0, err
		}
		if value := metric.Of(run.Score); best < 0 || metric.Beats(value, bestValue) {
			best, bestValue = i, value
		}
	}
	if best < 0 {
		return 0, runs[0].Err
	}
	if metric == metrics.AUC && math.IsNaN(bestValue) {
		return 0, errors.New("there is no AUC to compare; it needs ranked, held-out rows of exactly two classes")
	}
	return best, nil
}

// Run cross-validates each method. The setup gives only the engine and the memory
// that the folds share.
func (c CrossValidation) Run(
	ctx context.Context, setup solvers.Setup, data datasets.Source, methods []solvers.Method,
) ([]Run, error) {
	if slices.Contains(methods, nil) {
		return nil, errors.New("there is no method to fit")
	}
	v, err := c.begin(ctx, setup, data, len(methods))
	if err != nil {
		return nil, err
	}
	// A method keeps its own threads, and may need all of the memory.
	return v.eachFold(ctx, setup.Engine, 1, func(_ linalg.Engine, train datasets.Source) ([]solvers.Fit, error) {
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
