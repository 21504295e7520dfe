package gonumlapack_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumblas"
	"github.com/mnistridge/mnistridge/linalg/gonumlapack"
)

// Even and odd columns share no row, so their products are sums of zeros. A paired tile would leave rounding errors.
func TestAdaptersKeepExactZeros(t *testing.T) {
	const n, rows = 300, 400
	random, x := rand.New(rand.NewPCG(1, 2)), make([]float64, rows*n)
	for i := range x {
		if i/n%2 == i%2 {
			x[i] = random.NormFloat64()
		}
	}
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		e, a := linalg.Engine{Backend: backend}, make([]float64, n*n)
		check := func(routine string) {
			for i, element := range a {
				if i/n%2 != i%2 && element != 0 {
					t.Fatalf("%s leaves %g at (%d, %d)", routine, element, i/n, i%n)
				}
			}
		}
		gonumblas.Implementation{Engine: e}.Dsyrk(blas.Upper, blas.Trans, n, rows, 1, x, n, 0, a, n)
		check("Dsyrk")
		if !(gonumlapack.Implementation{Engine: e}).Dpotrf(blas.Upper, n, a, n) {
			t.Fatal("the matrix is not positive definite")
		}
		check("Dpotrf")
	})
}
