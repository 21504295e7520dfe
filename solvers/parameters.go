package solvers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// The methods' names.
const (
	RidgeName        = "ridge"
	NearestMeansName = "nearest-means"
	QDAName          = "qda"
	LDAName          = "lda"
	SoftmaxName      = "softmax"
	SigmoidName      = "sigmoid"
	PairwiseName     = "pairwise"
)

// Parameters are all that a model needs in order to predict.
type Parameters struct {
	Method   string
	Schema   datasets.Schema // of the training rows
	Features features.Map
	Classes  []string // nil for a regression, whose outputs are Schema.Targets
	Rule     Rule

	// A linear model's outputs are Weights·features + Intercept. Weights has a row
	// for each class or target or, for [PairwiseName], for each pair of classes.
	Weights   linalg.Dense
	Intercept []float64
	// A model that was solved in double-double keeps the low words too.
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

// Outputs returns the number of classes or of targets.
func (p *Parameters) Outputs() int { return len(p.Classes) + len(p.Schema.Targets) }

func (p *Parameters) check() error {
	if err := p.Features.Check(); err != nil {
		return err
	}
	if c := p.Features.Conv; c != nil && !c.Learned() {
		return errors.New("the convolution has no filters")
	}
	if !slices.Contains([]string{RidgeName, NearestMeansName, QDAName, LDAName, SoftmaxName, SigmoidName, PairwiseName}, p.Method) {
		return fmt.Errorf("there is no model %q", p.Method)
	}
	if err := p.Rule.check(); err != nil {
		return err
	}
	size, rows := p.Features.Size(), p.Outputs()
	if p.Method == PairwiseName {
		rows = rows * (rows - 1) / 2
	}
	is := func(d linalg.Dense, rows int) bool { return d.Rows == rows && (rows == 0 || d.Cols == size) }
	fits := is(p.Weights, rows) && len(p.Factors) == 0
	if p.Method == QDAName {
		fits = is(p.Weights, 0) && is(p.Means, rows) && len(p.Factors) == rows &&
			!slices.ContainsFunc(p.Factors, func(u linalg.Dense) bool { return !is(u, size) })
	}
	low := len(p.InterceptLow)
	if !fits || len(p.Intercept) != rows || low != 0 && low != p.Weights.Rows || !is(p.WeightsLow, low) || !is(p.Means, 0) && !is(p.Means, rows) ||
		p.Schema.Features != p.Features.Inputs || p.Schema.Columns != nil && len(p.Schema.Columns) != p.Schema.Features ||
		(len(p.Classes) > 0) == (len(p.Schema.Targets) > 0) || len(p.Classes) == 1 || len(p.Classes) > datasets.MaxClasses ||
		p.Classes == nil && p.Method != RidgeName {
		return errors.New("the model's parts do not fit together")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(p.Classes)))) < len(p.Classes) {
		return errors.New("two of the model's classes have the same name")
	}
	numbers := append([]linalg.Dense{p.Weights, p.WeightsLow, p.Means, asRow(p.Intercept), asRow(p.InterceptLow)}, p.Factors...)
	for _, d := range numbers {
		if !allFinite(d.View()) {
			return errors.New("the model's weights overflow float64; use smaller units, or --scale standard")
		}
	}
	return nil
}

func asRow(x []float64) linalg.Dense {
	return linalg.Dense{Rows: 1, Cols: len(x), Stride: len(x), Data: x}
}

func (p Parameters) clone() Parameters {
	copied := func(d linalg.Dense) linalg.Dense {
		if d.Rows == 0 {
			return linalg.Dense{}
		}
		return d.View().Clone()
	}
	p.Schema, p.Features, p.Classes = p.Schema.Clone(), p.Features.Clone(), slices.Clone(p.Classes)
	p.Weights, p.WeightsLow, p.Means = copied(p.Weights), copied(p.WeightsLow), copied(p.Means)
	p.Intercept, p.InterceptLow, p.Factors = slices.Clone(p.Intercept), slices.Clone(p.InterceptLow), slices.Clone(p.Factors)
	for k, u := range p.Factors {
		p.Factors[k] = copied(u)
	}
	return p
}

// A Summary says how a model was fitted. Fields that do not apply are zero, and
// all of them are for a model that was built from its parameters.
type Summary struct {
	Rows      int
	Form      Form
	Intercept Intercept
	Precision string // "float64" or "double-double"
	Lambda    *float64
	Objective *float64 // what the method minimized; nil if it is lost in rounding

	// Train is the score on the training rows, if the fit had their features at
	// hand and they would be costly to form again.
	Train *metrics.Score

	Dropped int // features that LDA left out, as constant or dependent

	// History is the objective at the start, and after each iteration.
	History []float64
	Eta     float64 // the step, if that was by gradient descent
	Capped  bool    // the iterations stopped at their limit
}

// Iterations returns how many times an iterative method updated its weights.
func (s Summary) Iterations() int { return max(len(s.History)-1, 0) }
