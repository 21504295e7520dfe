package linalg_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mnistridge/mnistridge/linalg"
)

func TestTriangularSolvesHaveSmallResiduals(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		rapid.Check(t, func(t *rapid.T) {
			n, count := size(t, "n"), size(t, "count")
			if !testing.Short() && count < 10 && n > 400 {
				n += 700 // long enough to be halved
			}
			random := seeded(rapid.Int().Draw(t, "seed"))
			full := asGonum(normal(random, n, n))
			full.Scale(1/math.Sqrt(float64(4*n)), full)
			for i := range n {
				full.Set(i, i, 1+random.Float64())
			}
			half := halves[random.IntN(2)]
			a := linalg.Triangular{
				Stored: halfOnly(half, full), Half: half, Unit: random.IntN(2) == 0, Transposed: random.IntN(2) == 0,
			}

			b := normal(random, n, count)
			solve := func(e linalg.Engine, x linalg.Dense) mat.Matrix {
				e.SolveLeft(a, x)
				return product(expand(a), asGonum(x))
			}
			if rapid.Bool().Draw(t, "right") {
				b = normal(random, count, n)
				solve = func(e linalg.Engine, x linalg.Dense) mat.Matrix {
					e.SolveRight(x, a)
					return product(asGonum(x), expand(a))
				}
			}
			x, threaded := cloneAll(b), cloneAll(b)
			residual := distance(solve(linalg.Engine{Backend: e.Backend, Threads: 1}, x), asGonum(b))
			if ratio := residual / (mat.Norm(expand(a), 1) * mat.Norm(asGonum(x), 1) * epsilon); !(ratio < 30) {
				t.Fatalf("the residual ratio is %g", ratio)
			}
			if solve(linalg.Engine{Backend: e.Backend, Threads: 7}, threaded); !floats.Same(x.Data, threaded.Data) {
				t.Fatal("seven threads give other bits than one")
			}
			if asGonum(b).Copy(asGonum(x)); !floats.Same(x.Data, b.Data) {
				t.Fatal("the solve wrote between rows")
			}
		})
	})
}
