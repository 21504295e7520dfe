package classic_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/fixture"
)

func TestGeneratorsDrawWhatNumPyDraws(t *testing.T) {
	train, test := classic.Blobs(0)
	for name, generated := range map[string]*datasets.Memory{
		"sweep/blobs-train.csv": train, "sweep/blobs-test.csv": test, "exercises/gaussians-521.csv": classic.Gaussians(521),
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
