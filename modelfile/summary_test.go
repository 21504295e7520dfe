package modelfile_test

import (
	"bytes"
	"math"
	"reflect"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/solvers"
)

func TestAFileKeepsTheSummaryAndTheTemperature(t *testing.T) {
	x := linalg.NewView([]float64{1, 10, 3, 10, 1, 18, 3, 18}, 4, 2)
	classes, targets := datasets.Labelled(x, []int{0, 0, 1, 1}), datasets.WithTargets(x, x.Clone())
	for _, data := range []datasets.Source{classes, targets} {
		model := fixture.Must(solvers.Ridge{Lambda: new(2.0)}.Fit(t.Context(), data))
		if model.Classes() != nil {
			model = fixture.Must(model.Calibrated(0.25))
		}
		want := fixture.Must(model.Measured(t.Context(), data)).Summary()
		want.Scores, want.Folds = map[string]map[string]float64{"test": {"total": 4}}, "two"
		var file bytes.Buffer
		if err := modelfile.Write(&file, fixture.Must(model.WithSummary(want))); err != nil {
			t.Fatal(err)
		}
		loaded := fixture.Must(modelfile.Decode(file.Bytes()))
		got := loaded.Summary()
		if !reflect.DeepEqual(got, want) || got.FeatureSpreads[1] != 4 || loaded.Temperature() != model.Temperature() {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestASummaryThatNoFileCouldHoldIsRefused(t *testing.T) {
	x, labels := fixture.Clouds(1, 20, 1, 2)
	model := fixture.Must(solvers.Ridge{}.Fit(t.Context(), datasets.Labelled(x.View(), labels)))
	for _, s := range []solvers.Summary{
		{Rows: -1},
		{FeatureMeans: []float64{0}},
		{FeatureMeans: []float64{0}, FeatureSpreads: []float64{-1}},
		{TargetSpreads: []float64{1}},
		{Scores: map[string]map[string]float64{"test": {"auc": math.NaN()}}},
	} {
		if _, err := model.WithSummary(s); err == nil {
			t.Errorf("%+v is accepted", s)
		}
	}
}
