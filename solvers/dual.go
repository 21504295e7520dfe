package solvers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// dual is the system (XXᵀ + λ/weights)A = Y. Each order of a sweep only adds its own
// columns to XXᵀ, and each λ only changes the diagonal.
type dual struct {
	Ridge
	rows     *heldRows
	m        features.Map
	x        linalg.View          // the features
	expanded ddmat.Matrix         // the same in double-double, if they are polynomials
	kernels  map[bool]*dualKernel // by whether they are precise
}

func (f *ridgeFit) newDual(ctx context.Context) (*dual, error) {
	if f.t.standardize {
		if err := f.t.learnFeatures(ctx); err != nil {
			return nil, err
		}
	}
	held, err := hold(ctx, f.Engine, f.rows)
	if err != nil {
		return nil, err
	}
	d := &dual{Ridge: f.Ridge, rows: held, m: f.t.m, kernels: map[bool]*dualKernel{}}
	if d.m.Stages().Rounds() {
		d.expanded = ddmat.New(held.Len(), d.m.Size(), true)
		d.m.Stages().ExpandDD(d.Engine, d.expanded, held.X)
		d.x = d.expanded.Hi.View()
	} else {
		d.x = d.m.Expand(d.Engine, held.X, nil)
	}
	return d, nil
}

func (d *dual) ladder() ladder {
	return ladder{e: d.Engine, skipFloat64: isSmall(d.rows.Len(), d.m.Size()), unresolved: func(index int, overflow bool) error {
		return &UnresolvedError{Where: fmt.Sprint("row ", index+1), Lambda: *d.Lambda, Overflow: overflow, Standard: d.Features.Standardize}
	}}
}

func (d *dual) solve(ctx context.Context, fits []Fit) error {
	l := d.ladder()
	for i, fit := range fits {
		l.build = func(precise bool) (*system, error) { return d.system(ctx, withOrder(d.m, fit.Order), precise) }
		outcomes, err := l.climb(d.rows.Len())
		if err != nil {
			return err
		}
		fits[i].Model, fits[i].Err = outcomes[0].model, outcomes[0].err
	}
	return nil
}

func (d *dual) system(ctx context.Context, m features.Map, precise bool) (sys *system, err error) {
	n, outputs := d.rows.Len(), d.rows.outputs()
	if precise {
		err = d.checkPreciseSize(n)
	}
	if d.kernels[precise] == nil && err == nil {
		d.kernels[precise], err = d.newKernel(ctx, precise)
	}
	if err != nil {
		return nil, err
	}
	k := d.kernels[precise]
	k.extend(m.Size())

	// A column of ones adds 1 to every element. Centred rows sum to zero, which
	// leaves A singular but for λ; as the solution's rows sum to zero too, adding
	// any constant cures that and changes nothing.
	constant := float64(d.constants())
	if d.Intercept == FreeIntercept {
		for i := range n {
			constant += k.k.Hi.At(i, i) / float64(n) / float64(n)
		}
	}
	distance := floats.Norm(floats.MulTo(make([]float64, k.columns), k.origin.Hi[:k.columns], k.factors.Hi[:k.columns]), 2)
	sys = &system{b: ddmat.New(n, outputs, true), penalty: make([]float64, n), summed: make([]float64, n)}
	sys.a, sys.release = scratchSquare(n, precise)
	ones := ddvec.Vector{Hi: slices.Repeat([]float64{1}, n)}
	for i := range n {
		workers.Kernels(d.Engine).ScaleAddPairs(sys.a.Row(i).Slice(i&^7, n), k.k.Row(i).Slice(i&^7, n), ones.Slice(i&^7, n), dd.Of(constant))
		penalty := dd.Of(*d.Lambda).Div(dd.Of(d.rows.Weight(i)))
		sys.a.Set(i, i, sys.a.At(i, i).Add(penalty))
		// The centre is rounded in proportion to its distance from zero.
		sys.penalty[i], sys.summed[i] = penalty.Hi, distance*math.Sqrt(sys.a.Hi.At(i, i))
		for j := range outputs {
			if sys.b.Set(i, j, dd.Of(d.rows.row(i).output(j))); k.centre.Targets != nil {
				sys.b.Set(i, j, sys.b.At(i, j).Sub(k.centre.Targets[j]))
			}
		}
	}
	outputSize := math.Sqrt(dot(sys.b, sys.b).Hi / float64(n*outputs))
	sys.growthAfter = func(a ddmat.Matrix) (float64, int) { return k.cancellationInWeights(a.Hi, outputs, outputSize) }
	sys.model = func(solved solution) (*Model, error) {
		constant := ddmat.New(1, outputs, true).Row(0)
		for i := range n {
			workers.Kernels(d.Engine).AddPairs(constant, solved.w.Row(i))
		}
		return d.model(parameters(RidgeName, d.rows.schema, m, d.rows.classes), n, ridgeSolution{
			solution: solved, form: Dual, weights: k.weights(solved.w), constant: constant, centre: k.centre,
			outputSize: outputSize,
			objective:  new(max(*d.Lambda*solved.explained.Hi, 0)),
		})
	}
	return sys, nil
}
