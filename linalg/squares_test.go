package linalg_test

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/linalg"
)

func TestAddSquaresEqualsALoop(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		random := seeded(1)
		for range 300 {
			rows, cols := 1+random.IntN(20), 1+random.IntN(80)
			x := anyView(random, rows, cols).RowMajor()
			if random.IntN(2) == 0 {
				x = x.Shifted(kerneltest.Fill(random, make([]float64, cols)))
			}
			got := kerneltest.Fill(random, make([]float64, cols))
			want := slices.Clone(got)
			for i := range rows {
				for j := range want {
					want[j] += x.At(i, j) * x.At(i, j)
				}
			}
			e.AddSquares(got, x)
			if !slices.Equal(got, want) {
				t.Fatalf("%d×%d: got %v, want %v", rows, cols, got, want)
			}
		}
	})
}
