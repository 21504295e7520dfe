package gonumlapack

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumblas"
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
	valid := isSquare(ul, n, a, lda)
	switch {
	case valid && (n <= 12 || hasExtremeDiagonal(n, a, lda)):
		lower := tiny.Of(a, lda, ul == blas.Upper)
		return tiny.Cholesky(&lower, n)
	case !valid || n < 28:
		return gonum.Implementation{}.Dpotrf(ul, n, a, lda)
	}
	u := factor(ul, n, a, lda)
	_, err := workers.Plain(impl.Engine).Cholesky(u.Stored, u.Half)
	return err == nil
}

// hasExtremeDiagonal reports whether a positive diagonal spans nearly all of float64's range, or holds +Inf. The
// kernels divide a row by its pivot before they take the root, and such a ratio could then overflow.
func hasExtremeDiagonal(n int, a []float64, lda int) bool {
	var hasTiny, hasHuge bool
	for i := range n {
		switch x := a[i*lda+i]; {
		case x > math.MaxFloat64:
			return true
		case x > 0x1p+800:
			hasHuge = true
		case x > 0 && x < 0x1p-800:
			hasTiny = true
		}
	}
	return hasTiny && hasHuge
}

// Dpotrs replaces the n × nrhs matrix B with A⁻¹B, given A's factor from Dpotrf.
func (impl Implementation) Dpotrs(ul blas.Uplo, n, nrhs int, a []float64, lda int, b []float64, ldb int) {
	if !isSquare(ul, n, a, lda) || !tiny.Fits(n, nrhs, b, ldb) {
		gonum.Implementation{}.Dpotrs(ul, n, nrhs, a, lda, b, ldb)
		return
	}
	// A is UᵀU or LLᵀ.
	first, second := blas.Trans, blas.NoTrans
	if ul == blas.Lower {
		first, second = second, first
	}
	solver := gonumblas.Implementation{Engine: impl.Engine}
	solver.Dtrsm(blas.Left, ul, first, blas.NonUnit, n, nrhs, 1, a, lda, b, ldb)
	solver.Dtrsm(blas.Left, ul, second, blas.NonUnit, n, nrhs, 1, a, lda, b, ldb)
}

// Dpocon estimates the reciprocal of A's condition number, given its factor from
// Dpotrf and its 1-norm. The Factorize method of mat.Cholesky calls it each time.
func (impl Implementation) Dpocon(
	ul blas.Uplo, n int, a []float64, lda int, anorm float64, work []float64, iwork []int,
) float64 {
	valid := isSquare(ul, n, a, lda) && anorm > 0 && len(work) >= 3*n && len(iwork) >= n
	if valid && n >= 48 {
		// Gonum has its own answers where ‖A⁻¹‖ is near overflow, or is not a number.
		condition := impl.Engine.Condition(factor(ul, n, a, lda), anorm, nil)
		if inverseNorm := condition / anorm; inverseNorm < 0x1p960 {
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
