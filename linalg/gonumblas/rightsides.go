package gonumblas

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/internal/tiny"
)

// rightSides are the right-hand sides of a triangular system: B's columns, or its rows.
type rightSides struct {
	b      linalg.Dense
	inRows bool
}

// matrix returns a matrix with a row for each side, and its size.
func (r *rightSides) matrix() (sides tiny.Matrix, count, length int) {
	if r.inRows {
		return tiny.Of(r.b.Data, r.b.Stride, false), r.b.Rows, r.b.Cols
	}
	return tiny.Of(r.b.Data, r.b.Stride, true), r.b.Cols, r.b.Rows
}

// scale multiplies the sides by alpha. Where that would overflow or underflow, it holds back a power of two for
// [rightSides.shift] to apply after the solve. It returns each side's exponent, or nil if all are zero.
func (r rightSides) scale(alpha float64) (exponents []int) {
	sides, count, length := r.matrix()
	cannotOverflow := math.Abs(alpha) <= 1 || math.Abs(alpha) <= 0x1p500 && hasModestNorm(&r.b)
	for j := range count {
		side, largest := sides.Row(j), 0.0
		for i := 0; i < length && (!cannotOverflow || math.Abs(alpha)*largest < smallestWhole); i++ {
			if x := math.Abs(side[i*sides.Across]); finite.Is(x) && x > largest {
				largest = x
			}
		}
		if excess := excessExponent(alpha, largest); excess != 0 {
			if exponents == nil {
				exponents = make([]int, count)
			}
			exponents[j] = excess
		}
	}

	if exponents == nil {
		for i := range r.b.Rows {
			floats.Scale(alpha, r.b.Row(i))
		}
		return nil
	}
	for j, exponent := range exponents {
		side, factor := sides.Row(j), math.Ldexp(alpha, -exponent)
		for i := range length {
			side[i*sides.Across] *= factor
		}
	}
	return exponents
}

// excessExponent returns by how many powers of two alpha·x is above the range in which numbers keep all their
// digits, or, as a negative number, below it.
func excessExponent(alpha, x float64) int {
	size := math.Abs(alpha * x)
	inRange := size >= smallestWhole && size <= math.MaxFloat64
	if inRange || x == 0 || finite.Not(alpha) {
		return 0
	}
	exponent := math.Ilogb(alpha) + math.Ilogb(x)
	return exponent - min(max(exponent, -960), 1000)
}

// shift multiplies each side by two to the power of its exponent.
func (r rightSides) shift(exponents []int) {
	sides, _, length := r.matrix()
	for j, exponent := range exponents {
		side := sides.Row(j)
		for i := range length {
			side[i*sides.Across] = math.Ldexp(side[i*sides.Across], exponent)
		}
	}
}
