package ridge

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
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// dual is the system (XXᵀ + λ/weights)A = Y. Each order of a sweep only adds its own
// columns to XXᵀ, and each λ only changes the diagonal.
type dual struct {
	Settings
	rows     *training.Rows
	m        features.Map
	x        linalg.View          // the features
	expanded ddmat.Matrix         // the same in double-double, if they are polynomials
	kernels  map[bool]*dualKernel // by whether they are precise
}

func (f *fitting) newDual(ctx context.Context) (*dual, error) {
	if f.run.LacksScaling {
		if err := f.run.LearnFeatures(ctx); err != nil {
			return nil, err
		}
	}
	held, err := training.Hold(ctx, f.Engine, f.rows)
	if err != nil {
		return nil, err
	}
	d := &dual{Settings: f.Settings, rows: held, m: f.run.Map, kernels: map[bool]*dualKernel{}}
	if d.m.Stages().Rounds() {
		d.expanded = ddmat.New(held.Len(), d.m.Size(), true)
		d.m.Stages().ExpandDD(d.Engine, d.expanded, held.X)
		d.x = d.expanded.Hi.View()
	} else {
		d.x = d.m.Expand(d.Engine, held.X, nil)
	}
	return d, nil
}

func (d *dual) newLadder() ladder.Ladder {
	return ladder.Ladder{Engine: d.Engine, SkipFloat64: isSmall(d.rows.Len(), d.m.Size())}
}

// climb solves a ladder's system, and leaves any failure in the fit.
func (d *dual) climb(l *ladder.Ladder, fit *Fit) error {
	failures, err := l.Climb(d.rows.Len())
	if err == nil && failures[0] != nil {
		fit.Model, fit.Err = nil, d.unresolved(fmt.Sprint("row ", failures[0].Index+1), failures[0])
	}
	return err
}

func (d *dual) solve(ctx context.Context, fits []Fit) error {
	l := d.newLadder()
	for i := range fits {
		l.Build = func(precise bool) (*ladder.System, error) { return d.system(ctx, &fits[i], precise) }
		if err := d.climb(&l, &fits[i]); err != nil {
			return err
		}
	}
	return nil
}

// system returns the system whose solution completes a fit.
func (d *dual) system(ctx context.Context, fit *Fit, precise bool) (sys *ladder.System, err error) {
	m := withOrder(d.m, fit.Order)
	n, outputs := d.rows.Len(), d.rows.Outputs()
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
	sys = &ladder.System{B: ddmat.New(n, outputs, true), Penalty: make([]float64, n), Summed: make([]float64, n)}
	sys.A, sys.Release = scratchSquare(n, precise)
	ones := ddvec.Vector{Hi: slices.Repeat([]float64{1}, n)}
	for i := range n {
		workers.Kernels(d.Engine).ScaleAddPairs(sys.A.Row(i).Slice(i&^7, n), k.k.Row(i).Slice(i&^7, n), ones.Slice(i&^7, n), dd.Of(constant))
		penalty := dd.Of(*d.Lambda).Div(dd.Of(d.rows.Weight(i)))
		sys.A.Set(i, i, sys.A.At(i, i).Add(penalty))
		// The centre is rounded in proportion to its distance from zero.
		sys.Penalty[i], sys.Summed[i] = penalty.Hi, distance*math.Sqrt(sys.A.Hi.At(i, i))
		for j := range outputs {
			if sys.B.Set(i, j, dd.Of(d.labelsOf(i).output(j))); k.centre.Targets != nil {
				sys.B.Set(i, j, sys.B.At(i, j).Sub(k.centre.Targets[j]))
			}
		}
	}
	outputSize := math.Sqrt(ladder.Dot(sys.B, sys.B).Hi / float64(n*outputs))
	sys.GrowthAfter = func(a ddmat.Matrix) (float64, int) { return k.cancellationInWeights(a.Hi, outputs, outputSize) }
	sys.Use = func(solved ladder.Solution) *ladder.Failure {
		constant := ddmat.New(1, outputs, true).Row(0)
		for i := range n {
			workers.Kernels(d.Engine).AddPairs(constant, solved.W.Row(i))
		}
		d.complete(fit, scoring.Define(scoring.Linear, d.rows.Schema, m, d.rows.ClassNames), n, formSolution{
			Solution: solved, weights: k.weights(solved.W), constant: constant, centre: k.centre,
			outputSize: outputSize,
			objective:  new(max(*d.Lambda*solved.Explained.Hi, 0)),
		})
		return nil
	}
	return sys, nil
}

// labelsOf returns the labels of row i.
func (d *dual) labelsOf(i int) heldRow {
	if d.rows.ClassOf == nil {
		return heldRow{targets: d.rows.Targets.Row(i), weight: d.rows.Weight(i)}
	}
	return heldRow{class: d.rows.ClassOf[i], weight: d.rows.Weight(i)}
}
