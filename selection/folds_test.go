package selection_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// checkAgainstRefits compares ridge's shortcuts with a fit from scratch for each fold.
func checkAgainstRefits(
	t *testing.T, name string, data *datasets.Memory, ridge solvers.Ridge, folds int, lambdas ...float64,
) {
	t.Helper()
	cv := selection.CrossValidation{Folds: folds, Seed: 3}
	runs, err := cv.Ridge(t.Context(), fixture.Streamed(data, 17), ridge, lambdas)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	rows := data.Schema().Rows
	if folds == selection.LeaveOneOut {
		folds = rows
	}
	foldOf, classes, err := datasets.Folds(t.Context(), data, folds, 3)
	for i := 0; err == nil && i < len(lambdas); i++ {
		want := metrics.Empty(len(classes), len(data.Schema().Targets))
		for fold := int32(0); err == nil && int(fold) < folds; fold++ {
			pick := func(inside bool) *datasets.Memory {
				unwanted := func(i int) bool { return (foldOf[i] == fold) != inside }
				return data.Pick(slices.DeleteFunc(indices.Sequence(rows), unwanted))
			}
			ridge.Lambda = &lambdas[i]
			model := fixture.Must(ridge.Fit(t.Context(), pick(false)))
			err = model.EvaluateInto(t.Context(), &want, classes, pick(true))
		}
		got := runs[i].Score
		if runs[i].Err != nil || got.Total != rows ||
			classes != nil && !slices.EqualFunc(got.Confusion, want.Confusion, slices.Equal) ||
			classes == nil && !(math.Abs(got.RMSE()/want.RMSE()-1) < 1e-6) {
			t.Errorf("%s, %d folds, λ = %v: got %v (%v), want %v",
				name, folds, lambdas[i], got.Fields(), runs[i].Err, want.Fields())
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRidgeEqualsRefits(t *testing.T) {
	specs := []features.Spec{
		{}, {Divisor: 4}, {Standardize: true}, {Order: 2, Divisor: 5}, {Order: 2, Standardize: true},
	}
	intercepts := []solvers.Intercept{solvers.FreeIntercept, solvers.NoIntercept, solvers.PenalizedIntercept}
	for n := range 120 {
		shape := [][2]int{{45, 4}, {14, 25}}[n%2]
		x, labels := fixture.Clouds(n, shape[0], shape[1], 2+n/2%2)
		if n%7 == 0 {
			labels[5] = 9 // a class of one row
		}
		data := datasets.Labelled(x.View(), labels)
		if y, _ := fixture.Clouds(-n, x.Rows, 2, 2); n/4%3 == 2 {
			data = datasets.WithTargets(x.View(), y)
		}
		if n/12%2 == 1 {
			weights := make([]float64, x.Rows)
			for i := range weights {
				weights[i] = float64((i+1)%11) / 3
			}
			data = data.Weighted(weights)
		}
		ridge := solvers.Ridge{Setup: solvers.Setup{Features: specs[n%5]}, Intercept: intercepts[n/8%3]}
		ridge.BalanceClasses = n%11 == 0 && data.Schema().Targets == nil
		for _, folds := range []int{4, selection.LeaveOneOut} {
			checkAgainstRefits(t, fmt.Sprint("case ", n), data, ridge, folds, 1e-6, 0.3, 40)
		}
	}
}

func TestRidgeEqualsRefitsOnHardData(t *testing.T) {
	for _, cols := range []int{5, 70} {
		x, labels := fixture.Clouds(1, 1000, cols, 3)
		x.Row(123)[1] = 999999999
		checkAgainstRefits(t, "one huge cell", datasets.Labelled(x.View(), labels), solvers.Ridge{}, 5, 1e-4, 1)
	}
	for _, cell := range []float64{1, 999999999} {
		x, labels := fixture.Clouds(2, 60, 4, 3)
		for i := range x.Rows {
			x.Row(i)[2], x.Row(i)[3] = 0, 5
		}
		x.Row(17)[2] = cell
		y, _ := fixture.Clouds(3, 60, 1, 2)
		for _, data := range []*datasets.Memory{
			datasets.Labelled(x.View(), labels), datasets.WithTargets(x.View(), y),
		} {
			checkAgainstRefits(t, "a column in one row", data, solvers.Ridge{}, selection.LeaveOneOut, 1e-12, 1e-4, 1)
		}
	}
	for _, offset := range []float64{0, 1e9} { // wide, and too large to start in double-double
		x, labels := fixture.Clouds(4, 130, 400, 3)
		floats.AddConst(offset, x.Data)
		copy(x.Row(1), x.Row(0))
		y, _ := fixture.Clouds(3, 130, 1, 2)
		for _, data := range []*datasets.Memory{
			datasets.Labelled(x.View(), labels), datasets.WithTargets(x.View(), y),
		} {
			checkAgainstRefits(t, "wide rows, two of them alike", data, solvers.Ridge{}, 5, 1e-5, 1, 1e3)
		}
	}
	train, _ := classic.Blobs(0)
	highOrder := solvers.Ridge{Setup: solvers.Setup{Features: features.Spec{Order: 9, Divisor: 0.3}}}
	checkAgainstRefits(t, "a high order", train.Pick(indices.Sequence(90)), highOrder, selection.LeaveOneOut, 1e-4)
}

func TestLeaveOneOutByHand(t *testing.T) {
	data := datasets.Labelled(fixture.Column(0, 1, 2, 3, 4, 5).View(), []int{0, 0, 1, 0, 1, 1})
	leaveOneOut := selection.CrossValidation{Folds: selection.LeaveOneOut}
	runs := fixture.Must(leaveOneOut.Ridge(t.Context(), data, solvers.Ridge{}, []float64{1}))
	if s := runs[0].Score; s.Correct != 4 || s.Total != 6 {
		t.Errorf("got %d/%d, want 4/6", s.Correct, s.Total)
	}
}

func TestAFoldThatLeavesOneClassIsRefusedAtAnyWidth(t *testing.T) {
	for _, cols := range []int{2, 40} {
		x, _ := fixture.Clouds(1, 12, cols, 2)
		data := datasets.Labelled(x.View(), append(make([]int, 11), 1))
		_, err := selection.CrossValidation{Folds: 3}.Ridge(t.Context(), data, solvers.Ridge{}, []float64{1})
		if err == nil || !strings.Contains(err.Error(), "only one class") {
			t.Errorf("with %d columns, got %v", cols, err)
		}
	}
}

func TestAFailedSettingNeverWins(t *testing.T) {
	// With λ = 0 and row 3 left out, the second column is all zeros.
	x := linalg.NewView([]float64{0, 0, 1, 0, 2, 1, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0}, 8, 2)
	data := datasets.WithTargets(x, fixture.Column(0, 1, 2, 3, 4, 5, 6, 7))
	for _, folds := range []int{4, selection.LeaveOneOut} {
		cv := selection.CrossValidation{Folds: folds}
		runs := fixture.Must(cv.Ridge(t.Context(), data, solvers.Ridge{}, []float64{0, 100}))
		if best := fixture.Must(selection.Best(runs)); best != 1 || runs[0].Err == nil {
			t.Errorf("%d folds: the best is number %d, and λ = 0 gave %v", folds, best, runs[0].Err)
		}
	}
}

func TestDefaultLambdasFollowTheScale(t *testing.T) {
	grid := func(divisor float64) []float64 {
		setup := solvers.Setup{Features: features.Spec{Divisor: divisor}}
		return fixture.Must(selection.DefaultLambdas(t.Context(), setup, classic.Iris()))
	}
	if plain, small := grid(1), grid(1000); len(plain) != 20 || plain[0] != 3e3 || small[0] != 3e-3 {
		t.Errorf("the grids are %v and %v", plain, small)
	}
}

func TestGradientDescentOnIrisAtAnyRate(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	var methods []solvers.Method
	for _, eta := range []float64{10, 1, 0.1, 0.01} {
		methods = append(methods, solvers.Softmax{Descent: solvers.Descent{Eta: eta}})
	}
	capped := 0
	tenFolds := selection.CrossValidation{Folds: 10}
	for _, run := range fixture.Must(tenFolds.Run(t.Context(), solvers.Setup{}, fixture.UCIIris(), methods)) {
		first, second, _ := run.Score.MostConfused()
		capped += run.Capped
		if run.Score.Accuracy() < 0.92 || run.Score.Accuracy() > 0.99 || first != 1 || second != 2 {
			t.Errorf("got %v", run.Score.Fields())
		}
	}
	if capped <= 20 {
		t.Errorf("only %d of 40 runs hit the cap", capped)
	}
}

func ExampleCrossValidation_Ridge() {
	lambdas := []float64{1000, 3, 0.01}
	runs, err := selection.CrossValidation{}.Ridge(context.Background(), classic.Iris(), solvers.Ridge{}, lambdas)
	if err != nil {
		log.Fatal(err)
	}
	best, err := selection.Best(runs)
	fmt.Println(lambdas[best], runs[best].Score.Correct, err)
	// Output: 3 128 <nil>
}
