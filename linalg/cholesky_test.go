package linalg_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mnistridge/mnistridge/linalg"
)

// positiveDefinite returns a matrix whose eigenvalues fall geometrically from
// scale to scale/condition, as in LAPACK's tests.
func positiveDefinite(random *rand.Rand, n int, condition, scale float64) *mat.Dense {
	a := mat.NewDense(n, n, nil)
	for i := range n {
		a.Set(i, i, math.Pow(condition, -float64(i)/float64(max(n-1, 1))))
	}
	for range 4 { // reflections keep the eigenvalues and fill the matrix
		v := mat.NewVecDense(n, normal(random, 1, n).Data)
		v.ScaleVec(1/v.Norm(2), v)
		var w mat.VecDense
		w.MulVec(a, v)
		w.AddScaledVec(&w, -mat.Dot(&w, v), v)
		a.RankOne(a, -2, v, &w)
		a.RankOne(a, -2, &w, v)
	}
	a.Apply(func(i, j int, _ float64) float64 { return a.At(min(i, j), max(i, j)) }, a)
	a.Scale(scale, a)
	return a
}

func orders() []int {
	if testing.Short() {
		return []int{1, 2, 3, 7, 8, 9, 25, 50}
	}
	return []int{1, 2, 3, 7, 8, 9, 25, 50, 97, 240, 265, 330, 385}
}

func TestCholeskyMeetsLAPACKsCriteria(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, n := range orders() {
			for k, kind := range [][2]float64{{2, 1}, {2e7, 1}, {4e14, 1}, {2, 0x1p-970}, {2, 0x1p970}} {
				random, half := seeded(n), halves[(n+k)%2]
				a := positiveDefinite(random, n, kind[0], kind[1])
				stored, norm := halfOnly(half, a), mat.Norm(a, 1)
				if got := e.SymmetricNorm(stored, half, nil); !(math.Abs(got-norm) <= 1e-13*norm) {
					t.Errorf("n=%d %v: the norm is %g, want %g", n, kind, got, norm)
				}
				u, err := e.Cholesky(stored, half)
				if err != nil {
					t.Fatalf("n=%d %v: %v", n, kind, err)
				}
				residual := distance(product(expand(u).T(), expand(u)), a)
				if ratio := residual / norm / (float64(n) * epsilon); !(ratio < 30) {
					t.Errorf("n=%d %v: the factor's residual ratio is %g", n, kind, ratio)
				}
				if !floats.Same(stored.Data, halfOnly(half, asGonum(stored)).Data) {
					t.Errorf("n=%d %v: wrote outside its half", n, kind)
				}

				b := product(a, asGonum(normal(random, n, 3)))
				x := linalg.Dense(mat.DenseCopyOf(b).RawMatrix())
				e.SolveCholesky(u, x)
				residual = distance(product(a, asGonum(x)), b)
				if ratio := residual / norm / (mat.Norm(asGonum(x), 1) * epsilon); !(ratio < 30) {
					t.Errorf("n=%d %v: the solution's residual ratio is %g", n, kind, ratio)
				}

				inverse := linalg.NewDense(n, n)
				for i := range n {
					inverse.Row(i)[i] = norm
				}
				e.SolveCholesky(u, inverse)
				got, want := e.Condition(u, norm, nil), mat.Norm(asGonum(inverse), 1)
				if !(got > want/3 && got < want*1.01) {
					t.Errorf("n=%d %v: the condition estimate is %g, want %g", n, kind, got, want)
				}
			}
		}
	})
}

func TestCholeskyEqualsGonums(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		rapid.Check(t, func(t *rapid.T) {
			n, half := size(t, "n")*2/3+1, rapid.SampledFrom(halves).Draw(t, "half")
			a := positiveDefinite(seeded(rapid.Int().Draw(t, "seed")), n, 100, 1)
			var oracle mat.Cholesky
			if !oracle.Factorize(mat.NewSymDense(n, a.RawMatrix().Data)) {
				t.Fatal("gonum failed")
			}
			u, err := e.Cholesky(halfOnly(half, a), half)
			if err != nil || !mat.EqualApprox(expand(u), oracle.RawU(), 1e-12) {
				t.Fatalf("the factors differ (error %v)", err)
			}
		})
	})
}

func TestLargeCholeskyIsRightAndIgnoresThreads(t *testing.T) {
	skipLarge(t)
	for _, n := range []int{601, 1933} {
		random := seeded(n)
		a, probe := positiveDefinite(random, n, 1e3, 1), asGonum(normal(random, n, 2))
		eachEngine(t, func(t *testing.T, e linalg.Engine) {
			var first []float64
			for _, e.Threads = range []int{1, 2, 7} {
				u, err := e.Cholesky(halfOnly(linalg.Lower, a), linalg.Lower)
				if err != nil {
					t.Fatal(err)
				}
				if first == nil {
					first = u.Stored.Data
					if !mat.EqualApprox(product(expand(u).T(), product(expand(u), probe)), product(a, probe), 1e-12) {
						t.Errorf("n=%d: UᵀU is not A", n)
					}
				} else if !floats.Same(first, u.Stored.Data) {
					t.Errorf("n=%d: %d threads give other bits than one", n, e.Threads)
				}
			}
		})
	}
}

func TestCholeskyNamesTheFailedPivot(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, n := range orders() {
			for k, bad := range []int{0, n / 2, n - 1} {
				a := positiveDefinite(seeded(n), n, 2, 1)
				a.SetRow(bad, make([]float64, n))
				a.SetCol(bad, make([]float64, n))
				for _, pivot := range []float64{0, -1, math.NaN()} {
					a.Set(bad, bad, pivot)
					_, err := e.Cholesky(halfOnly(halves[k%2], a), halves[k%2])
					if failure, ok := errors.AsType[*linalg.PivotError](err); !ok || failure.Index != bad {
						t.Errorf("n=%d, pivot %d = %v: got %v", n, bad, pivot, err)
					}
				}
			}
		}
	})
}
