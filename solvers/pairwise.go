package solvers

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
)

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
	p, seen := given(PairwiseName, classes, len(pairs[0].Weights)), make([]bool, len(pairs))
	p.Rule, p.Weights, p.Intercept = OneVsRest, linalg.NewDense(len(pairs), p.Features.Inputs), make([]float64, len(pairs))
	for _, g := range pairs {
		i, j, sign := g.For, g.Against, 1.0
		if i > j {
			i, j, sign = j, i, -1
		}
		row := j*(j-1)/2 + i
		if i < 0 || i == j || j >= n || seen[row] || len(g.Weights) != p.Weights.Cols {
			return nil, fmt.Errorf("the discriminant for classes %d and %d is repeated, out of range or of another length", g.For, g.Against)
		}
		floats.ScaleTo(p.Weights.Row(row), sign, g.Weights)
		p.Intercept[row], seen[row] = sign*g.Intercept, true
	}
	return NewModel(p)
}

// worstPairs sets each class's score to its least discriminant. The pairs are in
// the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
func worstPairs(scores, pairs linalg.Dense) {
	for r := range scores.Rows {
		worst, g := scores.Row(r), pairs.Row(r)
		for j := range worst {
			worst[j] = math.Inf(1)
			for i := range j {
				worst[i], worst[j] = min(worst[i], g[i]), min(worst[j], -g[i])
			}
			g = g[j:]
		}
	}
}

// Boundaries returns a linear classifier's two-class discriminants, on its inputs
// as they are given. Under [OneVsRest] there is one for each class, with Against
// −1. It returns nil if the boundaries are not straight.
func (m *Model) Boundaries() []Discriminant {
	if m.linear == nil || m.p.Features.Expands() {
		return nil
	}
	w, b := m.linear.weights.Hi, m.linear.intercept.Hi
	var found []Discriminant
	for j := range m.p.Classes {
		if m.p.Rule == OneVsRest && m.p.Method != PairwiseName {
			found = append(found, Discriminant{j, -1, slices.Clone(w.Row(j)), b[j]})
			continue
		}
		for i := range j {
			if row := len(found); m.p.Method == PairwiseName {
				found = append(found, Discriminant{i, j, slices.Clone(w.Row(row)), b[row]})
			} else {
				found = append(found, Discriminant{i, j, floats.SubTo(make([]float64, w.Cols), w.Row(i), w.Row(j)), b[i] - b[j]})
			}
		}
	}
	return found
}
