package ladder

import (
	"math"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
)

// maxRefinements is enough steps for six digits at maxRefinableGrowth, with some to spare.
const maxRefinements = 6

// refine is iterative refinement: W += (UᵀU)⁻¹(B − A·W), where U is the rounded system's float64 factor and
// the residual is in double-double. A step costs O(n²). It returns nil if the steps do not converge.
func (l *Ladder) refine(rounded *System, u linalg.Triangular, growth float64) ([]*Failure, error) {
	s, err := l.Build(true)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	n, outputs := s.B.Hi.Rows, s.B.Hi.Cols
	s.scale = rounded.scale
	if growth*s.cancellation(n) > maxDoubleGrowth {
		return nil, nil // the residuals would be no better than the sums
	}
	s.A.Symmetrize()
	w := ddmat.New(n, outputs, true)
	step := ddmat.New(n, outputs, true)
	for round := range maxRefinements {
		step.CopyFrom(s.B, false)
		if round > 0 { // W starts at zero
			ddmat.MulAdd(l.Engine, ddmat.Product{C: step, A: s.A, B: w, Sign: -1, Transposed: true})
		}
		l.Engine.SolveCholesky(u, step.Hi)
		change, size := s.addStep(w.Hi, step.Hi)
		if change <= rounded.tolerance()*size {
			solved := Solution{W: ddmat.Matrix{Hi: w.Hi}, Explained: Dot(s.B, w), Rung: RefinedFloat64}
			return []*Failure{s.offer(solved)}, nil
		}
	}
	return nil, nil
}

// tolerance returns the error that a solution may have, as a share of its largest element.
func (s *System) tolerance() float64 { return Tolerance / max(s.Dwarfed, 1) }

// addStep adds a step to w. It returns the largest magnitudes in the step and in the new w, as the scaled system
// has them.
func (s *System) addStep(w, step linalg.Dense) (change, size float64) {
	for i, scale := range s.scale {
		row := w.Row(i)
		for k, x := range step.Row(i) {
			row[k] += x
			change = max(change, math.Abs(x)/scale)
			size = max(size, math.Abs(row[k])/scale)
		}
	}
	return change, size
}
