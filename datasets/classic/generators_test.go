package classic_test

import (
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/fixture"
)

// The expected sums are of NumPy's draws. Each row is weighted by its place, so that their order counts too.
func TestGeneratorsDrawWhatNumPyDraws(t *testing.T) {
	train, test := classic.Blobs(0)
	for name, c := range map[string]struct {
		data *datasets.Memory
		want []float64 // n, Σ i·x₁/n, Σ i·x₂/n and Σ i·y
	}{
		"blobs, train": {train, []float64{3758, -23.988080283772916, -24.92012251621249, 7867278}},
		"blobs, test":  {test, []float64{1611, 13.544905257875033, 7.241607213647704, 1498063}},
		"gaussians":    {classic.Gaussians(521), []float64{300, 106.30706711666669, -193.39248787, 108090}},
	} {
		rows := c.data.All()
		n := float64(rows.Len())
		got := []float64{n, 0, 0, 0}
		for i, label := range rows.Labels {
			y := fixture.Must(strconv.ParseFloat(rows.Classes[label], 64))
			floats.AddScaled(got[1:], float64(i+1), []float64{rows.X.At(i, 0) / n, rows.X.At(i, 1) / n, y})
		}
		if !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestGeneratorsEqualNumPysFiles(t *testing.T) {
	train, test := classic.Blobs(0)
	for name, generated := range map[string]*datasets.Memory{
		"sweep/blobs-train.csv": train, "sweep/blobs-test.csv": test,
		"exercises/gaussians-521.csv": classic.Gaussians(521),
	} {
		got, want := generated.All(), fixture.Table(t, name, table.Options{}).All()
		if !floats.EqualApprox(got.X.Clone().Data, want.X.Clone().Data, 1e-14) {
			t.Fatalf("%s: the points differ", name)
		}
		for i, label := range got.Labels {
			if got.Classes[label] != want.Classes[want.Labels[i]] {
				t.Fatalf("%s: the label of row %d differs", name, i+1)
			}
		}
	}
}
