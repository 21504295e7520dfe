package gonumlapack

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/internal/tiny"
)

// Implementation is gonum's LAPACK with faster Dpotrf, Dpotrs and Dpocon. Each
// leaves to gonum what gonum would panic on, and the few sizes at which it is as quick.
type Implementation struct {
	gonum.Implementation
	Engine linalg.Engine
}

var _ lapack.Float64 = Implementation{}

// Dpotrf replaces one triangle of the symmetric n × n matrix A with its Cholesky
// factor, and reports whether A is positive definite.
func (impl Implementation) Dpotrf(ul blas.Uplo, n int, a []float64, lda int) (ok bool) {
	switch valid := isSquare(ul, n, a, lda); {
	case valid && n <= 12:
		lower := tiny.Of(a, lda, ul == blas.Upper)
		return tiny.Cholesky(&lower, n)
	case !valid || n < 28:
		return gonum.Implementation{}.Dpotrf(ul, n, a, lda)
	}
	u := factor(ul, n, a, lda)
	_, err := impl.Engine.Cholesky(u.Stored, u.Half)
	return err == nil
}

// Dpotrs replaces the n × nrhs matrix B with A⁻¹B, given A's factor from Dpotrf.
func (impl Implementation) Dpotrs(ul blas.Uplo, n, nrhs int, a []float64, lda int, b []float64, ldb int) {
	switch valid := isSquare(ul, n, a, lda) && tiny.Fits(n, nrhs, b, ldb); {
	case valid && nrhs <= 2 && n*nrhs <= 24:
		lower, upper, x := tiny.Of(a, lda, ul == blas.Upper), tiny.Of(a, lda, ul == blas.Lower), tiny.Of(b, ldb, false)
		tiny.Solve(&lower, &x, n, nrhs, true, false)
		tiny.Solve(&upper, &x, n, nrhs, false, false)
	case valid && n*n*(nrhs+8) >= 7200 && n >= 8:
		impl.Engine.SolveCholesky(factor(ul, n, a, lda), linalg.Dense{Rows: n, Cols: nrhs, Data: b, Stride: ldb})
	default:
		gonum.Implementation{}.Dpotrs(ul, n, nrhs, a, lda, b, ldb)
	}
}

// Dpocon estimates the reciprocal of A's condition number, given its factor from
// Dpotrf and its 1-norm. The Factorize method of mat.Cholesky calls it each time.
func (impl Implementation) Dpocon(ul blas.Uplo, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if n >= 48 && isSquare(ul, n, a, lda) && anorm > 0 && len(work) >= 3*n && len(iwork) >= n {
		if condition := impl.Engine.Condition(factor(ul, n, a, lda), anorm, nil); !math.IsInf(condition, 0) {
			return 1 / condition
		}
	}
	return gonum.Implementation{}.Dpocon(ul, n, a, lda, anorm, work, iwork)
}

func isSquare(ul blas.Uplo, n int, a []float64, lda int) bool {
	return (ul == blas.Upper || ul == blas.Lower) && tiny.Fits(n, n, a, lda)
}

func factor(ul blas.Uplo, n int, a []float64, lda int) linalg.Triangular {
	return linalg.Triangular{
		Stored: linalg.Dense{Rows: n, Cols: n, Data: a, Stride: lda},
		Half:   ul == blas.Lower, Transposed: ul == blas.Lower,
	}
}
