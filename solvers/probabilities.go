package solvers

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// HasProbabilities reports whether [Model.Probabilities] applies.
func (m *Model) HasProbabilities() bool { return m.method.HasProbabilities() || m.temperature > 0 }

// HasProbabilities reports whether the method's models give probabilities without [Model.Calibrated].
func (method Descriptor) HasProbabilities() bool { return method.logOdds != nil }

// Calibrated returns the same classifier with probabilities: the softmax of its scores over a temperature, such as
// one from selection.CrossValidation.Temperature. No score or prediction changes.
func (m *Model) Calibrated(temperature float64) (*Model, error) {
	switch {
	case m.core.Classes == nil:
		return nil, errors.New("a regression has no probabilities to calibrate")
	case m.method.HasProbabilities():
		return nil, fmt.Errorf("%s has probabilities of its own, and takes no temperature", m.Method())
	case !(temperature > 0) || math.IsInf(temperature, 1):
		return nil, fmt.Errorf("the temperature is %v, and must be a positive number", temperature)
	}
	calibrated := *m
	calibrated.temperature = temperature
	return &calibrated, nil
}

// Temperature returns that of a calibrated model, and otherwise 0.
func (m *Model) Temperature() float64 { return m.temperature }

// PredictProbabilities returns one row's probability of each of the [Model.Classes].
func (m *Model) PredictProbabilities(row []float64) ([]float64, error) {
	scores := linalg.NewDense(1, m.Outputs())
	if err := m.Scores(scores, linalg.NewView(row, 1, len(row))); err != nil {
		return nil, err
	}
	if err := m.Probabilities(scores); err != nil {
		return nil, err
	}
	return scores.Data, nil
}

// Probabilities turns the scores from [Model.Scores] into probabilities, in place.
// The outputs of K sigmoids are divided by their sum.
func (m *Model) Probabilities(scores linalg.Dense) error {
	if !m.HasProbabilities() {
		return m.errNoProbabilities()
	}
	if err := m.checkScores(scores); err != nil {
		return err
	}
	for i := range scores.Rows {
		row := scores.Row(i)
		if m.method.HasProbabilities() {
			m.method.logOdds(row)
		}
		floats.AddConst(-floats.Max(row), row)
		if m.temperature > 0 {
			floats.Scale(min(1/m.temperature, math.MaxFloat64), row)
		}
		workers.Kernels(m.core.Engine).Exp(row)
		floats.Scale(1/floats.Sum(row), row)
	}
	return nil
}

func (m *Model) errNoProbabilities() error {
	if m.core.Classes == nil {
		return errors.New("a regression has no probabilities")
	}
	var others []string
	for _, d := range methods {
		if d.HasProbabilities() {
			others = append(others, d.Name)
		}
	}
	err := fmt.Errorf("%s gives scores but no probabilities, unless it is calibrated; %s always have them",
		m.Method(), phrase.And(others))
	return option.Mends(err, option.Calibrate)
}
