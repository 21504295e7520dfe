package gonumlapack_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/lapack/testlapack"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumlapack"
)

func TestGonumsSuite(t *testing.T) {
	if testing.Short() {
		t.Skip("too large for -short")
	}
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		impl := gonumlapack.Implementation{Engine: linalg.Engine{Backend: backend}}
		testlapack.DpotrfTest(t, impl)
		testlapack.DpotrsTest(t, impl)
		testlapack.DpoconTest(t, impl)
	})
}

func TestEqualsGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 70; n += 3 {
		a, b := make([]float64, n*n), make([]float64, 2*n)
		for i := range a {
			a[i], b[i%len(b)] = random.Float64(), random.Float64()
		}
		for i := range n {
			a[i*n+i] += float64(n)
		}
		for _, ul := range []blas.Uplo{blas.Upper, blas.Lower} {
			results := func(impl lapack.Float64) []float64 {
				factor, x := slices.Clone(a), slices.Clone(b)
				if !impl.Dpotrf(ul, n, factor, n) {
					return []float64{math.NaN()}
				}
				impl.Dpotrs(ul, n, 2, factor, n, x, 2)
				reciprocal := impl.Dpocon(ul, n, factor, n, 100, make([]float64, 3*n), make([]int, n))
				return append(append(factor, x...), reciprocal)
			}
			if !floats.EqualApprox(results(gonumlapack.Implementation{}), results(gonum.Implementation{}), 1e-12) {
				t.Errorf("n=%d, %c differs", n, ul)
			}
			if (gonumlapack.Implementation{}).Dpotrf(ul, n, make([]float64, n*n), n) {
				t.Errorf("n=%d, %c: factored zeros", n, ul)
			}
		}
	}
}

func Example() {
	lapack64.Use(gonumlapack.Implementation{})

	a := mat.NewSymDense(100, nil)
	for i := range 100 {
		a.SetSym(i, i, 4)
	}
	var cholesky mat.Cholesky
	fmt.Println(cholesky.Factorize(a), cholesky.RawU().At(0, 0))
	// Output: true 2
}
