package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/sums"
)

// A ridgeFit is a fit whose forms are chosen, and whose size is allowed.
type ridgeFit struct {
	Ridge
	t    *training
	rows *datasets.Memory // if they are few
	fits []Fit
}

func (r Ridge) begin(ctx context.Context, data datasets.Source, orders []int, lambdas []float64) (*ridgeFit, error) {
	if len(orders) == 0 || !slices.IsSorted(orders) || len(orders) > 1 && orders[0] < 1 {
		return nil, errors.New("the orders must ascend from 1 or more")
	}
	for _, lambda := range lambdas {
		if err := checkLambda(lambda); err != nil {
			return nil, err
		}
	}
	r.Features.Order = orders[len(orders)-1]
	r, err := r.withDefaults(r.Features.Order)
	if err != nil {
		return nil, err
	}
	f := &ridgeFit{Ridge: r, fits: make([]Fit, len(orders))}
	if f.t, err = r.prepare(ctx, data); err != nil {
		return nil, err
	}
	f.Engine = f.t.Engine
	if f.rows, err = r.loadFewRows(ctx, f.t); err != nil {
		return nil, err
	}
	for i, order := range orders {
		fit := Fit{Order: order, Columns: withOrder(f.t.m, order).Size() + r.constants(), Form: Dual}
		if r.Form == Primal || r.Form == AutoForm && (f.rows == nil || f.rows.Schema().Rows > fit.Columns) {
			fit.Form = Primal
		}
		f.fits[i] = fit
		if err := r.checkSize(fit, f.t.data.Schema().Rows); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *ridgeFit) eachLambda(ctx context.Context, lambdas []float64) ([]Fit, error) {
	fits, failures := slices.Repeat(f.fits, len(lambdas)), make([]error, len(lambdas))
	if f.fits[0].Form == Dual {
		d, err := f.newDual(ctx)
		for i := 0; err == nil && i < len(fits); i++ {
			d.Lambda = new(lambdas[i])
			err = d.solve(ctx, fits[i:i+1])
		}
		return fits, cmp.Or(ctx.Err(), err)
	}
	if _, err := f.t.sum(ctx, sums.Float64); err != nil {
		return nil, err
	}
	team := parallel.Team{Workers: f.SideBySide(f.fits[0].Columns), Cancel: ctx.Done()}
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

// smallWork is the multiply-adds that take no time to speak of in double-double.
const smallWork = 4e6

func isSmall(rows, columns int) bool {
	side := float64(min(rows, columns))
	return rows > 0 && max(rows, columns) <= 4096 && float64(rows+columns)*side*side <= smallWork
}

// Bytes for each element of a system, in its float64 sums, copy and factor.
const bytesPerElement = 20

// loadFewRows returns the rows, if there are few enough for the dual form to
// matter or for the problem to be small. It reads no further than that.
func (r Ridge) loadFewRows(ctx context.Context, t *training) (*datasets.Memory, error) {
	columns := t.m.Size() + r.constants()
	limit, fitting := int(min(smallWork/float64(columns*columns), 4096)), int(min(math.Sqrt(r.memoryLimit()/bytesPerElement), 1<<30))
	if _, inMemory := t.data.(*datasets.Memory); !inMemory {
		fitting = min(fitting, int(min(r.memoryLimit()/8/float64(t.m.Inputs), 1<<30))) // the rows are copied
	}
	switch r.Form {
	case Dual:
		limit = fitting
	case AutoForm:
		limit = max(limit, min(columns, fitting))
	}
	rows, err := datasets.Load(ctx, t.data, limit)
	if rows != nil {
		t.data = rows
	} else if err == nil && r.Form == Dual {
		count := max(t.data.Schema().Rows, limit+1)
		err = r.CheckMemory(float64(count)*max(bytesPerElement*float64(count), 8*float64(t.m.Inputs)), fmt.Sprintf("the dual form on %d or more rows", count))
	}
	return rows, err
}

func (r Ridge) checkSize(fit Fit, rows int) error {
	n, columns := float64(rows), float64(fit.Columns)
	if fit.Form == Primal {
		return r.CheckMemory(bytesPerElement*columns*columns, fit.describe())
	}
	need := bytesPerElement * n * n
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

// SideBySide returns how many threads can each solve for so many columns at once,
// within the memory limit.
func (r Ridge) SideBySide(columns int) int {
	return int(max(min(float64(workers.Of(r.Engine).Size()), r.memoryLimit()/(2*bytesPerElement*float64(columns)*float64(columns))), 1))
}

// checkPreciseSize is the check before a system of order n climbs to double-double.
func (r Ridge) checkPreciseSize(n int) error {
	return r.CheckMemory(2*bytesPerElement*float64(n)*float64(n), fmt.Sprintf("solving for %d unknowns in double-double", n))
}
