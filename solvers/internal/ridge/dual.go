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
	"github.com/mnistridge/mnistridge/sums"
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

// newDual holds the rows that have weight, and expands them into features.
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
	if err != nil {
		return err
	}
	if f := failures[0]; f != nil {
		fit.Model = nil
		fit.Err = d.unresolved(fmt.Sprint("row ", f.Index+1), f)
	}
	return nil
}

// solve completes fits whose orders ascend. Once one has needed double-double, the rest start there.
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
func (d *dual) system(ctx context.Context, fit *Fit, precise bool) (*ladder.System, error) {
	m := withOrder(d.m, fit.Order)
	n, outputs := d.rows.Len(), d.rows.Outputs()
	k, err := d.kernel(ctx, precise)
	if err != nil {
		return nil, err
	}
	k.extend(m.Size())

	sys := &ladder.System{B: k.centredOutputs()}
	k.setMatrix(sys)
	if !precise && d.Intercept != FreeIntercept { // double-double has digits to spare, and no rung above it
		// The outputs' means give A a large part, which may cancel in the weights XᵀA.
		_, totals := d.rows.Sums.CrossAbout(d.Engine, sums.Origin{})
		sys.Dwarfed = targetDistance(totals)
	}
	outputSize := math.Sqrt(ladder.Dot(sys.B, sys.B).Hi / float64(n*outputs))
	sys.GrowthAfter = func(a ddmat.Matrix) (float64, int) { return k.cancellationInWeights(a.Hi, outputs, outputSize) }
	sys.Use = func(solved ladder.Solution) *ladder.Failure {
		definition := scoring.Define(scoring.Linear, d.rows.Schema, m, d.rows.ClassNames)
		d.complete(fit, definition, n, formSolution{
			Solution:   solved,
			weights:    k.weights(solved.W),
			constant:   d.columnSums(solved.W), // Aᵀ times a column of ones
			centre:     k.centre,
			objective:  new(max(*d.Lambda*solved.Explained.Hi, 0)), // λ·Σ Y∘A
			outputSize: outputSize,
		})
		return nil
	}
	return sys, nil
}

// kernel returns XXᵀ for a rung, with as many columns as it has been given so far.
func (d *dual) kernel(ctx context.Context, precise bool) (*dualKernel, error) {
	if precise {
		if err := d.checkPreciseSize(d.rows.Len()); err != nil {
			return nil, err
		}
	}
	if d.kernels[precise] == nil {
		k, err := d.newKernel(ctx, precise)
		if err != nil {
			return nil, err
		}
		d.kernels[precise] = k
	}
	return d.kernels[precise], nil
}

// setMatrix gives a system the matrix XXᵀ + constant + λ/weights, and records how large its diagonal was when it
// was rounded.
func (k *dualKernel) setMatrix(sys *ladder.System) {
	n := k.rows.Len()
	sys.A, sys.Release = scratchSquare(n, k.precise)
	sys.Penalty = make([]float64, n)
	sys.Summed = make([]float64, n)
	backend := workers.Kernels(k.Engine)
	constant := dd.Of(k.addedConstant())
	ones := ddvec.Vector{Hi: slices.Repeat([]float64{1}, n)}
	distance := k.originDistance()
	for i := range n {
		from := i - i%vectorWidth // the upper half, from the start of a whole vector
		backend.ScaleAddDD(sys.A.Row(i).Slice(from, n), k.k.Row(i).Slice(from, n), ones.Slice(from, n), constant)
		penalty := dd.Of(*k.Lambda).Div(dd.Of(k.rows.Weight(i)))
		sys.A.Set(i, i, sys.A.At(i, i).Add(penalty))
		sys.Penalty[i] = penalty.Hi
		// The centre is rounded in proportion to its distance from zero.
		sys.Summed[i] = distance * math.Sqrt(sys.A.Hi.At(i, i))
	}
}

// addedConstant returns what the intercept adds to every element of XXᵀ.
//
// A penalized one is a column of ones, which adds 1. A free one centres the rows, so they sum to zero, which leaves
// the matrix singular but for λ. As the solution's rows sum to zero too, adding any constant cures that and changes
// nothing. Trace/n² puts the mean eigenvalue in place of the zero.
func (k *dualKernel) addedConstant() float64 {
	if k.Intercept != FreeIntercept {
		return float64(k.constants())
	}
	n := k.rows.Len()
	var constant float64
	for i := range n {
		constant += k.k.Hi.At(i, i) / float64(n) / float64(n)
	}
	return constant
}

// originDistance returns how far X's origin is from zero, in X's units.
func (k *dualKernel) originDistance() float64 {
	scaled := floats.MulTo(make([]float64, k.columns), k.origin.Hi[:k.columns], k.factors.Hi[:k.columns])
	return floats.Norm(scaled, 2)
}

// centredOutputs returns Y, less its means if the intercept is free.
func (k *dualKernel) centredOutputs() ddmat.Matrix {
	y := ddmat.New(k.rows.Len(), k.rows.Outputs(), true)
	for i := range y.Hi.Rows {
		labels := k.labelsOf(i)
		for j := range y.Hi.Cols {
			output := dd.Of(labels.output(j))
			if k.centre.Targets != nil {
				output = output.Sub(k.centre.Targets[j])
			}
			y.Set(i, j, output)
		}
	}
	return y
}

func (d *dual) columnSums(a ddmat.Matrix) ddvec.Vector {
	sum := ddmat.New(1, a.Hi.Cols, true).Row(0)
	for i := range a.Hi.Rows {
		workers.Kernels(d.Engine).AddDD(sum, a.Row(i))
	}
	return sum
}

// labelsOf returns the labels of row i.
func (d *dual) labelsOf(i int) heldRow {
	if d.rows.ClassOf == nil {
		return heldRow{targets: d.rows.Targets.Row(i), weight: d.rows.Weight(i)}
	}
	return heldRow{class: d.rows.ClassOf[i], weight: d.rows.Weight(i)}
}
