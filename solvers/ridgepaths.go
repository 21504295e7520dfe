package solvers

import (
	"context"

	"github.com/mnistridge/mnistridge/datasets"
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
	return r.fits(r.settings().FitOrders(ctx, data, orders))
}

// FitLambdas is [Ridge.Fit] for each λ, from one pass over the rows.
func (r Ridge) FitLambdas(ctx context.Context, data datasets.Source, lambdas []float64) ([]Fit, error) {
	return r.fits(r.settings().FitLambdas(ctx, data, lambdas))
}

func (r Ridge) fits(found []ridge.Fit, err error) ([]Fit, error) {
	if err != nil {
		return nil, publicError(err)
	}
	fits := make([]Fit, len(found))
	for i, fit := range found {
		fits[i] = Fit{Order: fit.Order, Columns: fit.Columns, Form: Form(fit.Form)}
		fits[i].Model, fits[i].Err = r.model(fit, fit.Err)
	}
	return fits, nil
}
