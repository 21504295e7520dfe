package ridge

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// This file has the choices and refusals that depend on a problem's size.

// maxSmallSide is the most rows or columns in a small problem.
const maxSmallSide = 4096

// isSmall reports whether a problem costs so little in double-double that it may as well start there.
func isSmall(rows, columns int) bool {
	order := float64(min(rows, columns))
	work := float64(rows+columns) * order * order
	return rows > 0 && max(rows, columns) <= maxSmallSide && work <= ladder.SmallWork
}

// loadFewRows returns the rows, if there are few enough for the dual form to
// matter or for the problem to be small. It reads no further than that.
func (r Settings) loadFewRows(ctx context.Context, run *training.Run) (*datasets.Memory, error) {
	limit := r.fewRows(run)
	rows, err := datasets.Load(ctx, run.Data, limit)
	if err != nil {
		return nil, err
	}
	if rows != nil {
		run.Data = rows
		return rows, run.LearnEncoding(ctx) // which by now changes no level's number
	}
	if r.Form != Dual {
		return nil, nil
	}
	count := max(run.Data.Schema().Rows, limit+1)
	need := max(budget.System(count), budget.Dense(count, run.Map.Inputs))
	return nil, r.CheckMemory(need, fmt.Sprintf("the dual form on %d or more rows", count))
}

// fewRows returns the most rows that are worth loading.
func (r Settings) fewRows(run *training.Run) int {
	columns := run.Map.Size() + r.constants()
	small := int(min(ladder.SmallWork/float64(columns*columns), maxSmallSide))

	limit := budget.Limit(r.MaxMemory)
	dualRows := limit.MaxOrder()
	if _, inMemory := run.Data.(*datasets.Memory); !inMemory {
		dualRows = min(dualRows, limit.MaxRows(run.Map.Inputs)) // the rows are copied
	}
	switch r.Form {
	case Dual:
		return dualRows
	case AutoForm:
		return max(small, min(columns, dualRows))
	}
	return small
}

// checkSize refuses a fit whose float64 system is over the memory limit.
func (r Settings) checkSize(fit Fit, rows int) error {
	if fit.Form == Primal {
		return r.CheckMemory(budget.System(fit.Columns), fit.describe())
	}
	keptFeatures := 0
	if fit.Order > 0 || r.Features.Standardize {
		keptFeatures = fit.Columns
	}
	return r.CheckMemory(budget.Dual(rows, keptFeatures), fmt.Sprintf("%s and %d rows", fit.describe(), rows))
}

// checkPreciseSize is the check before a system of order n climbs to double-double.
func (r Settings) checkPreciseSize(n int) error {
	return r.CheckMemory(budget.PreciseSystem(n), fmt.Sprintf("solving for %d unknowns in double-double", n))
}

func (fit Fit) describe() string {
	if fit.Order > 0 {
		return fmt.Sprintf("order %d on %d columns", fit.Order, fit.Columns)
	}
	return fmt.Sprintf("ridge on %d columns", fit.Columns)
}

// sideBySide returns how many threads can each solve for so many columns at once, within the memory limit.
func (r Settings) sideBySide(columns int) int {
	threads := float64(workers.Of(r.Engine).Size())
	systems := r.MemoryLimit() / budget.PreciseSystem(columns)
	return int(max(min(threads, systems), 1))
}
