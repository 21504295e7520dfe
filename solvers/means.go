package solvers

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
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
	s, err := sums.Of(ctx, t.data, sums.Options{Engine: t.Engine, Features: &t.m, Precision: sums.Float64, NoGram: true})
	if err != nil {
		return nil, err
	}
	if err := needClasses(s.Schema, s.Classes); err != nil {
		return nil, err
	}
	p := parameters(NearestMeansName, s.Schema, t.m, s.Classes)
	p.Rule, p.Means = n.Rule, classMeans(s, t.m.Pending())
	p.weighMeans(classShares(s))
	return newModel(p, n.Engine, Summary{Rows: s.Schema.Rows})
}

// FromMeans returns the nearest-means classifier for the given means, a row for
// each class. Under [OneVsRest], the classes count equally.
func FromMeans(classes []string, means linalg.Dense, rule Rule) (*Model, error) {
	if len(classes) < 2 || means.Rows != len(classes) {
		return nil, errors.New("there must be two or more classes, and a mean for each")
	}
	p := given(NearestMeansName, classes, means.Cols)
	p.Rule, p.Means = rule, means
	p.weighMeans(slices.Repeat([]float64{1 / float64(len(classes))}, len(classes)))
	return NewModel(p)
}

// given starts the parameters of a model that is not fitted to rows.
func given(method string, classes []string, inputs int) Parameters {
	return parameters(method, datasets.Schema{Features: inputs}, features.Map{Inputs: inputs}, classes)
}

// weighMeans sets the weights from the means, and each class's share of the rows.
func (p *Parameters) weighMeans(shares []float64) {
	size := p.Means.Cols
	centre, spread := weightedMean(p.Means, shares), 0.0
	for k := range p.Means.Rows {
		spread = max(spread, floats.Distance(p.Means.Row(k), centre, 2))
	}
	// Far from the origin the scores would cancel. Taking the centre's own score
	// from each changes no decision.
	far := floats.Norm(centre, 2) > 1e3*spread

	p.Weights, p.Intercept = linalg.NewDense(p.Means.Rows, size), make([]float64, p.Means.Rows)
	for k, share := range shares {
		own, other, w := p.Means.Row(k), make([]float64, size), p.Weights.Row(k)
		if p.Rule == OneVsRest {
			floats.AddScaledTo(other, centre, share/(1-share), floats.SubTo(w, centre, own))
		} else if far {
			copy(other, centre)
		}
		floats.SubTo(w, own, other)
		p.Intercept[k] = -(floats.Dot(w, own) + floats.Dot(w, other)) / 2
	}
}

func weightedMean(rows linalg.Dense, shares []float64) []float64 {
	mean := make([]float64, rows.Cols)
	for k, share := range shares {
		floats.AddScaled(mean, share, rows.Row(k))
	}
	return mean
}

// classMeans returns the scaled features' mean in each class.
func classMeans(s *sums.Sums, scaling features.Scaling) linalg.Dense {
	means := linalg.NewDense(len(s.Classes), len(s.Shift))
	for k := range s.Classes {
		row := means.Row(k)
		for j, x := range s.Mean(1 + k) {
			mean, divisor := scaling.At(j)
			row[j] = x.Sub(dd.Of(mean)).Hi / divisor
		}
	}
	return means
}

// classShares returns each class's share of the weight.
func classShares(s *sums.Sums) []float64 {
	shares := make([]float64, len(s.Classes))
	for k := range shares {
		shares[k] = s.Outputs.At(1+k, 0).Div(s.Weight()).Hi
	}
	return shares
}
