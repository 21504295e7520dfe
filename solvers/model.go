package solvers

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// IndeterminateName is what [Model.Predict] returns for a row that no class wins.
const IndeterminateName = "indeterminate"

// A Model scores rows. It is immutable, and safe for concurrent use.
type Model struct {
	p       Parameters
	summary Summary
	engine  linalg.Engine
	alone   *bank

	linear    *linear    // nil for QDA
	quadratic *quadratic // only for QDA
	rescorer  rescorer   // nil if float64 is always enough
}

// NewModel returns the model with a copy of the given parameters.
func NewModel(p Parameters) (*Model, error) {
	for _, d := range slices.Concat([]linalg.Dense{p.Weights, p.WeightsLow, p.Means, p.MeansLow}, p.Factors, p.FactorsLow) {
		if err := d.Check(); err != nil {
			return nil, fmt.Errorf("one of the model's parts is not a matrix: %w", err)
		}
	}
	return newModel(p.clone(), linalg.Engine{}, Summary{})
}

func newModel(p Parameters, e linalg.Engine, summary Summary) (*Model, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	e.Cancel = nil // the model outlives the context of its fit
	p.Rule = cmp.Or(p.Rule, Max)
	m := &Model{p: p, summary: summary, engine: e}
	if p.Method == QDAName {
		m.quadratic = newQuadratic(workers.Kernels(e), &m.p)
	} else {
		m.linear = newLinear(workers.Kernels(e), &m.p, m.givesLogOdds())
	}
	switch {
	case p.Method == QDAName:
		m.rescorer = m.quadratic
	case p.Method == NearestMeansName && p.Rule != OneVsRest && p.Means.Rows > 0:
		m.rescorer = newDistances(workers.Kernels(e), &m.p)
	case p.Method != PairwiseName && m.linear.weights.Precise():
		m.rescorer = m.linear
	}
	m.alone = newBank([]*Model{m})
	return m, nil
}

// On returns the same model, scoring on another engine.
func (m *Model) On(e linalg.Engine) *Model {
	moved := *m
	moved.engine = e
	moved.engine.Cancel = nil
	return &moved
}

// Parameters returns a copy of the model's parameters.
func (m *Model) Parameters() Parameters { return m.p.clone() }

// Summary returns how the model was fitted.
func (m *Model) Summary() Summary {
	s := m.summary
	s.History, s.DroppedNames = slices.Clone(s.History), slices.Clone(s.DroppedNames)
	if s.Lambda != nil {
		s.Lambda = new(*s.Lambda)
	}
	if s.Objective != nil {
		s.Objective = new(*s.Objective)
	}
	if s.Gap != nil {
		s.Gap = new(*s.Gap)
	}
	return s
}

// Method returns the name of the method that made the model.
func (m *Model) Method() string { return m.p.Method }

// Schema returns the columns that the model takes.
func (m *Model) Schema() datasets.Schema { return m.p.Schema.Clone() }

// Classes returns the classes in the order of their scores, or nil for a regression.
func (m *Model) Classes() []string { return slices.Clone(m.p.Classes) }

// Outputs returns the number of classes or of targets.
func (m *Model) Outputs() int { return m.p.Outputs() }

// Features returns the number of features that the inputs become.
func (m *Model) Features() int { return m.p.Features.Size() }

// ClassName returns the name for a result of [Model.Classify].
func (m *Model) ClassName(class int) string {
	if class == metrics.Indeterminate {
		return IndeterminateName
	}
	return m.p.Classes[class]
}

// Predict returns the class of one row. For a linear model it allocates nothing.
func (m *Model) Predict(row []float64) (string, error) {
	return m.PredictView(linalg.NewView(row, 1, len(row)))
}

// PredictView is [Model.Predict] for one row of any element type.
func (m *Model) PredictView(row linalg.View) (string, error) {
	class := [1]int{}
	if err := m.checkClassify(1, row); err != nil {
		return "", err
	}
	if !m.alone.scoreChunk(m.engine, row, nil, linalg.Dense{}, class[:], 0) {
		return "", m.explainNonFinite(row, m.p.Schema, 0)
	}
	return m.ClassName(class[0]), nil
}

