package solvers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// Parameters are all that a model needs in order to predict.
type Parameters struct {
	Method   string          // as [Model.Method] returns it
	Schema   datasets.Schema // of the training rows
	Features features.Map
	Classes  []string // nil for a regression, whose outputs are Schema.Targets
	Rule     Rule
	// Temperature is that of [Model.Calibrated], or 0.
	Temperature float64

	// A linear model's outputs are Weights·features + Intercept. Weights has a row
	// for each class or target or, from [FromPairs], for each pair of classes.
	Weights   linalg.Dense
	Intercept []float64
	// A model whose scores may cancel in float64 keeps the low words too.
	WeightsLow   linalg.Dense
	InterceptLow []float64

	// QDA scores class k as Intercept[k] − ½‖(features − Means[k])·Factors[k]⁻¹‖²,
	// where Factors[k] is the upper Cholesky factor of its covariance.
	// Nearest means keeps its Means too.
	Means   linalg.Dense
	Factors []linalg.Dense
	// These are the low words of Means and of Factors, or else empty.
	MeansLow   linalg.Dense
	FactorsLow []linalg.Dense
}

// Counts returns how many intercepts and factors a model with this method, classes and targets has.
func (p *Parameters) Counts() (intercepts, factors int, err error) {
	method, err := methodNamed(p.Method)
	if err != nil {
		return 0, 0, err
	}
	shape := method.kind.Shape(len(p.Classes) + len(p.Schema.Targets))
	return shape.Intercepts, shape.Factors, nil
}

// NewModel returns the model with a copy of the given parameters.
func NewModel(p Parameters) (*Model, error) {
	method, err := methodNamed(p.Method)
	if err != nil {
		return nil, err
	}
	matrices := slices.Concat([]linalg.Dense{p.Weights, p.WeightsLow, p.Means, p.MeansLow}, p.Factors, p.FactorsLow)
	for _, matrix := range matrices {
		if err := matrix.Check(); err != nil {
			return nil, fmt.Errorf("one of the model's parts is not a matrix: %w", err)
		}
	}
	if len(p.Classes) == 0 && !method.Regresses {
		return nil, fmt.Errorf("the model's parts do not fit together: %s needs classes", p.Method)
	}
	if p.FactorsLow != nil && len(p.FactorsLow) != len(p.Factors) {
		return nil, errors.New("the model's parts do not fit together: only some of its factors have low words")
	}

	d := scoring.Definition{
		Kind: method.kind, Rule: scoring.Rule(p.Rule),
		Schema: p.Schema.Clone(), Features: p.Features.Clone(), Classes: slices.Clone(p.Classes),
		Weights:   ddmat.Matrix{Hi: clone(p.Weights), Lo: clone(p.WeightsLow)},
		Intercept: ddvec.Vector{Hi: slices.Clone(p.Intercept), Lo: append([]float64(nil), p.InterceptLow...)},
		Means:     ddmat.Matrix{Hi: clone(p.Means), Lo: clone(p.MeansLow)},
		Factors:   make([]ddmat.Matrix, len(p.Factors)),
	}
	for k, u := range p.Factors {
		d.Factors[k].Hi = clone(u)
	}
	for k, low := range p.FactorsLow {
		d.Factors[k].Lo = clone(low)
	}
	model, err := method.define(d)
	if err != nil || p.Temperature == 0 {
		return model, err
	}
	return model.Calibrated(p.Temperature)
}

// define returns a model that was not fitted to rows.
func (method *Descriptor) define(d scoring.Definition) (*Model, error) {
	core, err := scoring.New(d, linalg.Engine{})
	if err != nil {
		return nil, err
	}
	return &Model{method: method, core: core}, nil
}

// given starts the definition of such a model.
func (method *Descriptor) given(classes []string, inputs int, rule Rule) scoring.Definition {
	schema, identity := datasets.Schema{Features: inputs}, features.Map{Inputs: inputs}
	d := scoring.Define(method.kind, schema, identity, slices.Clone(classes))
	d.Rule = scoring.Rule(rule)
	return d
}

// Parameters returns a copy of the model's parameters. Its weights apply to the features, which
// may be scaled; see [Model.Coefficients].
func (m *Model) Parameters() Parameters {
	d := &m.core.Definition
	p := Parameters{
		Method: m.Method(), Rule: Rule(d.Rule), Temperature: m.temperature,
		Schema: m.Schema(), Features: d.Features.Clone(), Classes: m.Classes(),
		Weights: clone(d.Weights.Hi), WeightsLow: clone(d.Weights.Lo),
		Intercept: slices.Clone(d.Intercept.Hi), InterceptLow: slices.Clone(d.Intercept.Lo),
		Means: clone(d.Means.Hi), MeansLow: clone(d.Means.Lo),
	}
	for _, u := range d.Factors {
		p.Factors = append(p.Factors, clone(u.Hi))
		if u.Precise() {
			p.FactorsLow = append(p.FactorsLow, clone(u.Lo))
		}
	}
	return p
}

// clone copies a matrix. One with no rows becomes the zero value.
func clone(d linalg.Dense) linalg.Dense {
	if d.Rows == 0 {
		return linalg.Dense{}
	}
	return d.View().Clone()
}
