package solvers

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Influences returns how far each of [Model.FeatureNames] moves the outputs: the largest change that one standard
// deviation of it makes to a prediction, or to the gap between two classes' scores. So features in different units
// can be compared. Several targets are each in their own standard deviations.
//
// It is nil if the model has no weights, or its summary has no FeatureSpreads; see [Model.Measured].
func (m *Model) Influences() []float64 {
	weights, _, ok := m.core.Folded()
	if !ok || len(m.summary.FeatureSpreads) == 0 {
		return nil
	}
	influences, column := make([]float64, weights.Cols), make([]float64, weights.Rows)
	for j, spread := range m.summary.FeatureSpreads {
		for k := range column {
			column[k] = weights.At(k, j)
		}
		for k, spread := range m.summary.TargetSpreads {
			column[k] /= cmp.Or(spread, 1)
		}
		change := floats.Norm(column, math.Inf(1))
		if len(column) == len(m.core.Classes) {
			change = floats.Max(column) - floats.Min(column)
		}
		influences[j] = min(change*spread, math.MaxFloat64)
	}
	return influences
}
