package bench

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/blas"
	gonumBLAS "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack"
	gonumLAPACK "gonum.org/v1/gonum/lapack/gonum"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/gonumblas"
	"github.com/mnistridge/mnistridge/linalg/gonumlapack"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func uniform(rows, cols int) linalg.Dense {
	d, random := linalg.NewDense(rows, cols), seeded()
	for i := range d.Data {
		d.Data[i] = random.Float64() - 0.5
	}
	return d
}

// positiveDefinite returns a matrix either half of which is positive definite.
func positiveDefinite(n int) linalg.Dense {
	a := uniform(n, n)
	for i := range n {
		a.Row(i)[i] += float64(n)
	}
	return a
}

func uplo(half linalg.Half) blas.Uplo {
	if half == linalg.Lower {
		return blas.Lower
	}
	return blas.Upper
}

// threeWays returns our way, and the same job through both sets of gonum's interfaces.
func threeWays(
	e linalg.Engine, ours func() error, through func(blas.Float64, lapack.Float64) error,
) map[string]func() error {
	with := func(b blas.Float64, l lapack.Float64) func() error { return func() error { return through(b, l) } }
	return map[string]func() error{
		Ours:    ours,
		Adapter: with(gonumblas.Implementation{Engine: e}, gonumlapack.Implementation{Engine: e}),
		Gonum:   with(gonumBLAS.Implementation{}, gonumLAPACK.Implementation{}),
	}
}

func byteGram(ctx context.Context, e linalg.Engine, shape string) (*workload, error) {
	data, err := openData(ctx, shape)
	if err != nil {
		return nil, err
	}
	x := data.train.All().X
	n, d := x.Dims()
	c, wide := linalg.NewDense(d, d), sync.OnceValue(x.Clone)
	return &workload{
		operations: float64(n) * float64(d) * float64(d+1), arithmetic: onBytes,
		ways: map[string]func() error{
			Ours: func() error { e.Gram(c, linalg.Upper, x); return nil },
			Gonum: func() error {
				gonumBLAS.Implementation{}.Dsyrk(blas.Upper, blas.Trans, d, n, 1, wide().Data, d, 0, c.Data, d)
				return nil
			},
		},
		beforeGonum: func() { wide() },
	}, nil
}

// gram is XᵀX, or XXᵀ if outer is set.
func gram(half linalg.Half, outer bool) func(linalg.Engine, []int) *workload {
	return func(e linalg.Engine, sizes []int) *workload {
		x := uniform(sizes[0], sizes[1])
		view, transpose := x.View(), blas.Trans
		if outer {
			view, transpose = view.T(), blas.NoTrans
		}
		depth, n := view.Dims()
		c := linalg.NewDense(n, n)
		return &workload{
			operations: float64(depth) * float64(n) * float64(n+1),
			ways: threeWays(e,
				func() error { e.Gram(c, half, view); return nil },
				func(b blas.Float64, _ lapack.Float64) error {
					b.Dsyrk(uplo(half), transpose, n, depth, 1, x.Data, x.Stride, 0, c.Data, n)
					return nil
				}),
		}
	}
}

// product multiplies m × k by k × n, for sizes m, k and n.
func product(e linalg.Engine, sizes []int) *workload {
	m, k, n := sizes[0], sizes[1], sizes[2]
	left, right, c := uniform(m, k), uniform(k, n), linalg.NewDense(m, n)
	return &workload{
		operations: 2 * float64(m) * float64(k) * float64(n),
		ways: threeWays(e,
			func() error { e.Mul(c, left.View(), right.View()); return nil },
			func(b blas.Float64, _ lapack.Float64) error {
				b.Dgemm(blas.NoTrans, blas.NoTrans, m, n, k, 1, left.Data, k, right.Data, n, 0, c.Data, n)
				return nil
			}),
	}
}

var errIndefinite = errors.New("the matrix is not positive definite")

func cholesky(half linalg.Half) func(linalg.Engine, []int) *workload {
	return func(e linalg.Engine, sizes []int) *workload {
		n := sizes[0]
		original, a := positiveDefinite(n), linalg.NewDense(n, n)
		return &workload{
			operations: float64(n) * float64(n) * float64(n) / 3,
			reset:      func() { copy(a.Data, original.Data) },
			ways: threeWays(e,
				func() error { _, err := e.Cholesky(a, half); return err },
				func(_ blas.Float64, l lapack.Float64) error {
					if !l.Dpotrf(uplo(half), n, a.Data, n) {
						return errIndefinite
					}
					return nil
				}),
		}
	}
}

// solve is both triangular solves with a factor of order n, for sizes n and columns.
func solve(half linalg.Half) func(linalg.Engine, []int) *workload {
	return func(e linalg.Engine, sizes []int) *workload {
		n, cols := sizes[0], sizes[1]
		u := linalg.Triangular{Stored: positiveDefinite(n), Half: half, Transposed: half == linalg.Lower}
		original, b := uniform(n, cols), linalg.NewDense(n, cols)
		return &workload{
			operations: 2 * float64(n) * float64(n) * float64(cols),
			reset:      func() { copy(b.Data, original.Data) },
			ways: threeWays(e,
				func() error { e.SolveCholesky(u, b); return nil },
				func(_ blas.Float64, l lapack.Float64) error {
					l.Dpotrs(uplo(half), n, cols, u.Stored.Data, n, b.Data, cols)
					return nil
				}),
		}
	}
}
