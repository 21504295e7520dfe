package solvers_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// Each row's negative is a row too, so moving the targets moves no weight. The move must cancel in XᵀA
// in the dual form, and in XᵀY in the primal.
func TestFarTargetsLeaveTheWeightsOfCentredColumnsTheirDigits(t *testing.T) {
	const rows, cols = 200, 150
	random, x := rand.New(rand.NewPCG(2, 9)), linalg.NewDense(rows, cols)
	for i, mirror := range random.Perm(rows / 2) {
		for j := range cols {
			x.Row(i)[j] = random.NormFloat64()
			x.Row(rows/2 + mirror)[j] = -x.At(i, j)
		}
	}
	withOffset := func(offset float64) *datasets.Memory {
		y := linalg.NewDense(rows, 1)
		for i := range rows {
			y.Data[i] = offset + math.Round(8*x.At(i, 0)+x.At(i, 1))
		}
		return datasets.WithTargets(x.View(), y)
	}
	for _, intercept := range intercepts {
		ridge := solvers.Ridge{Lambda: new(30.0), Intercept: intercept}
		want := preciseFit(t, ridge, withOffset(0))
		for _, ridge.Form = range []solvers.Form{solvers.Primal, solvers.Dual} {
			for _, offset := range []float64{0, 1e3, 1e7, 1e10, 1.7e12} {
				got := fixture.Must(ridge.Fit(t.Context(), withOffset(offset)))
				if miss := modelError(got, want); !(miss <= 1e-6) {
					t.Errorf("%v, intercept %v, offset %g: %s has an error of %g",
						ridge.Form, intercept, offset, got.Summary().Rung, miss)
				}
			}
		}
	}
}
