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

// Float32 rows are classified from float32 scores where those are clear. Here every tenth row lies on a boundary,
// to within its own rounding, and the smallest unit makes the weights too large for float32.
func TestFloat32RowsGetFloat64sClasses(t *testing.T) {
	const rows, cols, classes = 3000, 70, 65
	for _, unit := range []float64{1, 1e-41, 1e30} {
		random, x, labels := rand.New(rand.NewPCG(1, 9)), linalg.NewDense(rows, cols), make([]int, rows)
		for i := range rows {
			labels[i] = i % classes
			for j := range cols {
				x.Row(i)[j] = unit * random.NormFloat64()
			}
			x.Row(i)[labels[i]] += 8 * unit
		}
		model := fixture.Must(solvers.Ridge{Lambda: new(0.0)}.Fit(t.Context(), datasets.Labelled(x.View(), labels)))
		scores := scoresOf(t, model, x.View())

		single := make([]float32, rows*cols)
		for i := range rows {
			share, next := 1.0, (i+1)%rows
			if i%10 == 0 { // scores are linear, so this mix of two rows ties their classes
				here := scores.At(i, labels[i]) - scores.At(i, labels[next])
				there := scores.At(next, labels[next]) - scores.At(next, labels[i])
				share = there / (here + there)
			}
			for j := range cols {
				single[i*cols+j] = float32(share*x.At(i, j) + (1-share)*x.At(next, j))
			}
		}
		view, got := linalg.NewView(single, rows, cols), make([]int, rows)
		if err := model.Classify(got, view); err != nil {
			t.Fatal(err)
		}
		scores = scoresOf(t, model, view.Clone().View())
		tied := 0
		for i, class := range got {
			if want := model.Decide(scores.Row(i)); class != want {
				t.Fatalf("in units of %g, row %d is given class %d, want %d", unit, i, class, want)
			}
			if math.Abs(scores.At(i, labels[i])-scores.At(i, labels[(i+1)%rows])) < 1e-7 {
				tied++
			}
		}
		if tied < rows/20 && unit > 1e-38 { // subnormals are too coarse to tie
			t.Errorf("only %d rows are close to a boundary", tied)
		}
	}
}
