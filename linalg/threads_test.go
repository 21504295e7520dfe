package linalg_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
)

// Each job is just large enough to be shared, so that -short, and with it the race
// detector, can afford them all.
func TestSharedJobsGiveOneThreadsBits(t *testing.T) {
	random := seeded(1)
	x, pixels, spd := normal(random, 900, 900), sparseBytes(random, 9000, 400, 5), positiveDefinite(random, 340, 100, 1)
	part := func(rows, cols int) linalg.View { return x.Slice(0, rows, 0, cols).View() }
	multiply := func(a, b linalg.View) func(linalg.Engine) []float64 {
		return func(e linalg.Engine) []float64 {
			rows, _ := a.Dims()
			_, cols := b.Dims()
			c := linalg.NewDense(rows, cols)
			e.Mul(c, a, b)
			return c.Data
		}
	}
	for name, job := range map[string]func(linalg.Engine) []float64{
		"product":      multiply(part(190, 190), part(190, 190)),
		"deep product": multiply(pixels.Slice(0, 9000, 0, 20).T(), pixels.Slice(0, 9000, 20, 45)),
		"dots":         multiply(part(900, 900), part(900, 2)),
		"flipped dots": multiply(part(5, 900), part(900, 900).T()),
		"vector":       multiply(part(1, 900), part(900, 900)),
		"byte sums": func(e linalg.Engine) []float64 {
			gram, totals := linalg.NewDense(100, 100), linalg.NewDense(1, 400)
			e.Gram(gram, linalg.Upper, pixels.Slice(0, 5000, 0, 100))
			e.AddRows(totals, pixels, nil)
			return slices.Concat(gram.Data, totals.Data)
		},
		"factor and solve": func(e linalg.Engine) []float64 {
			a, b := linalg.Dense(spd.RawMatrix()).View().Clone(), part(340, 110).Clone()
			u, err := e.Cholesky(a, linalg.Lower)
			if err != nil {
				t.Fatal(err)
			}
			e.SolveLeft(u, b)
			return slices.Concat(a.Data, b.Data)
		},
	} {
		if !slices.Equal(job(linalg.Engine{Threads: 3}), job(linalg.Engine{Threads: 1})) {
			t.Errorf("%s: three threads give other bits than one", name)
		}
	}
}

func TestSkippedZerosHideTheSameNaNsOnAnyThreads(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		a, b := sparseBytes(seeded(1), 70, 1500, 300), normal(seeded(2), 1500, 130)
		for j := range b.Cols {
			b.Row(700)[j] = math.NaN()
		}
		var first []float64
		for _, e.Threads = range []int{1, 2, 4} {
			c := linalg.NewDense(70, 130)
			e.Mul(c, a, b.View())
			if first != nil && !floats.Same(c.Data, first) {
				t.Errorf("%d threads give another result than one", e.Threads)
			}
			first = c.Data
		}
	})
}
