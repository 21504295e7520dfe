package solvers_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

func TestEveryMethodIsMadeFromItsDescriptor(t *testing.T) {
	x, labels := fixture.Clouds(1, 90, 3, 3)
	data := datasets.Labelled(x.View(), labels)
	for _, method := range solvers.Methods() {
		model := fit(t, method.New(solvers.Settings{}), data)
		if model.Method() != method.Name {
			t.Errorf("%s made a model of %s", method.Name, model.Method())
		}
		scores := scoresOf(t, model, x.View())
		got, err := model.PredictProbabilities(x.Row(7))
		if (err == nil) != model.HasProbabilities() {
			t.Errorf("%s: the probabilities' error is %v", method.Name, err)
		}
		if err == nil && model.Probabilities(scores) == nil {
			near(t, method.Name+"'s probabilities", got, scores.Row(7), 1e-12)
		}
		_, err = model.PredictValue(x.Row(7))
		wantError(t, err, "classes")
	}
}

func TestCoefficientsAreInTheInputsUnits(t *testing.T) {
	x, labels := fixture.Clouds(1, 90, 3, 3)
	floats.Scale(40, x.Data)
	floats.AddConst(500, x.Data)
	data := datasets.Labelled(x.View(), labels)
	for _, spec := range []features.Spec{{}, {Divisor: 255}, {Standardize: true}, {Order: 2}} {
		for _, method := range solvers.Methods() {
			model := fit(t, method.New(solvers.Settings{Setup: solvers.Setup{Features: spec}, Reg: 0.1}), data)
			weights, intercepts, err := model.Coefficients()
			if method.Name == "qda" || spec.Order > 0 {
				wantError(t, err, "its inputs")
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			for k := range intercepts {
				intercepts[k] += floats.Dot(weights.Row(k), x.Row(7))
			}
			near(t, method.Name+"'s scores", intercepts, scoresOf(t, model, x.View()).Row(7), 1e-9)
		}
	}
}

func TestPredictValueNeedsOneTargetAndAWholeRow(t *testing.T) {
	x, _ := fixture.Clouds(1, 20, 2, 2)
	_, err := fit(t, solvers.Ridge{}, datasets.WithTargets(x.View(), x)).PredictValue(x.Row(0))
	wantError(t, err, "2 targets")
	_, err = fit(t, solvers.Ridge{}, datasets.WithTargets(x.View(), x.Slice(0, 20, 0, 1))).PredictValue(nil)
	wantError(t, err, "0 columns")
}

func TestLeaveOutChecksItsFoldsAndClasses(t *testing.T) {
	x, labels := fixture.Clouds(1, 30, 2, 3)
	data, classes := datasets.Labelled(x.View(), labels), []string{"0", "1", "2"}
	folds := append(make([]int32, 15), slices.Repeat([]int32{1}, 15)...)
	leaveOut := func(data datasets.Source, folds []int32, classes []string) error {
		plan := solvers.Folds{Of: folds, Classes: classes, Keep: metrics.KeepUsual}
		_, err := solvers.Ridge{}.LeaveOut(t.Context(), data, plan, []float64{1})
		return err
	}
	if err := leaveOut(data, folds, classes); err != nil {
		t.Fatal(err)
	}
	wantError(t, leaveOut(data, folds, nil), "need the rows' classes")
	wantError(t, leaveOut(datasets.WithTargets(x.View(), x), folds, classes), "for a regression none")
	wantError(t, leaveOut(data, folds, classes[:2]), "none of the given classes")
	wantError(t, leaveOut(data, folds[:20], classes), "folds for 20")
	wantError(t, leaveOut(fixture.Streamed(data, 7), append(folds, 1), classes), "folds for 31")
	wantError(t, leaveOut(data, make([]int32, 30), classes), "two or more folds")
}
