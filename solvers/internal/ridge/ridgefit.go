package ridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// A fitting is a fit whose forms are chosen, and whose size is allowed.
type fitting struct {
	Settings
	t    *training.Run
	rows *datasets.Memory // if they are few
	fits []Fit
}

func (r Settings) begin(ctx context.Context, data datasets.Source, orders []int, lambdas []float64) (*fitting, error) {
	if len(orders) == 0 || !slices.IsSorted(orders) || len(orders) > 1 && orders[0] < 1 {
		return nil, errors.New("the orders must ascend from 1 or more")
	}
	for _, lambda := range lambdas {
		if err := training.CheckLambda(lambda); err != nil {
			return nil, err
		}
	}
	r.Features.Order = orders[len(orders)-1]
	r, err := r.withDefaults(r.Features.Order)
	if err != nil {
		return nil, err
	}
	f := &fitting{Settings: r, fits: make([]Fit, len(orders))}
	if f.t, err = r.Prepare(ctx, data); err != nil {
		return nil, err
	}
	f.Engine = f.t.Engine
	if f.rows, err = r.loadFewRows(ctx, f.t); err != nil {
		return nil, err
	}
	for i, order := range orders {
		fit := Fit{Order: order, Columns: withOrder(f.t.Map, order).Size() + r.constants(), Form: Dual}
		if r.Form == Primal || r.Form == AutoForm && (f.rows == nil || f.rows.Schema().Rows > fit.Columns) {
			fit.Form = Primal
		}
		f.fits[i] = fit
		if err := r.checkSize(fit, f.t.Data.Schema().Rows); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *fitting) eachLambda(ctx context.Context, lambdas []float64) ([]Fit, error) {
	fits, failures := slices.Repeat(f.fits, len(lambdas)), make([]error, len(lambdas))
	if f.fits[0].Form == Dual {
		d, err := f.newDual(ctx)
		for i := 0; err == nil && i < len(fits); i++ {
			d.Lambda = new(lambdas[i])
			err = d.solve(ctx, fits[i:i+1])
		}
		return fits, cmp.Or(ctx.Err(), err)
	}
	if _, err := f.t.Sum(ctx, sums.Float64); err != nil {
		return nil, err
	}
	team := parallel.Team{Workers: f.sideBySide(f.fits[0].Columns), Cancel: ctx.Done()}
	team.For(len(fits), func(i int) {
		p := f.primal(ctx, lambdas[i])
		p.Engine = workers.Share(p.Engine, min(team.Size(), len(fits)))
		failures[i] = p.solve(fits[i : i+1])
	})
	for i, fit := range fits {
		if fit.Model != nil {
			fits[i].Model = fit.Model.On(f.Engine)
		}
	}
	return fits, cmp.Or(ctx.Err(), cmp.Or(failures...))
}

func withOrder(m features.Map, order int) features.Map {
	m.Order = order
	return m
}

func isSmall(rows, columns int) bool {
	side := float64(min(rows, columns))
	return rows > 0 && max(rows, columns) <= 4096 && float64(rows+columns)*side*side <= ladder.SmallWork
}

// loadFewRows returns the rows, if there are few enough for the dual form to
// matter or for the problem to be small. It reads no further than that.
func (r Settings) loadFewRows(ctx context.Context, t *training.Run) (*datasets.Memory, error) {
	columns := t.Map.Size() + r.constants()
	limit, fitting := int(min(ladder.SmallWork/float64(columns*columns), 4096)), int(min(math.Sqrt(r.MemoryLimit()/budget.SystemElement), 1<<30))
	if _, inMemory := t.Data.(*datasets.Memory); !inMemory {
		fitting = min(fitting, int(min(r.MemoryLimit()/8/float64(t.Map.Inputs), 1<<30))) // the rows are copied
	}
	switch r.Form {
	case Dual:
		limit = fitting
	case AutoForm:
		limit = max(limit, min(columns, fitting))
	}
	rows, err := datasets.Load(ctx, t.Data, limit)
	if rows != nil {
		t.Data = rows
	} else if err == nil && r.Form == Dual {
		count := max(t.Data.Schema().Rows, limit+1)
		err = r.CheckMemory(float64(count)*max(budget.SystemElement*float64(count), 8*float64(t.Map.Inputs)), fmt.Sprintf("the dual form on %d or more rows", count))
	}
	return rows, err
}

func (r Settings) checkSize(fit Fit, rows int) error {
	n, columns := float64(rows), float64(fit.Columns)
	if fit.Form == Primal {
		return r.CheckMemory(budget.SystemElement*columns*columns, fit.describe())
	}
	need := budget.SystemElement * n * n
	if fit.Order > 0 || r.Features.Standardize {
		need += 16 * n * columns
	}
	return r.CheckMemory(need, fmt.Sprintf("%s and %d rows", fit.describe(), rows))
}

func (fit Fit) describe() string {
	if fit.Order > 0 {
		return fmt.Sprintf("order %d on %d columns", fit.Order, fit.Columns)
	}
	return fmt.Sprintf("ridge on %d columns", fit.Columns)
}

// sideBySide returns how many threads can each solve for so many columns at once,
// within the memory limit.
func (r Settings) sideBySide(columns int) int {
	return int(max(min(float64(workers.Of(r.Engine).Size()), r.MemoryLimit()/(2*budget.SystemElement*float64(columns)*float64(columns))), 1))
}

// checkPreciseSize is the check before a system of order n climbs to double-double.
func (r Settings) checkPreciseSize(n int) error {
	return r.CheckMemory(2*budget.SystemElement*float64(n)*float64(n), fmt.Sprintf("solving for %d unknowns in double-double", n))
}
