package solvers

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

var pairwiseMethod = Descriptor{Name: "pairwise", kind: scoring.Pairwise}

// A Discriminant is g(x) = Weights·x + Intercept, which is positive where class
// For beats class Against. Classes are given by their numbers.
type Discriminant struct {
	For, Against int
	Weights      []float64
	Intercept    float64
}

// FromPairs returns the one-versus-one classifier with the given discriminants,
// one for each pair of classes. A class's score is its worst against any other,
// so a row goes to the class that beats all the others, or to none.
func FromPairs(classes []string, pairs []Discriminant) (*Model, error) {
	n := len(classes)
	if n < 2 || len(pairs) != n*(n-1)/2 {
		return nil, errors.New("there must be two or more classes, and a discriminant for each pair")
	}
	inputs := len(pairs[0].Weights)
	weights, intercepts := linalg.NewDense(len(pairs), inputs), make([]float64, len(pairs))
	seen := make([]bool, len(pairs))
	for _, g := range pairs {
		i, j, sign := g.For, g.Against, 1.0
		if i > j {
			i, j, sign = j, i, -1
		}
		row := j*(j-1)/2 + i
		if i < 0 || i == j || j >= n || seen[row] || len(g.Weights) != inputs {
			return nil, fmt.Errorf(
				"the discriminant for classes %d and %d is repeated, out of range or of another length",
				g.For, g.Against)
		}
		seen[row] = true
		floats.ScaleTo(weights.Row(row), sign, g.Weights)
		intercepts[row] = sign * g.Intercept
	}
	d := pairwiseMethod.given(classes, inputs, OneVsRest)
	d.Weights.Hi, d.Intercept.Hi = weights, intercepts
	return pairwiseMethod.define(d)
}

// Boundaries returns a linear classifier's two-class discriminants, on its inputs
// as they are given. Under [OneVsRest] there is one for each class, with Against
// −1. It returns nil if the boundaries are not straight.
func (m *Model) Boundaries() []Discriminant {
	w, b, ok := m.core.Folded()
	if !ok || m.core.Features.Stages().Expands() {
		return nil
	}
	isPairwise := m.core.Kind == scoring.Pairwise
	var found []Discriminant
	for j := range m.core.Classes {
		if m.core.Rule == scoring.OneVsRest && !isPairwise {
			found = append(found, Discriminant{j, -1, slices.Clone(w.Row(j)), b[j]})
			continue
		}
		for i := range j {
			g := Discriminant{For: i, Against: j}
			if isPairwise {
				g.Weights, g.Intercept = slices.Clone(w.Row(len(found))), b[len(found)]
			} else {
				g.Weights, g.Intercept = floats.SubTo(make([]float64, w.Cols), w.Row(i), w.Row(j)), b[i]-b[j]
			}
			found = append(found, g)
		}
	}
	return found
}
