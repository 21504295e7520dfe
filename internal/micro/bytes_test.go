package micro_test

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/micro"
)

func TestByteTotals(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, cols int) {
		x := kerneltest.Matrix(f.Rand, f.a, micro.Uint8, rows, cols, cols+f.IntN(3))
		got, want, stride := f.output(3, cols)
		groups := make([]int32, rows)
		for i := range groups {
			groups[i] = f.Int32N(3)
			for j := range cols {
				want[int(groups[i])*stride+j] += x.At(i, j)
				want[j] += x.At(i, j)
			}
		}
		totals := backend.NewByteTotals(3, cols)
		for _, groups := range [][]int32{groups, nil} {
			totals.Add(&x, groups)
			totals.Drain(got, stride, cols)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d×%d is wrong", rows, cols)
		}
	})
}

func TestByteSums(t *testing.T) {
	eachShape(t, func(t *testing.T, backend *micro.Backend, f fixture, rows, size int) {
		cols := 2*size - f.IntN(2) // byte tiles are twice as wide
		x := kerneltest.Matrix(f.Rand, f.a, micro.Uint8, rows, cols, cols+f.IntN(3))
		if f.IntN(2) == 0 {
			for i := range x.Data {
				if f.IntN(40) > 0 {
					x.Data[i] = 0
				}
			}
		}
		panel, sums, band := backend.NewBytePanel(rows, cols), backend.NewByteSums(cols, cols), allBands[f.IntN(3)]
		got, want, stride := f.output(cols, cols)
		for i := range cols {
			for j := range cols {
				for k := 0; k < rows && inBand(band, i, j); k++ {
					want[i*stride+j] += 2 * x.At(k, i) * (x.At(k, j) - float64(backend.ByteBias()))
				}
			}
		}
		for range 2 { // the second round shows that the first left nothing behind
			panel.Reset()
			top, bottom := x.Slice(0, rows&^3, 0, cols), x.Slice(rows&^3, rows, 0, cols)
			panel.Append(&top)
			panel.Append(&bottom)
			sums.Add(panel, panel, band)
			sums.Drain(got, stride, 0, cols, cols, band)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d×%d, band %v is wrong", rows, cols, band)
		}
	})
}
