package ridge

import (
	"cmp"
	"context"
	"slices"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// A dualRung is one λ's own view of a dual form whose XXᵀ is complete, in one precision.
type dualRung struct {
	*dual
	precise bool
}

// eachLambda calls solve for each λ, side by side. Every λ tries float64 before any tries double-double,
// so that each XXᵀ is formed on all the threads, and the few λs that are costly share all of them too.
// Each solve takes so many bytes in float64, and twice as many in double-double. It reports whether
// it settled its λ, as [dualRung.try] does.
func (d *dual) eachLambda(
	ctx context.Context, lambdas []float64, bytes float64, solve func(rung dualRung, setting int) (bool, error),
) error {
	settled, failures := make([]bool, len(lambdas)), make([]error, len(lambdas))
	waiting := indices.Sequence(len(lambdas))
	precise := d.newLadder().SkipFloat64
	for len(waiting) > 0 {
		k, err := d.kernel(ctx, precise)
		if err != nil {
			return err
		}
		k.extend(d.m.Size())
		each := bytes
		if precise {
			each *= 2
		}
		workers.SideBySide(d.Engine, len(waiting), d.spareBytes()/each, func(e linalg.Engine, i int) {
			setting := waiting[i]
			settled[setting], failures[setting] = solve(k.rung(e, lambdas[setting]), setting)
		})
		if err := ctx.Err(); err != nil {
			return err
		}
		isDone := func(setting int) bool { return settled[setting] || failures[setting] != nil }
		waiting = slices.DeleteFunc(waiting, isDone)
		precise = true
	}
	return cmp.Or(failures...)
}

// spareBytes returns the memory that is left beside the features and XXᵀ.
func (d *dual) spareBytes() float64 {
	rows := d.rows.Len()
	held := 2*budget.Dense(rows, d.m.Size()) + 3*budget.Dense(rows, rows)
	return d.MemoryLimit() - held
}

// rung returns a view of the kernel with its own λ and engine.
func (k *dualKernel) rung(e linalg.Engine, lambda float64) dualRung {
	d, kernel := *k.dual, *k
	d.Engine = e
	d.Lambda = &lambda
	d.kernels = map[bool]*dualKernel{k.precise: &kernel}
	kernel.dual = &d
	return dualRung{dual: &d, precise: k.precise}
}

// try solves a system in the rung's precision, and leaves any failure in the fit. It reports whether
// that settles the fit, which it does unless float64 was not enough.
func (r dualRung) try(fit *Fit, build func(precise bool) (*ladder.System, error)) (settled bool, err error) {
	l := ladder.Ladder{Engine: r.Engine, Build: build, SkipFloat64: r.precise}
	if r.precise {
		return true, r.climb(&l, fit)
	}
	failures, err := l.ClimbCheaply(r.rows.Len())
	return failures != nil, err
}
