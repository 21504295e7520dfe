package gonumblas

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/internal/tiny"
)

// A product is ABᵀ, and the way to compute it. If only half is wanted, B is A.
type product struct {
	tiny.Product
	engine    *linalg.Engine
	onKernels bool
}

// isRowMajor reports whether an operand of so many columns lies in memory by rows. If not, its transpose does.
func isRowMajor(x *tiny.Matrix, cols int) bool { return x.Across == 1 && x.Down >= cols }

// stored returns an operand of the given size as it lies in memory.
func stored(x *tiny.Matrix, rows, cols int) linalg.Dense {
	if isRowMajor(x, cols) {
		return dense(rows, cols, x.Data, x.Down)
	}
	return dense(cols, rows, x.Data, x.Across)
}

func view(x *tiny.Matrix, rows, cols int) linalg.View {
	if isRowMajor(x, cols) {
		return linalg.StridedView(x.Data, rows, cols, x.Down)
	}
	return linalg.StridedView(x.Data, cols, rows, x.Across).T()
}

// transposedView is the transpose of [view]. It spares a small product the copies that View.T would make.
func transposedView(x *tiny.Matrix, rows, cols int) linalg.View {
	return view(&tiny.Matrix{Data: x.Data, Down: x.Across, Across: x.Down}, cols, rows)
}

// times returns a copy of an operand, multiplied by factor.
func times(factor float64, x *tiny.Matrix, rows, cols int) tiny.Matrix {
	scaled := view(x, rows, cols).Clone()
	floats.Scale(factor, scaled.Data)
	return tiny.Of(scaled.Data, scaled.Stride, false)
}

const (
	// Up to modestAlpha, alpha lifts a sum too little to show what underflow took from it.
	modestAlpha = 1 << 10
	// From smallestWhole up, underflow in a sum's terms is below the sum's own rounding.
	smallestWhole = 0x1p-960
)

// update sets C = alpha·ABᵀ + beta·C. The loops and the kernels apply alpha last,
// which is right unless ABᵀ leaves float64's range and alpha would bring it back.
func (p *product) update(c []float64, ldc int, alpha, beta float64) {
	size := math.Abs(alpha)
	keepsRange := size == 0 || size == 1
	if keepsRange || (size <= modestAlpha && p.provesNoOverflow()) {
		p.compute(c, ldc, alpha, beta)
	} else {
		p.updateCarefully(c, ldc, alpha, beta)
	}
}

func (p *product) compute(c []float64, ldc int, alpha, beta float64) {
	switch {
	case !p.onKernels && alpha != 0:
		p.MulAdd(c, ldc, alpha, beta)
	case p.Half:
		x := transposedView(&p.A, p.M, p.K)
		workers.Plain(*p.engine).GramAdd(dense(p.M, p.N, c, ldc), linalg.Half(p.Lower), alpha, x, beta)
	default:
		p.engine.MulAdd(dense(p.M, p.N, c, ldc), alpha, view(&p.A, p.M, p.K), transposedView(&p.B, p.N, p.K), beta)
	}
}

// provesNoOverflow reports whether the bound ‖A‖·‖B‖ on every sum is in range. It gives up if the product is so
// much smaller than its operands that checking the sums themselves is quicker.
func (p *product) provesNoOverflow() bool {
	const entriesPerSum = 6 // how many entries can be read in the time that checking one sum takes
	if (p.M+p.N)*p.K > max(entriesPerSum*p.M*p.N, 256) {
		return false
	}
	a, b := stored(&p.A, p.M, p.K), stored(&p.B, p.N, p.K)
	return hasModestNorm(&a) && (p.Half || hasModestNorm(&b))
}

// hasModestNorm reports whether the Frobenius norm is at most 2⁵⁰⁰.
func hasModestNorm(x *linalg.Dense) bool {
	rows, cols := x.Rows, x.Cols
	if x.Stride == cols {
		rows, cols = 1, rows*cols
	}
	squares := 0.0
	for i := range rows {
		row := x.Data[i*x.Stride:][:cols]
		squares += floats.Dot(row, row)
	}
	return squares <= 0x1p1000
}

// updateCarefully forms ABᵀ apart from C. A sum that has left the range is taken from a second product instead:
//
//	alpha·ABᵀ = rest·(sA)(sB)ᵀ
//
// where s is a power of two, and 1 ≤ |rest| < 4.
func (p *product) updateCarefully(c []float64, ldc int, alpha, beta float64) {
	plain := memory.Borrow(p.M * p.N)
	defer plain.Release()
	p.compute(plain.Data, p.N, 1, 0)

	least, most := 0.0, math.MaxFloat64
	if math.Abs(alpha) > 1 {
		least, most = smallestWhole, math.Inf(1)
	}
	var rescaled []float64
	var rest float64
	for i := range p.M {
		from, to := p.Span(i)
		row := c[i*ldc:][from:to]
		for j, sum := range plain.Data[i*p.N:][from:to] {
			term := alpha * sum
			if size := math.Abs(sum); !(size >= least && size <= most) {
				if rescaled == nil {
					rescaled, rest = p.rescaled(alpha)
				}
				// Scaling an entry can take it out of range too, and then the first sum stands.
				if second := rescaled[i*p.N+from+j]; finite.Is(second) || math.IsNaN(sum) {
					term = rest * second
				}
			}
			if beta != 0 {
				term += beta * row[j]
			}
			row[j] = term
		}
	}
}

// rescaled returns the second product of [product.updateCarefully], and its factor.
func (p *product) rescaled(alpha float64) (sums []float64, rest float64) {
	_, exponent := math.Frexp(alpha)
	half := (exponent - 1) >> 1
	s := math.Ldexp(1, half)

	second := *p
	second.A = times(s, &p.A, p.M, p.K)
	second.B = second.A
	if !p.Half {
		second.B = times(s, &p.B, p.N, p.K)
	}
	sums = make([]float64, p.M*p.N)
	second.compute(sums, p.N, 1, 0)
	return sums, math.Ldexp(alpha, -2*half)
}
