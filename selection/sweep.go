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

// DefaultHighestOrder is where a sweep ends if it is given no orders.
const DefaultHighestOrder = 30

// A Sweep fits polynomial ridge at each of several orders, and picks the best.
// The orders share their sums, their factor and their passes over the rows.
type Sweep struct {
	Ridge solvers.Ridge
	// Orders are the orders to fit. Nil means 1 to [DefaultHighestOrder].
	Orders []int
	// ByTrain picks by the score on the training rows, not the test rows.
	ByTrain bool
	// Keep is the details that scores have, beyond their confusion matrices.
	Keep metrics.Keep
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
		s.Orders = indices.Sequence(DefaultHighestOrder + 1)[1:]
	}
	if err := train.Schema().Match(test.Schema()); err != nil {
		return nil, 0, err
	}
	fits, err := s.Ridge.FitOrders(ctx, train, slices.Compact(slices.Sorted(slices.Values(s.Orders))))
	if err != nil {
		return nil, 0, err
	}
	orders, err = s.score(ctx, fits, train, test)
	if err != nil {
		return nil, 0, err
	}
	return orders, s.best(orders), nil
}

// score returns the fits with their scores. It fails if none is resolved.
func (s Sweep) score(ctx context.Context, fits []solvers.Fit, train, test datasets.Source) ([]Order, error) {
	models := resolved(fits)
	if models == nil {
		return nil, fits[0].Err
	}
	if err := budget.Limit(s.Ridge.MaxMemory).CheckScores(2*len(models), len(models[0].Classes())); err != nil {
		return nil, err
	}
	onTrain, err := solvers.EvaluateAll(ctx, models, train, s.Keep|metrics.KeepConfusion)
	if err != nil {
		return nil, err
	}
	onTest, err := solvers.EvaluateAll(ctx, models, test, s.Keep|metrics.KeepConfusion)
	if err != nil {
		return nil, err
	}
	orders := make([]Order, len(fits))
	for i, fit := range fits {
		orders[i].Fit = fit
		if n := slices.Index(models, fit.Model); n >= 0 {
			orders[i].Train, orders[i].Test = onTrain[n], onTest[n]
		}
	}
	return orders, nil
}

// best returns the place of the first resolved order that no other beats.
func (s Sweep) best(orders []Order) int {
	best := -1
	for i, order := range orders {
		if order.Model == nil {
			continue
		}
		if best < 0 || s.judged(order).Beats(s.judged(orders[best])) {
			best = i
		}
	}
	return best
}

// judged returns the score by which an order is picked.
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
