package ddmat_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

func eachEngine(t *testing.T, test func(*testing.T, linalg.Engine)) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		test(t, linalg.Engine{Backend: backend})
	})
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func fillDD(rows, cols int, element func(i, j int) dd.Float) ddmat.Matrix {
	m := ddmat.New(rows, cols, true)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, element(i, j))
		}
	}
	return m
}

func normalDD(random *rand.Rand, rows, cols int) ddmat.Matrix {
	return fillDD(rows, cols, func(int, int) dd.Float { return dd.Product(random.NormFloat64(), random.Float64()) })
}

// productDD returns AᵀB by scalar arithmetic.
func productDD(a, b ddmat.Matrix) ddmat.Matrix {
	return fillDD(a.Hi.Cols, b.Hi.Cols, func(i, j int) (sum dd.Float) {
		for k := range a.Hi.Rows {
			sum = sum.Add(a.At(k, i).Mul(b.At(k, j)))
		}
		return sum
	})
}

func distanceDD(a, b ddmat.Matrix, upper bool) (largest float64) {
	for i := range a.Hi.Rows {
		for j := range a.Hi.Cols {
			if !upper || j >= i {
				largest = max(largest, math.Abs(a.At(i, j).Sub(b.At(i, j)).Hi))
			}
		}
	}
	return largest
}

func TestDoubleDoubleProduct(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for seed := range 100 {
			random := seeded(seed)
			// Half the trials are within a few tiles, and half span several blocks.
			limit := 18
			if seed%2 == 1 && !testing.Short() {
				limit = 140
			}
			rows, cols, depth := 1+random.IntN(limit), 1+random.IntN(limit), 1+random.IntN(limit)
			p := ddmat.Product{
				A: normalDD(random, depth, rows), B: normalDD(random, depth, cols), C: normalDD(random, rows, cols),
				Sign: float64(2*random.IntN(2) - 1), Upper: random.IntN(2) == 0, Transposed: random.IntN(2) == 0,
			}
			product := productDD(p.A, p.B)
			want := fillDD(rows, cols, func(i, j int) dd.Float {
				return p.C.At(i, j).Add(product.At(i, j).Mul(dd.Of(p.Sign)))
			})
			if p.Transposed {
				transpose := ddmat.New(rows, depth, true)
				transpose.CopyFrom(p.A, true)
				p.A = transpose
			}
			ddmat.MulAdd(e, p)
			if distance := distanceDD(p.C, want, p.Upper); !(distance < 0x1p-100*float64(depth)) {
				t.Fatalf("seed %d: the error is %g", seed, distance)
			}
		}
	})
}

func TestDoubleDoubleCholeskySolves(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, n := range []int{1, 3, 8, 13, 48, 49, 101} {
			random := seeded(n)
			x, want := normalDD(random, 2*n+3, n), normalDD(random, n, 1+n%19)
			a := productDD(x, x)
			b := productDD(a, want)
			if err := ddmat.Cholesky(e, a); err != nil {
				t.Fatal(err)
			}
			ddmat.Forward(e, a, b)
			ddmat.Backward(e, a, b)
			if distance := distanceDD(b, want, false); !(distance < 1e-28) {
				t.Errorf("n=%d: the error is %g", n, distance)
			}

			a = productDD(x, x)
			a.Set(n/2, n/2, dd.Of(0))
			if failure, ok := errors.AsType[*linalg.PivotError](ddmat.Cholesky(e, a)); !ok || failure.Index != n/2 {
				t.Errorf("n=%d: got %v, want pivot %d", n, failure, n/2)
			}
		}
	})
}
