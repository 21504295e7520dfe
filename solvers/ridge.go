package solvers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// DefaultRidgeLambda is the penalty of a [Ridge] that names none.
const DefaultRidgeLambda = 1e-4

// An Intercept says how ridge treats the constant term.
type Intercept string

// The intercept modes.
const (
	FreeIntercept      Intercept = "free"      // fitted with no penalty, as in scikit-learn
	NoIntercept        Intercept = "none"      // zero
	PenalizedIntercept Intercept = "penalized" // the weight of a column of ones
)

// A Form says which of ridge's two equal systems is solved.
type Form string

// The forms.
const (
	AutoForm Form = "auto"   // dual when rows ≤ columns
	Primal   Form = "primal" // (XᵀX + λI)W = XᵀY
	Dual     Form = "dual"   // (XXᵀ + λI)A = Y, and W = XᵀA
)

// Ridge minimizes ‖XW − Y‖² + λ‖W‖² in closed form, where Y is the targets or a
// column of zeros and ones for each class. The primal form streams: its memory
// depends on the columns, not the rows.
//
// It solves in float64 if that promises six digits, and otherwise in
// double-double, for which it may read the rows again. Failing both, the error
// is an [*UnresolvedError].
type Ridge struct {
	Setup
	// Lambda is scikit-learn's alpha. Nil means [DefaultRidgeLambda], which for
	// convolution features is multiplied by the mean of the centred XᵀX's diagonal
	// (in which a constant feature counts as one of unit variance).
	Lambda *float64
	// Intercept is free by default, or penalized with polynomial features.
	Intercept Intercept
	Form      Form
}

// withDefaults fills in and checks the settings.
func (r Ridge) withDefaults(order int) (Ridge, error) {
	if r.Intercept == "" && order > 0 {
		r.Intercept = PenalizedIntercept
	}
	r.Intercept, r.Form = cmp.Or(r.Intercept, FreeIntercept), cmp.Or(r.Form, AutoForm)
	switch {
	case !slices.Contains([]Intercept{FreeIntercept, NoIntercept, PenalizedIntercept}, r.Intercept):
		return r, fmt.Errorf("there is no intercept %q; choose from free, none and penalized", r.Intercept)
	case !slices.Contains([]Form{AutoForm, Primal, Dual}, r.Form):
		return r, fmt.Errorf("there is no form %q; choose from auto, primal and dual", r.Form)
	}
	if r.Lambda == nil {
		r.Lambda = new(DefaultRidgeLambda)
	}
	return r, checkLambda(*r.Lambda)
}

func checkLambda(lambda float64) error {
	if !(lambda >= 0 && lambda <= 1e150) {
		return fmt.Errorf("λ is %v, and must be from 0 to 1e150", lambda)
	}
	return nil
}

// constants returns how many columns of ones come before the features.
func (r Ridge) constants() int {
	if r.Intercept == PenalizedIntercept {
		return 1
	}
	return 0
}

// Fit implements [Method].
func (r Ridge) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	if r.Features.Conv > 0 {
		return r.fitConvolution(ctx, data)
	}
	fits, err := r.FitOrders(ctx, data, []int{r.Features.Order})
	if err != nil {
		return nil, err
	}
	return fits[0].Model, fits[0].Err
}

// A Fit is the result for one setting, among several that shared their work.
type Fit struct {
	Order   int
	Columns int // the features, and a penalized constant
	Form    Form
	Model   *Model
	Err     error // an [*UnresolvedError], if there is no model
}

// FitOrders is [Ridge.Fit] for each of some ascending polynomial orders. An
// order's columns begin the next one's, and so do its sums and its factor.
func (r Ridge) FitOrders(ctx context.Context, data datasets.Source, orders []int) ([]Fit, error) {
	f, err := r.begin(ctx, data, orders, nil)
	if err != nil {
		return nil, err
	}
	defer f.t.release()
	primals := slices.IndexFunc(f.fits, func(fit Fit) bool { return fit.Form == Dual })
	if primals < 0 {
		primals = len(orders)
	} else if d, err := f.newDual(ctx); err != nil {
		return nil, err
	} else if err := d.solve(ctx, f.fits[primals:]); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if primals > 0 {
		f.t.m.Order = orders[primals-1]
		err = f.primal(ctx, *f.Lambda).solve(f.fits[:primals])
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return f.fits, nil
}

// FitLambdas is [Ridge.Fit] for each λ, from one pass over the rows.
func (r Ridge) FitLambdas(ctx context.Context, data datasets.Source, lambdas []float64) ([]Fit, error) {
	f, err := r.begin(ctx, data, []int{r.Features.Order}, lambdas)
	if err != nil {
		return nil, err
	}
	defer f.t.release()
	return f.eachLambda(ctx, lambdas)
}

// A ridgeSolution is what either form finds.
type ridgeSolution struct {
	solution
	form       Form
	weights    ddmat.Matrix // on the scaled features, a row for each output
	constant   ddvec.Vector
	centre     sums.Origin // for a free intercept
	objective  *float64
	outputSize float64 // their root mean square, about any free intercept
}

// model works out the intercepts, and completes the parameters.
func (r Ridge) model(p Parameters, rows int, s ridgeSolution) (*Model, error) {
	outputs, size := s.weights.Hi.Rows, s.weights.Hi.Cols
	weights, intercept := s.weights, newPairs(outputs)
	switch r.Intercept {
	case PenalizedIntercept:
		intercept.CopyFrom(s.constant)
	case FreeIntercept:
		// The fit passes through the means.
		scaling, means := p.Features.Pending(), ddmat.New(1, size, true).Row(0)
		offsets := make([]float64, size)
		for j := range size {
			mean, divisor := scaling.At(j)
			offsets[j] = math.Abs(s.centre.Features[j].Hi) / divisor
			if means.Set(j, s.centre.Features[j]); mean != 0 || divisor != 1 {
				means.Set(j, means.At(j).Sub(scaling.Centre(j)).Div(dd.Of(divisor)))
			}
		}
		for k := range outputs {
			intercept.Set(k, s.centre.Targets[k].Sub(workers.Kernels(r.Engine).DotPairs(s.weights.Row(k), means)))
		}
		if !weights.Precise() && scoresMayCancel(largestAbsoluteDot(weights.Hi, offsets)/s.outputSize, size) {
			weights = ddmat.New(outputs, size, true)
			weights.CopyFrom(s.weights, false)
		}
	}
	p.setWeights(weights, intercept, weights.Precise())
	return newModel(p, r.Engine, Summary{
		Rows: rows, Form: s.form, Intercept: r.Intercept, Precision: s.precision.String(), Lambda: new(*r.Lambda), Objective: s.objective,
	})
}

// featureName returns how messages refer to feature j.
func featureName(schema datasets.Schema, m features.Map, j int) string {
	if j < m.Inputs && m.Stages().KeepsInputs() {
		return schema.ColumnName(j)
	}
	return fmt.Sprint("feature ", j+1)
}
