package solvers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// NearestMeans gives a row to the class whose mean is nearest, by the scores
//
//	gₖ(x) = μₖᵀx − ½‖μₖ‖².
//
// Under [OneVsRest], class k instead scores gₖ less the g of all other rows' mean.
type NearestMeans struct {
	Setup
	Rule Rule
}

// Fit implements [Method].
func (n NearestMeans) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	t, err := n.prepareClassifier(ctx, NearestMeansName, data)
	if err != nil {
		return nil, err
	}
	// Double-double costs little here, and float64 sums have no way to show what they lost.
	options := sums.Options{Engine: t.Engine, Features: &t.m, Precision: sums.DoubleDouble, NoGram: true}
	s, err := sums.Of(ctx, t.data, options)
	if err != nil {
		return nil, err
	}
	if err := needClasses(s.Schema, s.Classes); err != nil {
		return nil, err
	}
	backend, p := workers.Kernels(t.Engine), parameters(NearestMeansName, s.Schema, t.m, s.Classes)
	p.Rule = n.Rule
	p.setMeans(backend, meansOf(backend, s).scaled(newScaler(backend, t.m.Pending(), t.m.Size())))
	return newModel(p, n.Engine, Summary{Rows: s.Schema.Rows})
}

// FromMeans returns the nearest-means classifier for the given means, a row for
// each class. Under [OneVsRest], the classes count equally.
func FromMeans(classes []string, means linalg.Dense, rule Rule) (*Model, error) {
	if err := means.Check(); err != nil {
		return nil, fmt.Errorf("the means are not a matrix: %w", err)
	}
	if len(classes) < 2 || means.Rows != len(classes) {
		return nil, errors.New("there must be two or more classes, and a mean for each")
	}
	p := given(NearestMeansName, classes, means.Cols)
	p.Rule = rule
	equal := classMeans{ddmat.New(means.Rows, means.Cols, true), slices.Repeat([]dd.Float{dd.Of(1)}, means.Rows)}
	equal.means.SetView(means.View())
	p.setMeans(micro.Best(), equal)
	return NewModel(p)
}

// given starts the parameters of a model that is not fitted to rows.
func given(method string, classes []string, inputs int) Parameters {
	return parameters(method, datasets.Schema{Features: inputs}, features.Map{Inputs: inputs}, classes)
}

// setMeans sets the means, and the weights that compare each with another point ν:
//
//	gₖ(x) − g_ν(x) = (μₖ − ν)ᵀ(x − (μₖ + ν)/2)
//
// That point is the origin, the centre of all the rows, or the mean of the other classes' rows.
func (p *Parameters) setMeans(backend *micro.Backend, c classMeans) {
	classes, size := c.means.Hi.Rows, c.means.Hi.Cols
	p.Means, p.MeansLow = c.means.Hi, c.means.Lo
	centre, total, spread := c.centre(backend), c.total(), 0.0
	for k := range classes {
		spread = max(spread, floats.Distance(p.Means.Row(k), centre.Hi, 2))
	}
	// Far from the origin the scores would cancel. Taking the centre's own score
	// from each changes no decision.
	other := newPairs(size)
	if floats.Norm(centre.Hi, 2) > 1e3*spread {
		other.CopyFrom(centre)
	}

	weights, intercept := ddmat.New(classes, size, true), newPairs(classes)
	for k, weight := range c.weights {
		own, w := c.means.Row(k), weights.Row(k)
		if p.Rule == OneVsRest {
			backend.ScaleAddPairs(w, centre, own, dd.Of(-1))
			backend.ScaleAddPairs(other, centre, w, weight.Div(total.Sub(weight)))
		}
		backend.ScaleAddPairs(w, own, other, dd.Of(-1))
		intercept.Set(k, midpointScore(backend, w, own, other))
	}
	p.setWeights(weights, intercept, p.Rule == OneVsRest) // the other rules score again from the means
}
