package job

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

func TestWeightsShowTheGapBetweenTwoClasses(t *testing.T) {
	// The second class has a low x2, whose deviation is 100. Its score less the first's goes from −1 to 1.
	x := linalg.NewView([]float64{1, 100, -1, 100, 1, -100, -1, -100}, 4, 2)
	rows := datasets.Labelled(x, []int{0, 0, 1, 1})
	model := fixture.Must(solvers.Ridge{}.Fit(t.Context(), rows))
	model = fixture.Must(model.Measured(t.Context(), rows))
	f := figures{}
	f.addWeights(model, model.Parameters())
	bars := f["weights"].(plots.Bars)
	inOrder := slices.Equal(bars.Names, []string{"x2", "x1"})
	if !inOrder || !floats.EqualApprox(bars.Values.Data, []float64{-1, 0}, 1e-6) {
		t.Errorf("%q have the effects %v", bars.Names, bars.Values.Data)
	}
}

func TestCrossValidationShowsItsMetric(t *testing.T) {
	pooled := metrics.New(nil, 1, 0)
	run := Run{Choice: Choice{Lambda: new(1.0)}}
	for _, miss := range []float64{1, 5} {
		fold := pooled.Part()
		fold.AddTargets([]float64{miss}, []float64{0})
		pooled.Merge(fold)
		run.Folds = append(run.Folds, fold)
	}
	run.Score = pooled
	chartOf := func(run Run) plots.Chart {
		f := figures{}
		f.ofRuns(&Training{Metric: metrics.MAE, Runs: []Run{run}})
		return f["cv"].(plots.Chart)
	}
	if c := chartOf(run); c.YLabel != "MAE" || c.Series[0].Y[0] != 3 || c.Series[0].Spread[0] != 2 {
		t.Errorf("got %s of %+v, want MAE of 3 ± 2", c.YLabel, c.Series)
	}
	run.Folds = nil
	if series := chartOf(run).Series[0]; series.Name != "" || !math.IsNaN(series.Spread[0]) {
		t.Errorf("leave-one-out has error bars: %+v", series)
	}
}
