package solvers

import (
	"context"
	"errors"
	"fmt"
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
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if len(lambdas) == 0 {
		return nil, errors.New("there is no λ to compare")
	}
	if err := checkFolds(data.Schema(), folds, classes); err != nil {
		return nil, err
	}
	found, err := r.settings().CrossValidate(ctx, data, folds, classes, lambdas)
	if err != nil {
		return nil, publicError(err)
	}
	results := make([]HeldOut, len(found))
	for i, result := range found {
		if folds != nil && result.Err == nil {
			if err := checkScored(result.Score, len(folds)); err != nil {
				return nil, err
			}
		}
		results[i] = HeldOut{Score: result.Score, Err: publicError(result.Err)}
	}
	return results, nil
}

// checkFolds makes the checks of [Ridge.LeaveOut] that need no rows.
func checkFolds(schema datasets.Schema, folds []int32, classes []string) error {
	switch {
	case folds == nil:
		return nil
	case len(folds) == 0 || slices.Min(folds) < 0 || int(slices.Max(folds)) >= len(folds):
		return errors.New("each row needs a fold, from 0 to less than the number of rows")
	case slices.Min(folds) == slices.Max(folds):
		return errors.New("there must be two or more folds")
	case schema.Rows > 0 && schema.Rows != len(folds):
		return fmt.Errorf("there are %d rows, but folds for %d", schema.Rows, len(folds))
	case (schema.Targets == nil) != (len(classes) > 0):
		return errors.New("folds need the rows' classes, and for a regression none")
	}
	return nil
}

// checkScored makes the checks that had to wait for the rows.
func checkScored(score metrics.Score, rows int) error {
	if score.Total != rows {
		return fmt.Errorf("there are %d rows, but folds for %d", score.Total, rows)
	}
	if score.Counts != nil && score.Unknown > 0 {
		return fmt.Errorf("%d rows are in none of the given classes", score.Unknown)
	}
	return nil
}