// Classify sets classes[i] to the number of row i's class, or to [metrics.Indeterminate].
func (m *Model) Classify(classes []int, x linalg.View) error {
	if err := m.checkClassify(len(classes), x); err != nil {
		return err
	}
	if !m.alone.score(m.engine, x, linalg.Dense{}, classes) {
		return m.explainNonFinite(x, m.p.Schema, 0)
	}
	return nil
}

// Scores sets row i of dst to row i's score for each class, or to its predicted targets.
// Where a row's scores are too large for float64 to hold the differences between them,
// nearest means, LDA, QDA and softmax take the best score from them all.
func (m *Model) Scores(dst linalg.Dense, x linalg.View) error {
	if err := m.checkShape(dst.Rows, x); err != nil {
		return err
	}
	if err := m.checkScores(dst); err != nil {
		return err
	}
	if !m.alone.score(m.engine, x, dst, nil) {
		return m.explainNonFinite(x, m.p.Schema, 0)
	}
	return nil
}

// Decide returns the number of the class that a row's scores pick.
func (m *Model) Decide(scores []float64) int { return m.p.Rule.Decide(scores) }

// HasProbabilities reports whether [Model.Probabilities] applies.
func (m *Model) HasProbabilities() bool {
	return slices.Contains([]string{QDAName, LDAName, SoftmaxName, SigmoidName}, m.p.Method)
}

// Probabilities turns the scores from [Model.Scores] into probabilities, in place.
// The outputs of K sigmoids are divided by their sum.
func (m *Model) Probabilities(scores linalg.Dense) error {
	if !m.HasProbabilities() {
		return fmt.Errorf("%s gives scores but no probabilities; those come from qda, lda, softmax and sigmoid", m.p.Method)
	}
	if err := m.checkScores(scores); err != nil {
		return err
	}
	for i := range scores.Rows {
		row := scores.Row(i)
		for k := 0; m.p.Method == SigmoidName && k < len(row); k++ {
			row[k] = min(row[k], 0) - math.Log1p(math.Exp(-math.Abs(row[k]))) // log σ
		}
		floats.AddConst(-floats.Max(row), row)
		workers.Kernels(m.engine).Exp(row)
		floats.Scale(1/floats.Sum(row), row)
	}
	return nil
}

func (m *Model) checkScores(scores linalg.Dense) error {
	if err := scores.Check(); err != nil {
		return fmt.Errorf("the scores are not a matrix: %w", err)
	}
	if scores.Cols != m.Outputs() {
		return fmt.Errorf("there is room for %d scores a row, but the model gives %d", scores.Cols, m.Outputs())
	}
	return nil
}

func (m *Model) checkClassify(room int, x linalg.View) error {
	if m.p.Classes == nil {
		return errors.New("a regression has no classes; its predictions are its scores")
	}
	return m.checkShape(room, x)
}

func (m *Model) checkShape(room int, x linalg.View) error {
	switch rows, cols := x.Dims(); {
	case cols != m.p.Features.Inputs:
		return fmt.Errorf("the rows have %d columns, but the model takes %d", cols, m.p.Features.Inputs)
	case rows == 0:
		return errors.New("there are no rows to predict")
	case rows != room:
		return fmt.Errorf("there are %d rows, but room for the results of %d", rows, room)
	}
	return nil
}

func (m *Model) explainNonFinite(x linalg.View, schema datasets.Schema, firstRow int) error {
	if schema.Name == m.p.Schema.Name {
		schema.Name = "the input"
	}
	if err := stream.CheckFinite(datasets.Block{X: x}, schema, firstRow); err != nil {
		return err
	}
	return fmt.Errorf("the scores for %s overflow float64; look for a cell far outside the training data", schema.Name)
}
