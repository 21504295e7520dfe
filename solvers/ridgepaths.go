package solvers

import (
	"context"
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/ridge"
)

// A Fit is the result for one setting, among several that shared their work.
type Fit struct {
	Order   int
	Columns int // the features, and a penalized constant
	Form    Form
	Model   *Model
	Err     error // an [*UnresolvedError], if there is no model
}

// FitOrders is [Ridge.Fit] for each of some ascending polynomial orders. An
// order's columns begin the next one's, and so do its sums and its factor.
func (r Ridge) FitOrders(ctx context.Context, data datasets.Source, orders []int) ([]Fit, error) {
	return ridgeFits(r.settings().FitOrders(ctx, data, orders))
}

// FitLambdas is [Ridge.Fit] for each λ, from one pass over the rows.
func (r Ridge) FitLambdas(ctx context.Context, data datasets.Source, lambdas []float64) ([]Fit, error) {
	return ridgeFits(r.settings().FitLambdas(ctx, data, lambdas))
}

func ridgeFits(found []ridge.Fit, err error) ([]Fit, error) {
	if err != nil {
		return nil, publicError(err)
	}
	fits := make([]Fit, len(found))
	for i, fit := range found {
		fits[i] = Fit{Order: fit.Order, Columns: fit.Columns, Form: Form(fit.Form)}
		fits[i].Model, fits[i].Err = ridgeModel(fit, fit.Err)
	}
	return fits, nil
}

// A HeldOut is the score of one setting on rows that it was not fitted to.
type HeldOut struct {
	Score metrics.Score
	Err   error // why there is no score: an [*UnresolvedError] or a [*SingularError]
}

// LeaveOut returns, for each λ, what refitting without each fold in turn would score on that fold.
// Folds has each row's fold, from 0, and classes has all the rows' classes, sorted. If folds is nil,
// each row is its own, and classes is not needed.
//
// It refits nothing: it merges each fold's sums, or uses a closed form. If neither applies, the error
// is [errors.ErrUnsupported]. Package selection draws the folds, and then refits.
func (r Ridge) LeaveOut(
	ctx context.Context, data datasets.Source, folds []int32, classes []string, lambdas []float64,
) ([]HeldOut, error) {
	switch {
	case data == nil:
		return nil, datasets.ErrNoData
	case len(lambdas) == 0:
		return nil, errors.New("there are no settings to compare")
	case folds != nil && (len(folds) == 0 || slices.Min(folds) < 0):
		return nil, errors.New("each row needs a fold, numbered from 0")
	}
	found, err := r.settings().CrossValidate(ctx, data, folds, classes, lambdas)
	if err != nil {
		return nil, publicError(err)
	}
	results := make([]HeldOut, len(found))
	for i, result := range found {
		results[i] = HeldOut{Score: result.Score, Err: publicError(result.Err)}
	}
	return results, nil
}
