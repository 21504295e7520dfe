package gonumlapack_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumlapack"
)

// A problem is one size and half, on one back end.
type problem struct {
	gonumlapack.Implementation
	ul     blas.Uplo
	n      int
	random *rand.Rand
}

func (p problem) String() string { return fmt.Sprintf("order %d, %c", p.n, p.ul) }

// index returns the place of U's element (i, j).
func (p problem) index(i, j int) int {
	if p.ul == blas.Lower {
		i, j = j, i
	}
	return i*p.n + j
}

// factored returns A = UᵀU and U, in which column j is scaled by two to the power exponent(j). Both are exact, and
// their other halves are NaN.
func (p problem) factored(exponent func(j int) int) (a, u []float64) {
	a, u = slices.Repeat([]float64{math.NaN()}, p.n*p.n), slices.Repeat([]float64{math.NaN()}, p.n*p.n)
	for j := range p.n {
		for i := range j {
			u[p.index(i, j)] = math.Ldexp(float64(p.random.IntN(3)-1), exponent(j))
		}
		u[p.index(j, j)] = math.Ldexp(16, exponent(j))
		for i := range j + 1 {
			sum := 0.0
			for k := range i + 1 {
				sum += u[p.index(k, i)] * u[p.index(k, j)]
			}
			a[p.index(i, j)] = sum
		}
	}
	return a, u
}

func unscaled(int) int { return 0 }

func eachProblem(t *testing.T, try func(*testing.T, problem)) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		impl := gonumlapack.Implementation{Engine: linalg.Engine{Backend: backend}}
		random := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{1, 2, 3, 7, 8, 12, 13, 20, 27, 28, 29, 33, 47, 48, 49, 70} {
			for _, ul := range []blas.Uplo{blas.Upper, blas.Lower} {
				try(t, problem{impl, ul, n, random})
			}
		}
	})
}

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

func TestFactorsOfTinyAndHugeNumbers(t *testing.T) {
	eachProblem(t, func(t *testing.T, p problem) {
		for name, exponent := range map[string]func(int) int{
			"subnormal": func(int) int { return -530 },
			"huge":      func(int) int { return 505 },
			"both":      func(j int) int { return -530 + j%2*1035 },
		} {
			a, want := p.factored(exponent)
			if !p.Dpotrf(p.ul, p.n, a, p.n) || !slices.EqualFunc(a, want, same) {
				t.Errorf("%v: %s entries give the wrong factor", p, name)
			}
		}
	})
}

func TestFactorsOfNaNAndInfinities(t *testing.T) {
	eachProblem(t, func(t *testing.T, p problem) {
		for round := range 24 {
			a, _ := p.factored(unscaled)
			j := p.random.IntN(p.n)
			i := min(p.random.IntN(2*j+1), j)
			bad := []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[round%3]
			if round%2 == 1 {
				a[p.index(i, i)] = math.Inf(1) // dividing by it must not hide the rest of its row
			}
			a[p.index(i, j)] = bad
			if got, want := p.Dpotrf(p.ul, p.n, a, p.n), i == j && bad > 0; got != want {
				t.Errorf("%v: %v at (%d, %d) gives %v", p, bad, i, j, got)
			}
		}
	})
}

func TestSolvesWithSubnormalsAndInfinities(t *testing.T) {
	eachProblem(t, func(t *testing.T, p problem) {
		for _, cols := range []int{1, 2, 3, 30} {
			// U is the identity but for one subnormal pivot, whose unknown is 2⁻¹⁰⁷⁰/2⁻²⁰⁶⁰.
			u, b, last := make([]float64, p.n*p.n), make([]float64, p.n*cols), p.n-1
			for i := range p.n {
				u[p.index(i, i)] = 1
			}
			u[p.index(last, last)], b[last*cols] = 0x1p-1030, 0x1p-1070
			want := make([]float64, len(b))
			want[last*cols] = 0x1p990
			p.Dpotrs(p.ul, p.n, cols, u, p.n, b, cols)
			if !slices.Equal(b, want) {
				t.Errorf("%v, %d columns: a subnormal pivot gives %v", p, cols, b[last*cols:])
			}

			// U's zeros times an infinity spoil its column, and no other.
			clear(b)
			clear(want)
			b[last*cols], want[last*cols] = math.Inf(1), math.Inf(1)
			for i := range last {
				want[i*cols] = math.NaN()
			}
			p.Dpotrs(p.ul, p.n, cols, u, p.n, b, cols)
			if !slices.EqualFunc(b, want, same) {
				t.Errorf("%v, %d columns: an infinity gives %v", p, cols, b)
			}
		}
	})
}

func TestConditionOfExtremesIsGonums(t *testing.T) {
	eachProblem(t, func(t *testing.T, p problem) {
		check := func(name string, u []float64, norm float64) {
			estimate := func(impl lapack.Float64) float64 {
				return impl.Dpocon(p.ul, p.n, u, p.n, norm, make([]float64, 3*p.n), make([]int, p.n))
			}
			got, want := estimate(p), estimate(gonum.Implementation{})
			if !same(got, want) && !(math.Abs(got/want-1) < 1e-9) {
				t.Errorf("%v, %s: got %v, want %v", p, name, got, want)
			}
		}
		for _, exponent := range []int{-530, -500, 500} {
			_, u := p.factored(func(int) int { return exponent })
			check(fmt.Sprint("scaled by 2^", exponent), u, math.Ldexp(300, 2*exponent))
		}
		for _, bad := range []float64{math.NaN(), math.Inf(1), 0, 1e-310} {
			_, u := p.factored(unscaled)
			check(fmt.Sprint("a norm of ", bad), u, bad)
			u[p.index(0, p.n-1)] = bad
			check(fmt.Sprint("a corner of ", bad), u, 300)
			_, u = p.factored(unscaled)
			u[p.index(p.n/2, p.n/2)] = bad
			check(fmt.Sprint("a pivot of ", bad), u, 300)
		}
	})
}
