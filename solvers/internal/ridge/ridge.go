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
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// DefaultLambda is the penalty if none is set.
const DefaultLambda = 1e-4

// The values of the settings Intercept and Form.
const (
	FreeIntercept      = "free"
	NoIntercept        = "none"
	PenalizedIntercept = "penalized"

	AutoForm = "auto"
	Primal   = "primal"
	Dual     = "dual"
)

// Settings is solvers.Ridge, in plain types.
type Settings struct {
	training.Setup
	Lambda          *float64
	Intercept, Form string
}

// An UnresolvedError is a solvers.UnresolvedError, which converts to it.
type UnresolvedError struct {
	Where    string
	Lambda   float64
	Overflow bool
	Standard bool
}

func (e *UnresolvedError) Error() string { return e.Where + " is unresolved" }

func isUnresolved(err error) bool { return errors.As(err, new(*UnresolvedError)) }

// unresolved returns the error for a failure of the ladder at the named row or column.
func (r Settings) unresolved(where string, f *ladder.Failure) error {
	return &UnresolvedError{Where: where, Lambda: *r.Lambda, Overflow: f.Overflow, Standard: r.Features.Standardize}
}

// withDefaults fills in and checks the settings.
func (r Settings) withDefaults(order int) (Settings, error) {
	if r.Intercept == "" && order > 0 {
		r.Intercept = PenalizedIntercept
	}
	r.Intercept = cmp.Or(r.Intercept, FreeIntercept)
	r.Form = cmp.Or(r.Form, AutoForm)
	switch {
	case !slices.Contains([]string{FreeIntercept, NoIntercept, PenalizedIntercept}, r.Intercept):
		return r, fmt.Errorf("there is no intercept %q; choose from free, none and penalized", r.Intercept)
	case !slices.Contains([]string{AutoForm, Primal, Dual}, r.Form):
		return r, fmt.Errorf("there is no form %q; choose from auto, primal and dual", r.Form)
	}
	if r.Lambda == nil {
		r.Lambda = new(DefaultLambda)
	}
	return r, training.CheckLambda(*r.Lambda)
}

// constants returns how many columns of ones come before the features.
func (r Settings) constants() int {
	if r.Intercept == PenalizedIntercept {
		return 1
	}
	return 0
}

// Fit fits at one order and one λ. Its error is the fit's own, if it has one.
func (r Settings) Fit(ctx context.Context, data datasets.Source) (Fit, error) {
	if r.Features.Conv > 0 {
		return r.fitConvolution(ctx, data)
	}
	fits, err := r.FitOrders(ctx, data, []int{r.Features.Order})
	if err != nil {
		return Fit{}, err
	}
	return fits[0], fits[0].Err
}

// A Fit is the result for one setting, among several that may have shared their work.
type Fit struct {
	Order   int
	Columns int // the features, and a penalized constant
	Form    string
	Model   *scoring.Model
	Err     error // why there is no model: usually an [*UnresolvedError]

	Rows      int
	Intercept string
	Lambda    float64
	Rung      ladder.Rung
	Objective *float64       // nil if it is lost in rounding
	Train     *metrics.Score // if the fit had costly features at hand
	// Means and Spreads are those of the features, if the fit was from sums.
	Means, Spreads []float64
	TargetSpreads  []float64 // if there are several targets too
}

// FitOrders is [Settings.Fit] for each of some ascending polynomial orders. An
// order's columns begin the next one's, and so do its sums and its factor.
func (r Settings) FitOrders(ctx context.Context, data datasets.Source, orders []int) ([]Fit, error) {
	f, err := r.begin(ctx, data, orders, nil)
	if err != nil {
		return nil, err
	}
	defer f.run.Release()
	// The low orders have fewer columns than rows, so they come first and take the primal form.
	primals := slices.IndexFunc(f.fits, func(fit Fit) bool { return fit.Form == Dual })
	if primals < 0 {
		primals = len(orders)
	}
	if primals < len(orders) {
		d, err := f.newDual(ctx)
		if err != nil {
			return nil, err
		}
		if err := d.solve(ctx, f.fits[primals:]); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	if primals > 0 {
		f.run.Map.Order = orders[primals-1]
		p := f.primal(ctx, *f.Lambda)
		if primals == 1 && !p.m.Expands() {
			p.reader = &rowReader{ctx: ctx, run: f.run}
		}
		err = p.solve(f.fits[:primals])
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return f.fits, nil
}

// FitLambdas is [Settings.Fit] for each λ, from one pass over the rows.
func (r Settings) FitLambdas(ctx context.Context, data datasets.Source, lambdas []float64) ([]Fit, error) {
	f, err := r.begin(ctx, data, []int{r.Features.Order}, lambdas)
	if err != nil {
		return nil, err
	}
	defer f.run.Release()
	return f.eachLambda(ctx, lambdas)
}

// A formSolution is what either form finds.
type formSolution struct {
	ladder.Solution
	weights    ddmat.Matrix // on the scaled features, a row for each output
	constant   ddvec.Vector // the weights on a column of ones, for a penalized intercept
	centre     sums.Origin  // for a free intercept
	objective  *float64
	outputSize float64 // the outputs' root mean square, about any free intercept
}

// complete works out the intercepts, and gives a fit its model.
func (r Settings) complete(fit *Fit, d scoring.Definition, rows int, s formSolution) {
	weights := s.weights
	intercept := ddmat.NewVector(weights.Hi.Rows)
	switch r.Intercept {
	case PenalizedIntercept:
		intercept.CopyFrom(s.constant)
	case FreeIntercept:
		// The fit passes through the means: b = ȳ − w·x̄.
		scaling := d.Features.Pending()
		means := s.scaledMeans(scaling)
		for k := range weights.Hi.Rows {
			atMeans := workers.Kernels(r.Engine).DotDD(weights.Row(k), means)
			intercept.Set(k, s.centre.Targets[k].Sub(atMeans))
		}
		if !weights.Precise() && s.cancelsIntercept(scaling) {
			weights = ddmat.New(weights.Hi.Rows, weights.Hi.Cols, true)
			weights.CopyFrom(s.weights, false)
		}
	}
	d.SetWeights(weights, intercept, weights.Precise())
	fit.Model, fit.Err = scoring.New(d, r.Engine)
	fit.Rows = rows
	fit.Intercept = r.Intercept
	fit.Lambda = *r.Lambda
	fit.Rung = s.Rung
	fit.Objective = s.objective
}

// scaledMeans returns the features' means, in the units that the weights apply to.
func (s formSolution) scaledMeans(scaling features.Scaling) ddvec.Vector {
	size := s.weights.Hi.Cols
	means := ddmat.NewVector(size)
	for j := range size {
		mean := s.centre.Features[j]
		if shift, divisor := scaling.At(j); shift != 0 || divisor != 1 {
			mean = mean.Sub(scaling.Centre(j)).Div(dd.Of(divisor))
		}
		means.Set(j, mean)
	}
	return means
}

// cancelsIntercept reports whether the rows lie so far from zero that, in float64, w·x + b would lose its digits.
func (s formSolution) cancelsIntercept(scaling features.Scaling) bool {
	offsets := make([]float64, s.weights.Hi.Cols)
	for j := range offsets {
		_, divisor := scaling.At(j)
		offsets[j] = math.Abs(s.centre.Features[j].Hi) / divisor
	}
	terms := scoring.LargestAbsoluteDot(s.weights.Hi, offsets)
	return scoring.ScoresMayCancel(terms/s.outputSize, len(offsets))
}
