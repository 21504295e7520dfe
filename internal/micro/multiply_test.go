package micro_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/micro"
)

func TestMultiply(t *testing.T) {
	t.Run("float64", testMultiply[float64, float64])
	t.Run("float32", testMultiply[float32, float32])
	t.Run("mixed", testMultiply[float32, float64])
}

// testMultiply sums in S, for a C of type R.
func testMultiply[S, R float64 | float32](t *testing.T) {
	kind := micro.MatrixOf[S](nil, 0, 0, 0).Kind
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		if kind == micro.Float32 { // its strips are twice as wide
			rows, cols = 2*rows-f.IntN(2), 2*cols-f.IntN(2)
		}
		for _, band := range allBands {
			depth := 1 + f.IntN(9)
			if f.IntN(4) == 0 {
				depth += 100 // enough for dots at the edge
			}
			p := micro.Product{
				Rows: rows, Cols: cols, Depth: depth, Alpha: -2, Beta: float64(3 * f.IntN(2)), Band: band,
			}
			a := kerneltest.Fill(f.Rand, kerneltest.Take[S](f.a, rows*depth))
			switch f.IntN(4) {
			case 0:
				p.A = micro.Strided(a, rows, 1)
			case 1:
				p.A = micro.Strided(a, 1, depth)
			case 2:
				p.A = micro.Strided(a, 1, depth).ReverseRows(depth).ReverseCols(rows)
			default:
				p.A = f.packed(backend, f.a, kind, depth, rows)
			}
			if backend.HasNarrowEdge(&p) {
				p.B = micro.Strided(kerneltest.Fill(f.Rand, kerneltest.Take[S](f.b, depth*cols)), cols, 1)
			} else {
				p.B = f.packed(backend, f.b, kind, depth, cols)
			}
			checkProduct[R](t, backend, f, &p, func() {})
		}
	})
}

// checkProduct gives p a guarded C. It calls prepare once it has the right answer.
func checkProduct[R float64 | float32](
	t *testing.T, backend *micro.Backend, f fixture, p *micro.Product, prepare func(),
) {
	t.Helper()
	stride := p.Cols + f.IntN(3)
	c := kerneltest.Fill(f.Rand, kerneltest.Take[R](f.c, kerneltest.Extent(p.Rows, p.Cols, stride)))
	want := slices.Clone(c)
	p.C = micro.Strided(c, stride, 1)
	for i := range p.Rows {
		for j := range p.Cols {
			if !inBand(p.Band, i, j) {
				continue
			}
			sum := p.Beta * float64(c[i*stride+j])
			for k := range p.Depth {
				sum += p.Alpha * p.A.Get(k, i) * p.B.Get(k, j)
			}
			want[i*stride+j] = R(sum)
			if p.Beta == 0 {
				c[i*stride+j] = R(math.NaN())
			}
		}
	}
	prepare()
	backend.Multiply(p)
	if !slices.Equal(c, want) {
		t.Fatalf("%d×%d×%d, band %v, beta %v is wrong", p.Rows, p.Cols, p.Depth, p.Band, p.Beta)
	}
}

func TestPairedTilesAreExactOnSmallIntegers(t *testing.T) {
	t.Run("float64", testPairedTiles[float64, float64])
	t.Run("float32", testPairedTiles[float32, float32])
	t.Run("mixed", testPairedTiles[float32, float64])
}

func testPairedTiles[S, R float64 | float32](t *testing.T) {
	kind := micro.MatrixOf[S](nil, 0, 0, 0).Kind
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		if !backend.HasPairedTiles() {
			t.Skip("it has no paired tiles")
		}
		if kind == micro.Float32 {
			rows, cols = 2*rows-f.IntN(2), 2*cols-f.IntN(2)
		}
		for _, band := range allBands {
			depth := 1 + f.IntN(11)
			p := micro.Product{
				A: f.packed(backend, f.a, kind, depth, rows), B: f.packed(backend, f.b, kind, depth, cols),
				Rows: rows, Cols: cols, Depth: depth, Alpha: -2, Beta: float64(3 * f.IntN(2)), Band: band,
				Balanced: true,
			}
			checkProduct[R](t, backend, f, &p, func() {
				if !backend.Balance(p.A, depth, rows) || !backend.Balance(p.B, depth, cols) {
					t.Fatal("small integers could not be balanced")
				}
			})
		}
	})
}
