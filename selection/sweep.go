package selection

import (
	"context"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// A Sweep fits polynomial ridge at each of several orders, and picks the best.
// The orders share their sums, their factor and their passes over the rows.
type Sweep struct {
	Ridge solvers.Ridge
	// Orders are the orders to fit. Nil means 1 to 30.
	Orders []int
	// ByTrain picks by the score on the training rows, not the test rows.
	ByTrain bool
}

// An Order is one row of a sweep. It has no scores if it is unresolved.
type Order struct {
	solvers.Fit
	Train, Test metrics.Score
}

// Run returns the orders, ascending, and the place of the best. A tie goes to the
// lower order, and an unresolved one is never the best.
func (s Sweep) Run(ctx context.Context, train, test datasets.Source) (orders []Order, best int, err error) {
	if train == nil || test == nil {
		return nil, 0, datasets.ErrNoData
	}
	train = reread.Checked(train)
	if s.Orders == nil {
		s.Orders = indices.Sequence(31)[1:]
	}
	if err := train.Schema().Match(test.Schema()); err != nil {
		return nil, 0, err
	}
	fits, err := s.Ridge.FitOrders(ctx, train, slices.Compact(slices.Sorted(slices.Values(s.Orders))))
	if err != nil {
		return nil, 0, err
	}
	models := resolved(fits)
	if models == nil {
		return nil, 0, fits[0].Err
	}
	if err := budget.Limit(s.Ridge.MaxMemory).CheckScores(2*len(models), len(models[0].Classes())); err != nil {
		return nil, 0, err
	}
	var scores [2][]metrics.Score
	for part, data := range []datasets.Source{train, test} {
		if scores[part], err = solvers.EvaluateAll(ctx, models, data); err != nil {
			return nil, 0, err
		}
	}

	orders, best = make([]Order, len(fits)), -1
	for i, fit := range fits {
		if orders[i].Fit = fit; fit.Model == nil {
			continue
		}
		n := slices.Index(models, fit.Model)
		orders[i].Train, orders[i].Test = scores[0][n], scores[1][n]
		if best < 0 || s.judged(orders[i]).Beats(s.judged(orders[best])) {
			best = i
		}
	}
	return orders, best, nil
}

func (s Sweep) judged(o Order) metrics.Score {
	if s.ByTrain {
		return o.Train
	}
	return o.Test
}

// resolved returns the models of the fits that have one.
func resolved(fits []solvers.Fit) (models []*solvers.Model) {
	for _, fit := range fits {
		if fit.Model != nil {
			models = append(models, fit.Model)
		}
	}
	return models
}
