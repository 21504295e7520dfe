// Package gonumblas runs gonum's matrix products and triangular solves on the
// kernels of package linalg. One line, before any other use of gonum, is enough:
//
//	blas64.Use(gonumblas.Implementation{})
package gonumblas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/mnistridge/mnistridge/linalg"
)

// Implementation is gonum's BLAS with faster Dgemm, Dsyrk and Dtrsm. Each leaves
// to gonum what is too small to pack, and what gonum would panic on.
type Implementation struct {
	gonum.Implementation
	Engine linalg.Engine
}

var _ blas.Float64 = Implementation{}

// minWork is about how many multiply-adds gonum does in the time that setting up
// a product takes. Only tests change it.
var minWork = 320

// Dgemm sets C = alpha·op(A)·op(B) + beta·C, where C is m × n.
func (impl Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m*k*(n+8) < minWork || !fits(tA, m, k, a, lda) || !fits(tB, k, n, b, ldb) || !fits(blas.NoTrans, m, n, c, ldc) {
		gonum.Implementation{}.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	impl.Engine.MulAdd(dense(m, n, c, ldc), alpha, view(tA, m, k, a, lda), view(tB, k, n, b, ldb), beta)
}

// Dsyrk sets one triangle of the n × n matrix C to alpha·op(A)·op(A)ᵀ + beta·C.
func (impl Implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if n*k*(n+8) < 2*minWork || !isHalf(ul) || !fits(tA, n, k, a, lda) || !fits(blas.NoTrans, n, n, c, ldc) {
		gonum.Implementation{}.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	impl.Engine.GramAdd(dense(n, n, c, ldc), ul == blas.Lower, alpha, view(tA, n, k, a, lda).T(), beta)
}

// Dtrsm replaces the m × n matrix B with alpha·op(A)⁻¹·B or alpha·B·op(A)⁻¹,
// for a triangular A.
func (impl Implementation) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	order := m
	if s == blas.Right {
		order = n
	}
	if m*n*order < 2*minWork || alpha == 0 || s != blas.Left && s != blas.Right || d != blas.Unit && d != blas.NonUnit ||
		!isHalf(ul) || !fits(tA, order, order, a, lda) || !fits(blas.NoTrans, m, n, b, ldb) {
		gonum.Implementation{}.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	if alpha != 1 {
		for i := range m {
			impl.Dscal(n, alpha, b[i*ldb:], 1)
		}
	}
	t := linalg.Triangular{
		Stored: dense(order, order, a, lda), Half: ul == blas.Lower,
		Unit: d == blas.Unit, Transposed: tA != blas.NoTrans,
	}
	if s == blas.Left {
		impl.Engine.SolveLeft(t, dense(m, n, b, ldb))
	} else {
		impl.Engine.SolveRight(dense(m, n, b, ldb), t)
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
	return rows > 0 && cols > 0 && stride >= cols && len(data) >= (rows-1)*stride+cols
}

func dense(rows, cols int, data []float64, stride int) linalg.Dense {
	return linalg.Dense{Rows: rows, Cols: cols, Data: data, Stride: stride}
}

func view(t blas.Transpose, rows, cols int, data []float64, stride int) linalg.View {
	if t == blas.NoTrans {
		return linalg.StridedView(data, rows, cols, stride)
	}
	return linalg.StridedView(data, cols, rows, stride).T()
}
