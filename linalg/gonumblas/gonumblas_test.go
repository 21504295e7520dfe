package gonumblas_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumblas"
)

func TestGonumsSuite(t *testing.T) {
	suite := func(t *testing.T, backend *kernels.Backend) {
		impl := gonumblas.Implementation{Engine: linalg.Engine{Backend: backend}}
		testblas.TestDgemm(t, impl)
		testblas.DsyrkTest(t, impl)
		testblas.DtrsmTest(t, impl)
	}
	suite(t, nil)
	defer gonumblas.OnKernels()()
	kerneltest.EachBackend(t, suite)
}

// gonum's own cases are all tiny, so every form is also compared with it here.
func TestEveryFormEqualsGonums(t *testing.T) {
	const stride = 45
	random := rand.New(rand.NewPCG(1, 2))
	matrix := func() []float64 {
		data := make([]float64, stride*stride)
		for i := range data {
			data[i] = random.NormFloat64() / 8
		}
		for i := range stride {
			data[i*stride+i] += 2
		}
		return data
	}
	for round := range 800 {
		limit := []int{5, stride}[round%2]
		m, n, k := 1+random.IntN(limit), 1+random.IntN(limit), 1+random.IntN(limit)
		transposes, factors := []blas.Transpose{blas.NoTrans, blas.Trans, blas.ConjTrans}, []float64{0, 1, -0.7}
		tA, tB := transposes[random.IntN(3)], transposes[random.IntN(3)]
		alpha, beta := factors[random.IntN(3)], factors[random.IntN(3)]
		ul := []blas.Uplo{blas.Upper, blas.Lower}[random.IntN(2)]
		side := []blas.Side{blas.Left, blas.Right}[random.IntN(2)]
		diag := []blas.Diag{blas.Unit, blas.NonUnit}[random.IntN(2)]
		a, b, c := matrix(), matrix(), matrix()
		results := func(impl blas.Float64) []float64 {
			gemm, syrk, trsm := slices.Clone(c), slices.Clone(c), slices.Clone(c)
			impl.Dgemm(tA, tB, m, n, k, alpha, a, stride, b, stride, beta, gemm, stride)
			impl.Dsyrk(ul, tA, n, k, alpha, a, stride, beta, syrk, stride)
			impl.Dtrsm(side, ul, tA, diag, m, n, alpha, a, stride, trsm, stride)
			return slices.Concat(gemm, syrk, trsm)
		}
		if !floats.EqualApprox(results(gonumblas.Implementation{}), results(gonum.Implementation{}), 1e-12) {
			t.Fatalf("%d×%d×%d %c%c%c%c%c, alpha %v, beta %v differs", m, n, k, tA, tB, ul, side, diag, alpha, beta)
		}
	}
}

func TestMisusePanicsAsInGonum(t *testing.T) {
	message := func(impl blas.Float64) (message any) {
		defer func() { message = recover() }()
		data := make([]float64, 400)
		impl.Dgemm(blas.NoTrans, blas.NoTrans, 20, 20, 20, 1, data, 20, data[1:], 20, 0, data, 20)
		return nil
	}
	if got, want := message(gonumblas.Implementation{}), message(gonum.Implementation{}); got != want || got == nil {
		t.Errorf("got panic %v, want %v", got, want)
	}
}

func Example() {
	blas64.Use(gonumblas.Implementation{})

	a := mat.NewDense(100, 100, slices.Repeat([]float64{0.5}, 100*100))
	var square mat.Dense
	square.Mul(a, a)
	fmt.Println(square.At(0, 0))
	// Output: 25
}
