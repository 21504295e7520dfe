package bench

import (
	"gonum.org/v1/gonum/blas"
	gonumBLAS "gonum.org/v1/gonum/blas/gonum"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/linalg"
)

func zeros32(rows, cols int) linalg.Dense32 {
	return linalg.Dense32{Rows: rows, Cols: cols, Stride: cols, Data: memory.Aligned[float32](rows * cols)}
}

func uniform32(rows, cols int) linalg.Dense32 {
	d, random := zeros32(rows, cols), seeded()
	for i := range d.Data {
		d.Data[i] = random.Float32() - 0.5
	}
	return d
}

// gram32 is XᵀX in float32.
func gram32(e linalg.Engine, sizes []int) *workload {
	depth, n := sizes[0], sizes[1]
	x, c := uniform32(depth, n), zeros32(n, n)
	return &workload{
		operations: float64(depth) * float64(n) * float64(n+1), arithmetic: inFloat32,
		ways: map[string]func() error{
			Ours: func() error { e.GramAdd32(c, linalg.Upper, 1, x.View(), 0); return nil },
			Gonum: func() error {
				gonumBLAS.Implementation{}.Ssyrk(blas.Upper, blas.Trans, n, depth, 1, x.Data, n, 0, c.Data, n)
				return nil
			},
		},
	}
}

// gramMixed is [gram32] with its sums drained into float64.
func gramMixed(e linalg.Engine, sizes []int) *workload {
	depth, n := sizes[0], sizes[1]
	x, c := uniform32(depth, n), linalg.NewDense(n, n)
	return &workload{
		operations: float64(depth) * float64(n) * float64(n+1), arithmetic: inFloat32,
		ways: map[string]func() error{
			Ours: func() error { e.GramAddMixed(c, linalg.Upper, 1, x.View(), 0); return nil },
		},
	}
}

// product32 is [product] in float32.
func product32(e linalg.Engine, sizes []int) *workload {
	m, k, n := sizes[0], sizes[1], sizes[2]
	left, right, c := uniform32(m, k), uniform32(k, n), zeros32(m, n)
	return &workload{
		operations: 2 * float64(m) * float64(k) * float64(n), arithmetic: inFloat32,
		ways: map[string]func() error{
			Ours: func() error { e.MulAdd32(c, 1, left.View(), right.View(), 0); return nil },
			Gonum: func() error {
				const plain = blas.NoTrans
				gonumBLAS.Implementation{}.Sgemm(plain, plain, m, n, k, 1, left.Data, k, right.Data, n, 0, c.Data, n)
				return nil
			},
		},
	}
}
