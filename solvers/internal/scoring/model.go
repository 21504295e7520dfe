package scoring

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Definition is all that a model needs in order to score rows.
type Definition struct {
	Kind     *Kind
	Schema   datasets.Schema // of the training rows
	Features features.Map
	Classes  []string // nil for a regression, whose outputs are Schema.Targets
	Rule     Rule

	// Each kind has some of these, with or without low words.
	Weights   ddmat.Matrix // a row for each intercept
	Intercept ddvec.Vector
	Means     ddmat.Matrix // a row for each class
	Factors   []ddmat.Matrix
}

// Define starts the definition of a model for rows with the given schema.
func Define(kind *Kind, schema datasets.Schema, m features.Map, classes []string) Definition {
	schema.Name, schema.Rows = "the model", 0
	schema.Skipped, schema.Joined = 0, nil
	return Definition{Kind: kind, Schema: schema, Features: m, Classes: classes}
}

// Outputs returns the number of classes or of targets.
func (d *Definition) Outputs() int { return len(d.Classes) + len(d.Schema.Targets) }

// SetWeights sets the weights and the intercept, with their low words only if those are needed.
func (d *Definition) SetWeights(weights ddmat.Matrix, intercept ddvec.Vector, withLowWords bool) {
	d.Weights, d.Intercept = weights, intercept
	if !withLowWords {
		d.Weights.Lo, d.Intercept.Lo = linalg.Dense{}, nil
	}
}

// A Kind is one way to turn features into scores.
type Kind struct {
	// Shape returns the arrays that a model of so many outputs has.
	Shape func(outputs int) Shape
	// logOdds means that only the differences between a row's scores have meaning, as logarithms of
	// the classes' odds.
	logOdds bool
	// prepare sets the model's scorers.
	prepare func(*micro.Backend, *Model)
}

// A scorer gives the float64 scores of a model for which those are not weights·x + intercept.
type scorer interface {
	// score takes features whose scaling is still pending.
	score(e linalg.Engine, scores linalg.Dense, x linalg.View)
}

// A Model scores rows. It is immutable, and safe for concurrent use.
type Model struct {
	Definition
	Engine linalg.Engine

	linear   *linear  // nil if there are no weights
	scorer   scorer   // nil if linear gives the scores
	rescorer rescorer // nil if float64 is always enough
	alone    *Batch   // of this model only
}

// New checks a definition, and keeps its memory.
func New(d Definition, e linalg.Engine) (*Model, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	e.Cancel = nil // the model outlives the context of its fit
	d.Rule = cmp.Or(d.Rule, Max)
	d.Schema.Kinds = d.Features.Encoding.Kinds(d.Features.Inputs)
	m := &Model{Definition: d, Engine: e}
	d.Kind.prepare(workers.Kernels(e), m)
	m.alone = NewBatch([]*Model{m})
	return m, nil
}

// On returns the same model, scoring on another engine.
func (m *Model) On(e linalg.Engine) *Model {
	moved := *m
	moved.Engine = e
	moved.Engine.Cancel = nil
	return &moved
}

// Folded returns the weights and intercepts with any pending scaling folded in, if there are any.
func (m *Model) Folded() (weights linalg.Dense, intercept []float64, ok bool) {
	if m.linear == nil {
		return linalg.Dense{}, nil, false
	}
	return m.linear.weights.Hi, m.linear.intercept.Hi, true
}

// ClassifyRow returns the class of one row. For a linear model it allocates nothing.
func (m *Model) ClassifyRow(row linalg.View) (int, error) {
	class := [1]int{}
	if !m.alone.scoreChunk(m.Engine, row, nil, linalg.Dense{}, class[:], 0) {
		return 0, m.ExplainNonFinite(row, m.Schema, 0)
	}
	return class[0], nil
}

// Score fills in the scores of the rows x, or their classes. The other is empty.
func (m *Model) Score(x linalg.View, scores linalg.Dense, classes []int) error {
	if !m.alone.Score(m.Engine, x, scores, classes) {
		return m.ExplainNonFinite(x, m.Schema, 0)
	}
	return nil
}

// ExplainNonFinite returns the error for rows whose scores were not finite: a cell that is not, or else an overflow.
func (m *Model) ExplainNonFinite(x linalg.View, schema datasets.Schema, firstRow int) error {
	if schema.Name == m.Schema.Name {
		schema.Name = "the input"
	}
	// A model with means takes any missing cell, and one without them takes none.
	schema.Kinds = nil
	if m.Features.Encoding.Means != nil {
		schema.Kinds = slices.Repeat([]datasets.Kind{{Gaps: true}}, m.Features.Inputs)
	}
	if err := stream.CheckFinite(datasets.Block{X: x}, schema, firstRow); err != nil {
		return err
	}
	return fmt.Errorf("the scores for %s overflow float64; look for a cell far outside the training data", schema.Name)
}
