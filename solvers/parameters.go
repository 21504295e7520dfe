package solvers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/limits"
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

// Outputs returns the number of classes or of targets.
func (p *Parameters) Outputs() int { return len(p.Classes) + len(p.Schema.Targets) }

func (p *Parameters) check() error {
	if err := p.Features.Check(); err != nil {
		return err
	}
	if err := p.Features.Stages().CheckLearned(); err != nil {
		return err
	}
	if !slices.Contains([]string{RidgeName, NearestMeansName, QDAName, LDAName, SoftmaxName, SigmoidName, PairwiseName}, p.Method) {
		return fmt.Errorf("there is no model %q", p.Method)
	}
	if err := p.Rule.check(); err != nil {
		return err
	}
	if err := p.checkShapes(); err != nil {
		return fmt.Errorf("the model's parts do not fit together: %w", err)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(p.Classes)))) < len(p.Classes) {
		return errors.New("two of the model's classes have the same name")
	}
	numbers := slices.Concat(p.Factors, p.FactorsLow,
		[]linalg.Dense{p.Weights, p.WeightsLow, p.Means, p.MeansLow, asRow(p.Intercept), asRow(p.InterceptLow)})
	for _, d := range numbers {
		if !allFinite(d.View()) {
			return errors.New("the model's weights overflow float64; use smaller units, or --scale standard")
		}
	}
	return nil
}

func (p *Parameters) checkShapes() error {
	size, outputs, classes := p.Features.Size(), p.Outputs(), len(p.Classes)
	weightRows, factors := outputs, 0
	switch p.Method {
	case PairwiseName:
		outputs = outputs * (outputs - 1) / 2
		weightRows = outputs
	case QDAName:
		weightRows, factors = 0, classes
	}
	has := func(d linalg.Dense, rows int) bool { return d.Rows == rows && (rows == 0 || d.Cols == size) }
	notSquare := func(u linalg.Dense) bool { return !has(u, size) }
	lowRows := len(p.InterceptLow)

	switch {
	case p.Schema.Features != p.Features.Inputs, p.Schema.Columns != nil && len(p.Schema.Columns) != p.Schema.Features:
		return errors.New("its columns are not its feature map's inputs")
	case (classes > 0) == (len(p.Schema.Targets) > 0), classes == 0 && p.Method != RidgeName:
		return errors.New("it must have classes or, for ridge, targets in their place")
	case classes == 1 || classes > limits.MaxClasses:
		return fmt.Errorf("it must have from 2 to %d classes", limits.MaxClasses)
	case !has(p.Weights, weightRows) || len(p.Intercept) != outputs:
		return errors.New("its weights or intercepts have the wrong shape")
	case lowRows != 0 && lowRows != weightRows, !has(p.WeightsLow, lowRows):
		return errors.New("the low words of its weights have the wrong shape")
	case !has(p.Means, outputs) && (factors > 0 || !has(p.Means, 0)), !has(p.MeansLow, 0) && !has(p.MeansLow, p.Means.Rows):
		return errors.New("its means have the wrong shape")
	case len(p.Factors) != factors, p.FactorsLow != nil && len(p.FactorsLow) != factors,
		slices.ContainsFunc(p.Factors, notSquare), slices.ContainsFunc(p.FactorsLow, notSquare):
		return errors.New("its covariances' factors have the wrong shape")
	}
	return nil
}

// setWeights sets the weights and the intercept, with their low words only if those are needed.
func (p *Parameters) setWeights(weights ddmat.Matrix, intercept ddvec.Vector, withLowWords bool) {
	p.Weights, p.Intercept = weights.Hi, intercept.Hi
	if withLowWords {
		p.WeightsLow, p.InterceptLow = weights.Lo, intercept.Lo
	}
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
	copiedEach := func(list []linalg.Dense) (copies []linalg.Dense) {
		for _, d := range list {
			copies = append(copies, copied(d))
		}
		return copies
	}
	p.Weights, p.WeightsLow = copied(p.Weights), copied(p.WeightsLow)
	p.Intercept, p.InterceptLow = slices.Clone(p.Intercept), slices.Clone(p.InterceptLow)
	p.Means, p.MeansLow = copied(p.Means), copied(p.MeansLow)
	p.Factors, p.FactorsLow = copiedEach(p.Factors), copiedEach(p.FactorsLow)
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

	Dropped      int      // features that LDA left out, as constant or dependent
	DroppedNames []string // as [features.Map.Names] has them

	// History is the objective at the start, and after each iteration.
	History []float64
	Eta     float64 // the step, if that was by gradient descent
	Capped  bool    // the iterations stopped at their limit
	// Gap bounds how far softmax's objective is above its minimum. It is nil if the iterations
	// were capped, or if there is no penalty and the weights are too many for Newton's method.
	Gap *float64
}

// Iterations returns how many times an iterative method updated its weights.
func (s Summary) Iterations() int { return max(len(s.History)-1, 0) }
