package ridge

import (
	"cmp"
	"context"
	"errors"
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
	run  *training.Run
	rows *datasets.Memory // if they are few
	fits []Fit
}

// begin checks the settings, prepares the rows, and chooses each order's form. The caller releases the run.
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
	run, err := r.Prepare(ctx, data)
	if err != nil {
		return nil, err
	}
	rows, err := r.loadFewRows(ctx, run)
	if err != nil {
		return nil, err
	}
	f := &fitting{Settings: r, run: run, rows: rows, fits: make([]Fit, len(orders))}
	f.Engine = run.Engine
	for i, order := range orders {
		columns := withOrder(run.Map, order).Size() + r.constants()
		f.fits[i] = Fit{Order: order, Columns: columns, Form: f.formFor(columns)}
		if err := r.checkSize(f.fits[i], run.Data.Schema().Rows); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// formFor returns the form that was asked for, or else the one with the smaller system.
func (f *fitting) formFor(columns int) string {
	if f.Form != AutoForm {
		return f.Form
	}
	if f.rows != nil && f.rows.Schema().Rows <= columns {
		return Dual
	}
	return Primal
}

// eachLambda fits the one order for each λ.
func (f *fitting) eachLambda(ctx context.Context, lambdas []float64) ([]Fit, error) {
	solve := f.solvePrimals
	if f.fits[0].Form == Dual {
		solve = f.solveDuals
	}
	fits := slices.Repeat(f.fits, len(lambdas))
	err := solve(ctx, fits, lambdas)
	return fits, cmp.Or(ctx.Err(), err)
}

// solveDuals completes a fit for each λ, side by side, from one XXᵀ.
func (f *fitting) solveDuals(ctx context.Context, fits []Fit, lambdas []float64) error {
	d, err := f.newDual(ctx)
	if err != nil {
		return err
	}
	return d.eachLambda(ctx, lambdas, budget.System(d.rows.Len()), func(rung dualRung, setting int) (bool, error) {
		fit := &fits[setting]
		build := func(precise bool) (*ladder.System, error) { return rung.system(ctx, fit, precise) }
		settled, err := rung.try(fit, build)
		if fit.Model != nil {
			fit.Model = fit.Model.On(f.Engine) // it scores on all the threads, not on its share
		}
		return settled, err
	})
}

// solvePrimals completes a fit for each λ, side by side, from one XᵀX.
func (f *fitting) solvePrimals(ctx context.Context, fits []Fit, lambdas []float64) error {
	// The rows are summed first, so that every thread takes part.
	if _, err := f.run.Sum(ctx, sums.Float64); err != nil {
		return err
	}
	failures := make([]error, len(fits))
	team := parallel.Team{Workers: f.sideBySide(f.fits[0].Columns), Cancel: ctx.Done()}
	team.For(len(fits), func(i int) {
		p := f.primal(ctx, lambdas[i])
		p.Engine = workers.Share(p.Engine, min(team.Size(), len(fits)))
		failures[i] = p.solve(fits[i : i+1])
	})
	for i, fit := range fits {
		if fit.Model != nil {
			fits[i].Model = fit.Model.On(f.Engine) // it scores on all the threads, not on its share
		}
	}
	return cmp.Or(failures...)
}

func withOrder(m features.Map, order int) features.Map {
	m.Order = order
	return m
}
