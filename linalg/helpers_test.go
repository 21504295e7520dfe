package linalg_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

const epsilon = 0x1p-53

var halves = []linalg.Half{linalg.Upper, linalg.Lower}

// Property tests are seeded, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func eachEngine(t *testing.T, test func(*testing.T, linalg.Engine)) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		test(t, linalg.Engine{Backend: backend})
	})
}

// skipLarge keeps -short runs, which emulators use, to small matrices.
func skipLarge(t *testing.T) {
	if testing.Short() {
		t.Skip("too large for -short")
	}
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

// normal returns a matrix of normal deviates, with some between its rows too.
func normal(random *rand.Rand, rows, cols int) linalg.Dense {
	stride := cols + random.IntN(3)
	data := make([]float64, kerneltest.Extent(rows, cols, stride))
	for i := range data {
		data[i] = random.NormFloat64()
	}
	return linalg.Dense{Rows: rows, Cols: cols, Stride: stride, Data: data}
}

// cloneAll copies a matrix and what lies between its rows.
func cloneAll(d linalg.Dense) linalg.Dense {
	d.Data = slices.Clone(d.Data)
	return d
}

func asGonum(d linalg.Dense) *mat.Dense {
	var m mat.Dense
	m.SetRawMatrix(blas64.General(d))
	return &m
}

// elements copies a view to gonum, one element at a time.
func elements(v linalg.View) *mat.Dense {
	rows, cols := v.Dims()
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return v.At(i, j) }, m)
	return m
}

func inHalf(half linalg.Half, i, j int) bool { return i == j || (i > j) == (half == linalg.Lower) }

// setHalf copies one half of src to dst.
func setHalf(dst linalg.Dense, half linalg.Half, src mat.Matrix) {
	for i := range dst.Rows {
		for j := range dst.Cols {
			if inHalf(half, i, j) {
				dst.Row(i)[j] = src.At(i, j)
			}
		}
	}
}

// halfOnly returns one half of src, with NaN wherever nothing may be read.
func halfOnly(half linalg.Half, src mat.Matrix) linalg.Dense {
	n, _ := src.Dims()
	d := linalg.Dense{Rows: n, Cols: n, Stride: n + 1, Data: slices.Repeat([]float64{math.NaN()}, n*(n+1)-1)}
	setHalf(d, half, src)
	return d
}

// expand returns a triangular matrix in full.
func expand(t linalg.Triangular) mat.Matrix {
	m := mat.NewDense(t.Stored.Rows, t.Stored.Cols, nil)
	setHalf(linalg.Dense(m.RawMatrix()), t.Half, asGonum(t.Stored))
	for i := 0; t.Unit && i < t.Stored.Rows; i++ {
		m.Set(i, i, 1)
	}
	if t.Transposed {
		return m.T()
	}
	return m
}

func product(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

// distance returns ‖A − B‖₁.
func distance(a, b mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(a, b)
	return mat.Norm(&difference, 1)
}
