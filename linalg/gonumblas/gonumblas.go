package gonumblas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/internal/tiny"
)

// Implementation is gonum's BLAS with faster Dgemm, Dsyrk and Dtrsm. Each leaves
// to gonum what gonum would panic on, and the few sizes at which it is as quick.
type Implementation struct {
	gonum.Implementation
	Engine linalg.Engine
}

var _ blas.Float64 = Implementation{}

// Up to tinyWork multiply-adds, plain loops are quickest. From minWork, which
// allows for the cost of each row, the kernels are. Only tests change them.
var tinyWork, minWork = 130, 2400

// Dgemm sets C = alpha·op(A)·op(B) + beta·C, where C is m × n.
func (impl Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	switch valid := fits(tA, m, k, a, lda) && fits(tB, k, n, b, ldb) && fits(blas.NoTrans, m, n, c, ldc); {
	case valid && m*n*(k+1) <= tinyWork && alpha != 0:
		left, right := tiny.Of(a, lda, tA != blas.NoTrans), tiny.Of(b, ldb, tB == blas.NoTrans)
		for i := range m {
			tiny.MulAdd(c[i*ldc:], 0, n, alpha, left.Row(i), left.Across, &right, k, beta)
		}
	case valid && m*k*(n+8) >= minWork && min(m*k, n*k, m*n) >= 8:
		impl.Engine.MulAdd(dense(m, n, c, ldc), alpha, view(tA, m, k, a, lda), view(tB, k, n, b, ldb), beta)
	default:
		gonum.Implementation{}.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dsyrk sets one triangle of the n × n matrix C to alpha·op(A)·op(A)ᵀ + beta·C.
func (impl Implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	switch valid := isHalf(ul) && fits(tA, n, k, a, lda) && fits(blas.NoTrans, n, n, c, ldc); {
	case valid && n*n*(k+1) <= 2*tinyWork && alpha != 0:
		rows := tiny.Of(a, lda, tA != blas.NoTrans)
		for i := range n {
			from, to := i, n
			if ul == blas.Lower {
				from, to = 0, i+1
			}
			tiny.MulAdd(c[i*ldc:], from, to, alpha, rows.Row(i), rows.Across, &rows, k, beta)
		}
	case valid && n*k*(n+8) >= minWork && (n >= 8 || tA != blas.NoTrans):
		impl.Engine.GramAdd(dense(n, n, c, ldc), ul == blas.Lower, alpha, view(tA, n, k, a, lda).T(), beta)
	default:
		gonum.Implementation{}.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Dtrsm replaces the m × n matrix B with alpha·op(A)⁻¹·B or alpha·B·op(A)⁻¹,
// for a triangular A.
func (impl Implementation) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	order, count, right := m, n, s == blas.Right
	if right {
		order, count = n, m
	}
	isTiny := count <= 2 && 5*order*count <= tinyWork
	if !isTiny && (order*order*(count+8) < 3*minWork || order < 8) || alpha == 0 || s != blas.Left && !right || d != blas.Unit && d != blas.NonUnit ||
		!isHalf(ul) || !fits(tA, order, order, a, lda) || !fits(blas.NoTrans, m, n, b, ldb) {
		gonum.Implementation{}.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	for i := 0; alpha != 1 && i < m; i++ {
		floats.Scale(alpha, b[i*ldb:][:n])
	}
	if flipped := (tA != blas.NoTrans) != right; isTiny {
		t, x := tiny.Of(a, lda, flipped), tiny.Of(b, ldb, right)
		tiny.Solve(&t, &x, order, count, (ul == blas.Lower) != flipped, d == blas.Unit)
		return
	}
	t := linalg.Triangular{
		Stored: dense(order, order, a, lda), Half: ul == blas.Lower,
		Unit: d == blas.Unit, Transposed: tA != blas.NoTrans,
	}
	if right {
		impl.Engine.SolveRight(dense(m, n, b, ldb), t)
	} else {
		impl.Engine.SolveLeft(t, dense(m, n, b, ldb))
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

func view(t blas.Transpose, rows, cols int, data []float64, stride int) linalg.View {
	if t == blas.NoTrans {
		return linalg.StridedView(data, rows, cols, stride)
	}
	return linalg.StridedView(data, cols, rows, stride).T()
}
