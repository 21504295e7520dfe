package solvers

import (
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// A Model scores rows. It is immutable, and safe for concurrent use.
type Model struct {
	method  *Descriptor
	core    *scoring.Model
	summary Summary
	// temperature divides the scores to give log-odds, if it is not zero.
	temperature float64
}

// On returns the same model, scoring on another engine. A server that already has a goroutine for
// each request does best with one thread: m.On(linalg.Engine{Threads: 1}).
func (m *Model) On(e linalg.Engine) *Model {
	moved := *m
	moved.core = m.core.On(e)
	return &moved
}

// Method returns the name of the method that made the model.
func (m *Model) Method() string { return m.method.Name }

// Schema returns the columns that the model takes.
func (m *Model) Schema() datasets.Schema { return m.core.Schema.Clone() }

// Classes returns the classes in the order of their scores, or nil for a regression.
func (m *Model) Classes() []string { return slices.Clone(m.core.Classes) }

// Outputs returns the number of classes or of targets.
func (m *Model) Outputs() int { return m.core.Outputs() }

// Features returns the number of features that the inputs become.
func (m *Model) Features() int { return m.core.Features.Size() }

// Coefficients returns the weights and intercepts in the inputs' own units, whatever the scaling:
// output k of a row x is weights.Row(k)·x + intercepts[k]. For a table, x is the row once it is encoded,
// as [Model.FeatureNames] lists it. It is an error if the outputs are not such functions, as with QDA,
// polynomials or convolutions; see [Model.Parameters] for those.
func (m *Model) Coefficients() (weights linalg.Dense, intercepts []float64, err error) {
	weights, intercepts, ok := m.core.Folded()
	if !m.core.Features.IsLinear() {
		return linalg.Dense{}, nil, errors.New("the model's weights are on expanded features, not on its inputs")
	}
	if !ok || m.core.Kind == scoring.Pairwise {
		return linalg.Dense{}, nil, errors.New("the model's outputs are not linear in its inputs")
	}
	return weights.View().Clone(), slices.Clone(intercepts), nil
}
