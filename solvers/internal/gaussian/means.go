package gaussian

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// NearestMeans fits the classes' means.
func NearestMeans(ctx context.Context, t *training.Run, rule scoring.Rule) (*Fitted, error) {
	// Double-double costs little here, and float64 sums have no way to show what they lost.
	options := sums.Options{Engine: t.Engine, Features: &t.Map, Precision: sums.DoubleDouble, NoGram: true}
	s, err := sums.Of(ctx, t.Data, options)
	if err != nil {
		return nil, err
	}
	if err := training.NeedClasses(s.Schema, s.Classes); err != nil {
		return nil, err
	}
	backend := workers.Kernels(t.Engine)
	p := scoring.Define(scoring.Nearest, s.Schema, t.Map, s.Classes)
	p.Rule = rule
	scaler := rescale.New(backend, t.Map.Pending(), t.Map.Size())
	setMeans(backend, &p, moments.MeansOf(backend, s).Scaled(scaler))
	model, err := scoring.New(p, t.Engine)
	return &Fitted{Model: model, Rows: s.Schema.Rows}, err
}

// SetEqualMeans completes a definition from given means, whose classes count equally.
func SetEqualMeans(p *scoring.Definition, means linalg.Dense) {
	equal := moments.ClassMeans{
		Means:   ddmat.New(means.Rows, means.Cols, true),
		Weights: slices.Repeat([]dd.Float{dd.Of(1)}, means.Rows),
	}
	equal.Means.SetView(means.View())
	setMeans(micro.Best(), p, equal)
}

// setMeans sets the means, and the weights that compare each with another point ν:
//
//	gₖ(x) − g_ν(x) = (μₖ − ν)ᵀ(x − (μₖ + ν)/2)
//
// That point is the origin, the centre of all the rows, or the mean of the other classes' rows.
func setMeans(backend *micro.Backend, p *scoring.Definition, c moments.ClassMeans) {
	classes, size := c.Means.Hi.Rows, c.Means.Hi.Cols
	p.Means = c.Means
	centre, total := c.Centre(backend), c.Total()
	var spread float64 // the farthest that a mean lies from the centre
	for k := range classes {
		spread = max(spread, floats.Distance(c.Means.Hi.Row(k), centre.Hi, 2))
	}
	// Far from the origin the scores would cancel. Taking the centre's own score
	// from each changes no decision.
	const far = 1e3
	other := ddmat.NewVector(size)
	if floats.Norm(centre.Hi, 2) > far*spread {
		other.CopyFrom(centre)
	}

	weights, intercept := ddmat.New(classes, size, true), ddmat.NewVector(classes)
	for k, weight := range c.Weights {
		own, w := c.Means.Row(k), weights.Row(k)
		if p.Rule == scoring.OneVsRest {
			// ν = μ + (μ − μₖ)·wₖ/(total − wₖ)
			backend.ScaleAddDD(w, centre, own, dd.Of(-1))
			backend.ScaleAddDD(other, centre, w, weight.Div(total.Sub(weight)))
		}
		backend.ScaleAddDD(w, own, other, dd.Of(-1))
		intercept.Set(k, midpointScore(backend, w, own, other))
	}
	p.SetWeights(weights, intercept, p.Rule == scoring.OneVsRest) // the other rules score again from the means
}

// midpointScore returns −w·(a + b)/2, the intercept that gives a score of zero midway
// between two points.
func midpointScore(backend *micro.Backend, w, a, b ddvec.Vector) dd.Float {
	return backend.DotDD(w, a).Add(backend.DotDD(w, b)).Mul(dd.Of(-0.5))
}
