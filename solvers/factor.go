package solvers

import (
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// A choleskyFactor is an upper triangle U, which has low words if float64 was not enough.
type choleskyFactor struct{ u ddmat.Matrix }

// forward replaces B with U⁻ᵀB, in the factor's precision.
func (f choleskyFactor) forward(e linalg.Engine, b ddmat.Matrix) {
	if f.u.Precise() {
		ddmat.Forward(e, f.u, b)
	} else {
		e.SolveLeft(linalg.Triangular{Stored: f.u.Hi, Transposed: true}, b.Hi)
	}
}

// backward replaces B with U⁻¹B, in the factor's precision.
func (f choleskyFactor) backward(e linalg.Engine, b ddmat.Matrix) {
	if f.u.Precise() {
		ddmat.Backward(e, f.u, b)
	} else {
		e.SolveLeft(linalg.Triangular{Stored: f.u.Hi}, b.Hi)
	}
}

// precisionName returns what a [Summary] calls the arithmetic that was needed.
func precisionName(precise bool) string {
	if precise {
		return sums.DoubleDouble.String()
	}
	return sums.Float64.String()
}
