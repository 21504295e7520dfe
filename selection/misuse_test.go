package selection_test

import (
	"errors"
	"io"
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

func errorOf[T any](_ T, err error) error { return err }

func TestANilSourceIsAnError(t *testing.T) {
	ctx, data := t.Context(), fixture.Labelled(1, 20, 2, 2)
	model := fixture.Must(solvers.Ridge{}.Fit(ctx, data))
	convolution := solvers.Setup{Features: features.Spec{Conv: 4}}
	_, _, sweepErr := selection.Sweep{}.Run(ctx, data, nil)
	for name, err := range map[string]error{
		"ridge":       errorOf(solvers.Ridge{}.Fit(ctx, nil)),
		"convolution": errorOf(solvers.Ridge{Setup: convolution}.Fit(ctx, nil)),
		"LDA":         errorOf(solvers.LDA{}.Fit(ctx, nil)),
		"Evaluate":    errorOf(model.Evaluate(ctx, nil)),
		"sums":        errorOf(sums.Of(ctx, nil, sums.Options{})),
		"Learn":       errorOf(features.Spec{}.Learn(ctx, linalg.Engine{}, nil)),
		"Concat":      errorOf(datasets.Concat(data, nil)),
		"lambdas":     errorOf(selection.DefaultLambdas(ctx, solvers.Setup{}, nil)),
		"ridge folds": errorOf(selection.CrossValidation{}.Ridge(ctx, nil, solvers.Ridge{}, []float64{1})),
		"folds": errorOf(selection.CrossValidation{}.Run(
			ctx, solvers.Setup{}, nil, []solvers.Method{solvers.LDA{}})),
		"sweep": sweepErr,
	} {
		if !errors.Is(err, datasets.ErrNoData) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFaultyArgumentsAreErrors(t *testing.T) {
	ctx, data := t.Context(), fixture.Labelled(1, 20, 2, 2)
	model, x := fixture.Must(solvers.LDA{}.Fit(ctx, data)), data.All().X.Slice(0, 2, 0, 2)
	fewTargets := datasets.WithTargets(data.All().X, fixture.Column(1, 2))
	errs := map[string]error{
		"few targets": errorOf(solvers.Ridge{}.Fit(ctx,
			stream.WithLabels(data, fewTargets.Schema(), fewTargets.All()))),
		"another map":    errorOf(sums.Of(ctx, data, sums.Options{Features: &features.Map{Inputs: 9, Order: 2}})),
		"nil sums":       errorOf(solvers.Ridge{}.FitSums(ctx, nil)),
		"nil model":      errorOf(solvers.EvaluateAll(ctx, []*solvers.Model{nil}, data, 0)),
		"nil method":     errorOf(selection.CrossValidation{}.Temperature(ctx, solvers.Setup{}, data, nil)),
		"writing nil":    modelfile.Write(io.Discard, nil),
		"too few scores": model.Probabilities(linalg.NewDense(2, 0)),
	}
	for name, faulty := range map[string]linalg.Dense{
		"no stride":  {Rows: 2, Cols: 2, Data: make([]float64, 4)},
		"short data": {Rows: 2, Cols: 2, Stride: 2, Data: make([]float64, 3)},
	} {
		p := model.Parameters()
		p.Weights = faulty
		errs["NewModel, "+name] = errorOf(solvers.NewModel(p))
		errs["FromMeans, "+name] = errorOf(solvers.FromMeans([]string{"a", "b"}, faulty, solvers.Max))
		errs["Scores, "+name] = model.Scores(faulty, x)
		errs["Probabilities, "+name] = model.Probabilities(faulty)
	}
	for name, err := range errs {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestARegressionHasNoAccuracy(t *testing.T) {
	regression := metrics.Empty(0, 1)
	_, _, confused := regression.MostConfused()
	if !math.IsNaN(regression.Accuracy()) || confused != 0 || !metrics.Empty(2, 0).Beats(regression) {
		t.Errorf("its accuracy is %v, with %d rows confused", regression.Accuracy(), confused)
	}
}
