package ladder

import (
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Factor is an upper triangle U, which has low words if float64 was not enough.
type Factor struct{ U ddmat.Matrix }

// NewFactor replaces the upper half of A with its factor, in A's own precision.
func NewFactor(e linalg.Engine, a ddmat.Matrix) (Factor, error) {
	if a.Precise() {
		return Factor{U: a}, ddmat.Cholesky(e, a)
	}
	_, err := e.Cholesky(a.Hi, linalg.Upper)
	return Factor{U: a}, err
}

// Forward replaces B with U⁻ᵀB, in the factor's precision.
func (f Factor) Forward(e linalg.Engine, b ddmat.Matrix) {
	if f.U.Precise() {
		ddmat.Forward(e, f.U, b)
	} else {
		e.SolveLeft(linalg.Triangular{Stored: f.U.Hi, Transposed: true}, b.Hi)
	}
}

// Backward replaces B with U⁻¹B, in the factor's precision.
func (f Factor) Backward(e linalg.Engine, b ddmat.Matrix) {
	if f.U.Precise() {
		ddmat.Backward(e, f.U, b)
	} else {
		e.SolveLeft(linalg.Triangular{Stored: f.U.Hi}, b.Hi)
	}
}
