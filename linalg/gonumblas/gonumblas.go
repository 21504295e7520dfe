package gonumblas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/internal/tiny"
)

// Implementation is gonum's BLAS with faster Dgemm, Dsyrk and Dtrsm. Each leaves
// to gonum what gonum would panic on.
type Implementation struct {
	gonum.Implementation
	Engine linalg.Engine
}

var _ blas.Float64 = Implementation{}

// From minWork multiply-adds, which allows for the cost of each row, the kernels
// are quicker than plain loops. Only tests change it.
var minWork = 2400

// Dgemm sets C = alpha·op(A)·op(B) + beta·C, where C is m × n.
func (impl Implementation) Dgemm(
	tA, tB blas.Transpose, m, n, k int,
	alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int,
) {
	if !fits(tA, m, k, a, lda) || !fits(tB, k, n, b, ldb) || !fits(blas.NoTrans, m, n, c, ldc) {
		// Either gonum panics, or there are no terms for alpha to scale.
		gonum.Implementation{}.Dgemm(tA, tB, m, n, k, 0, a, lda, b, ldb, beta, c, ldc)
		return
	}
	var p product
	p.engine = &impl.Engine
	p.M, p.N, p.K = m, n, k
	p.A.Set(a, lda, tA != blas.NoTrans)
	p.B.Set(b, ldb, tB == blas.NoTrans)
	p.onKernels = m*k*(n+8) >= minWork && min(m*k, n*k, m*n) >= 8
	p.update(c, ldc, alpha, beta)
}

// Dsyrk sets one triangle of the n × n matrix C to alpha·op(A)·op(A)ᵀ + beta·C.
func (impl Implementation) Dsyrk(
	ul blas.Uplo, tA blas.Transpose, n, k int,
	alpha float64, a []float64, lda int, beta float64, c []float64, ldc int,
) {
	if !isHalf(ul) || !fits(tA, n, k, a, lda) || !fits(blas.NoTrans, n, n, c, ldc) {
		// Either gonum panics, or there are no terms for alpha to scale.
		gonum.Implementation{}.Dsyrk(ul, tA, n, k, 0, a, lda, beta, c, ldc)
		return
	}
	var p product
	p.engine = &impl.Engine
	p.M, p.N, p.K = n, n, k
	p.A.Set(a, lda, tA != blas.NoTrans)
	p.B.Set(a, lda, tA != blas.NoTrans)
	p.Half, p.Lower = true, ul == blas.Lower
	p.onKernels = n*k*(n+8) >= minWork && (n >= 8 || tA != blas.NoTrans)
	p.update(c, ldc, alpha, beta)
}

// Dtrsm replaces the m × n matrix B with alpha·op(A)⁻¹·B or alpha·B·op(A)⁻¹,
// for a triangular A.
func (impl Implementation) Dtrsm(
	s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int,
	alpha float64, a []float64, lda int, b []float64, ldb int,
) {
	right := s == blas.Right
	order, count := m, n // of A, and of the right-hand sides
	if right {
		order, count = n, m
	}
	named := (s == blas.Left || right) && (d == blas.Unit || d == blas.NonUnit) && isHalf(ul)
	if !named || !fits(tA, order, order, a, lda) || !fits(blas.NoTrans, m, n, b, ldb) || alpha == 0 {
		// Either gonum panics, or there is nothing to solve.
		gonum.Implementation{}.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	var exponents []int
	if alpha != 1 {
		exponents = rightSides{dense(m, n, b, ldb), right}.scale(alpha)
	}
	if order >= 8 && order*order*(count+8) >= 3*minWork {
		t := linalg.Triangular{
			Stored: dense(order, order, a, lda), Half: ul == blas.Lower,
			Unit: d == blas.Unit, Transposed: tA != blas.NoTrans,
		}
		if right {
			impl.Engine.SolveRight(dense(m, n, b, ldb), t)
		} else {
			impl.Engine.SolveLeft(t, dense(m, n, b, ldb))
		}
	} else {
		flipped := (tA != blas.NoTrans) != right
		var t, x tiny.Matrix
		t.Set(a, lda, flipped)
		x.Set(b, ldb, right)
		tiny.Solve(&t, &x, order, count, (ul == blas.Lower) != flipped, d == blas.Unit)
	}
	if exponents != nil {
		rightSides{dense(m, n, b, ldb), right}.shift(exponents)
	}
}

func isHalf(ul blas.Uplo) bool { return ul == blas.Upper || ul == blas.Lower }

// fits reports whether data holds a matrix that t makes rows × cols, and not empty.
func fits(t blas.Transpose, rows, cols int, data []float64, stride int) bool {
	if t == blas.Trans || t == blas.ConjTrans {
		rows, cols = cols, rows
	} else if t != blas.NoTrans {
		return false
	}
	return tiny.Fits(rows, cols, data, stride)
}

func dense(rows, cols int, data []float64, stride int) linalg.Dense {
	return linalg.Dense{Rows: rows, Cols: cols, Data: data, Stride: stride}
}
