package solvers_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

func wantConfusion(t *testing.T, got, want [][]int) {
	t.Helper()
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the confusion matrix is %v, want %v", got, want)
	}
}

func TestGivenMeans(t *testing.T) {
	means := linalg.Dense{Rows: 3, Cols: 2, Stride: 2, Data: []float64{0, -2, 0, 1, 2, 0}}
	two := fixture.Must(solvers.FromMeans([]string{"1", "2"}, means.Slice(0, 2, 0, 2), solvers.OneVsOne))
	for x2, want := range map[float64]string{-0.51: "1", -0.5: solvers.IndeterminateName, -0.49: "2"} {
		if got := fixture.Must(two.Predict([]float64{7, x2})); got != want {
			t.Errorf("x₂ = %v is in %s, want %s", x2, got, want)
		}
	}
	three := fixture.Must(solvers.FromMeans([]string{"1", "2", "3"}, means, solvers.Max))
	near(t, "scores", scoresOf(t, three, rowsOf(2, 0.5, -0.5, 0, 0)).Data, []float64{-1, -1, -1, -2, -0.5, -2}, 0)
}

func TestClassicalMethodsOnMNIST(t *testing.T) {
	set := fixture.MNIST(t)
	wantCorrect(t, fit(t, solvers.NearestMeans{Setup: byPixel}, set.Train), set.Test, 8203)
	wantCorrect(t, fit(t, solvers.QDA{Setup: byPixel, Reg: 0.1}, set.Train), set.Test, 9570)
	lda := fit(t, solvers.LDA{Setup: byPixel}, set.Train)
	if wantCorrect(t, lda, set.Test, 8730); lda.Summary().Dropped != 784-712 {
		t.Errorf("LDA dropped %d columns, want 72", lda.Summary().Dropped)
	}
}

func TestSingularCovariances(t *testing.T) {
	data := datasets.Labelled(rowsOf(2, 0, 0, 1, 0, 2, 0, 0, 3, 1, 5, 2, 3),
		[]string{"flat", "flat", "flat", "peak", "peak", "peak"})
	_, err := solvers.QDA{}.Fit(t.Context(), data)
	wantError(t, err, `class "flat"`, "singular")
	wantCorrect(t, fit(t, solvers.QDA{Reg: 0.1}, data), data, 6)

	// The second column is constant within each class, but not over all rows.
	data = datasets.Labelled(rowsOf(2, 0, 0.1, 1, 0.1, 3, 0.1, 0, 0.7, 1, 0.7, 2, 0.7), []int{0, 0, 0, 1, 1, 1})
	_, err = solvers.LDA{}.Fit(t.Context(), data)
	wantError(t, err, "column 2", "singular")
	wantCorrect(t, fit(t, solvers.LDA{Reg: 0.01}, data), data, 6)
}

func TestDiscriminantAnalysisIgnoresUnits(t *testing.T) {
	for _, method := range []solvers.Method{solvers.QDA{}, solvers.LDA{}} {
		x, labels := fixture.Clouds(1, 200, 4, 3)
		data := datasets.Labelled(x.View(), labels)
		want := evaluate(t, fit(t, method, data), data)
		for range 4 {
			floats.Scale(1e-3, x.Data)
			wantConfusion(t, evaluate(t, fit(t, method, data), data).Confusion, want.Confusion)
		}
	}
}

func TestLDADropsDependentColumns(t *testing.T) {
	x, labels := fixture.Clouds(1, 200, 6, 3)
	for i := range x.Rows {
		row := x.Row(i)
		row[3], row[4], row[5] = 0.3, row[0]-row[1]/3, row[2]
	}
	model, plain := fit(t, solvers.LDA{}, datasets.Labelled(x.View(), labels)), x.Slice(0, x.Rows, 0, 3).View()
	want := scoresOf(t, fit(t, solvers.LDA{}, datasets.Labelled(plain, labels)), plain)
	near(t, "scores", scoresOf(t, model, x.View()).Data, want.Data, 1e-10)
	if dropped := model.Summary().Dropped; dropped != 3 {
		t.Errorf("dropped %d columns, want 3", dropped)
	}
}

// Columns of zeros change nothing but the way to the answer: through the row space,
// or with too little memory for that, by a diagonal preconditioner.
func TestSoftmaxOnWideRows(t *testing.T) {
	x, labels := fixture.Clouds(1, 60, 5, 3)
	copy(x.Row(1), x.Row(0))
	wide := linalg.NewDense(60, 100)
	wide.Slice(0, 60, 0, 5).CopyFrom(x.View())
	for _, setup := range []solvers.Setup{
		{}, {Features: features.Spec{Standardize: true}}, {Features: features.Spec{Divisor: 3}},
	} {
		want := fit(t, solvers.Softmax{Setup: setup}, datasets.Labelled(x.View(), labels))
		for _, setup.MaxMemory = range []int64{0, 60_000} {
			got := fit(t, solvers.Softmax{Setup: setup}, datasets.Labelled(wide.View(), labels))
			near(t, "scores", scoresOf(t, got, wide.View()).Data, scoresOf(t, want, x.View()).Data, 1e-5)
			near(t, "objective", []float64{*got.Summary().Objective}, []float64{*want.Summary().Objective}, 1e-7)
		}
	}
}

func TestTheRowSpaceSavesIterations(t *testing.T) {
	x, labels := fixture.Clouds(1, 60, 20, 3)
	mix, _ := fixture.Clouds(2, 20, 100, 1)
	wide := linalg.NewDense(60, 100)
	linalg.Engine{}.Mul(wide, x.View(), mix.View())
	iterations := func(memory int64) int {
		softmax := solvers.Softmax{Setup: solvers.Setup{MaxMemory: memory}}
		return fit(t, softmax, datasets.Labelled(wide.View(), labels)).Summary().Iterations()
	}
	if with, without := iterations(0), iterations(60_000); 3*with > 2*without {
		t.Errorf("it takes %d iterations, and the diagonal takes %d", with, without)
	}
}

func TestIterationsAndLeveragesIgnoreThreads(t *testing.T) {
	data := fixture.Labelled(1, 3000, 5, 3)
	results := func(threads int) string {
		setup := solvers.Setup{Engine: linalg.Engine{Threads: threads}}
		ridge := solvers.Ridge{Setup: setup}
		held := fixture.Must(ridge.LeaveOut(t.Context(), data, solvers.Folds{}, []float64{1, 1e4}))
		weights := fit(t, solvers.Softmax{Setup: setup}, data).Parameters().Weights
		return fmt.Sprint(weights, held[0].Score.Confusion, held[1].Score.Confusion)
	}
	if one, three := results(1), results(3); one != three {
		t.Errorf("one thread gives %s, and three give %s", one, three)
	}
}

// Beside a huge column, XXᵀ rounds the others away.
func TestSoftmaxOnWideRowsKeepsSmallColumns(t *testing.T) {
	x, labels := fixture.Clouds(1, 60, 5, 3)
	for i := range x.Rows {
		x.Row(i)[0] *= 1e9
	}
	wide := linalg.NewDense(60, 100)
	wide.Slice(0, 60, 0, 5).CopyFrom(x.View())
	near(t, "scores", scoresOf(t, fit(t, solvers.Softmax{}, datasets.Labelled(wide.View(), labels)), wide.View()).Data,
		scoresOf(t, fit(t, solvers.Softmax{}, datasets.Labelled(x.View(), labels)), x.View()).Data, 1e-4)
}

// Large units make the penalty slight, and the loss falls by orders of magnitude.
func TestSoftmaxReachesTheMinimumOfSeparableRows(t *testing.T) {
	x, labels := fixture.Clouds(1, 40, 30, 4)
	floats.Scale(1000, x.Data)
	model := fit(t, solvers.Softmax{}, datasets.Labelled(x.View(), labels))
	residuals, p := scoresOf(t, model, x.View()), model.Parameters()
	if err := model.Probabilities(residuals); err != nil {
		t.Fatal(err)
	}
	for i, label := range labels {
		residuals.Row(i)[label]--
	}
	gradient := p.Weights.View().Clone()
	size := floats.Norm(gradient.Data, 2)
	linalg.Engine{}.MulAdd(gradient, 1, residuals.View().T(), x.View(), 2*solvers.DefaultSoftmaxLambda)
	falling := slices.IsSortedFunc(model.Summary().History, func(a, b float64) int { return cmp.Compare(b, a) })
	if slope := floats.Norm(gradient.Data, 2); !(slope < 1e-3*size) || !falling {
		t.Errorf("the gradient's norm is %g beside the weights' %g, after %v", slope, size, model.Summary().History)
	}
}

func TestSoftmaxEndsOnceRoundingHidesAnyGain(t *testing.T) {
	x, labels := fixture.Clouds(1, 60, 30, 3)
	for name, c := range map[string]struct {
		method solvers.Softmax
		data   *datasets.Memory
	}{
		"huge powers": {
			solvers.Softmax{Setup: solvers.Setup{Features: features.Spec{Order: 4}}},
			datasets.Labelled(rowsOf(2, 1000, 2000, 3000, 5000), []int{0, 1}),
		},
		"huge weights": {
			solvers.Softmax{Lambda: new(1e-6)},
			datasets.Labelled(x.View(), labels).Weighted(slices.Repeat([]float64{1e9}, 60)),
		},
	} {
		if score := evaluate(t, fit(t, c.method, c.data), c.data); score.Correct != score.Total {
			t.Errorf("%s: %d of %d separable rows are right", name, score.Correct, score.Total)
		}
	}
}

// A far row that the other rows' model already gets right adds nothing to the objective.
func TestSoftmaxSeesPastAnOutlier(t *testing.T) {
	for _, shape := range [][2]int{{20, 100}, {300, 4}, {30_000, 12}} {
		x, labels := fixture.Clouds(1, shape[0], shape[1], 3)
		rest := fit(t, solvers.Softmax{}, datasets.Labelled(x.Slice(1, x.Rows, 0, x.Cols).View(), labels[1:]))
		copy(x.Row(0), slices.Repeat([]float64{999999999}, x.Cols))
		labels[0] = floats.MaxIdx(scoresOf(t, rest, x.View()).Row(0))
		whole := fit(t, solvers.Softmax{}, datasets.Labelled(x.View(), labels)).Summary()
		got, want := *whole.Objective, *rest.Summary().Objective
		if !(math.Abs(got/want-1) < 1e-4) {
			t.Errorf("%v: the objective is %v, want %v", shape, got, want)
		}
	}
}

func TestSoftmaxOfHugeScores(t *testing.T) {
	scores := linalg.Dense{Rows: 1, Cols: 3, Stride: 3, Data: []float64{1000, 0, -1000}}
	onIris := fit(t, solvers.Softmax{}, classic.Iris())
	if err := onIris.Probabilities(scores); err != nil || !slices.Equal(scores.Data, []float64{1, 0, 0}) {
		t.Errorf("got %v, %v", scores.Data, err)
	}
}

func TestIterationsStopAtTheirCap(t *testing.T) {
	for _, method := range []solvers.Method{
		solvers.Softmax{Descent: solvers.Descent{MaxIterations: 3}},
		solvers.Sigmoid{Descent: solvers.Descent{MaxIterations: 3}},
	} {
		s := fit(t, method, classic.Iris()).Summary()
		if !s.Capped || s.Iterations() != 3 || !(s.History[3] < s.History[0]) {
			t.Errorf("%T: capped is %v, with history %v", method, s.Capped, s.History)
		}
	}
}

func TestSigmoidsOnGaussians(t *testing.T) {
	data := classic.Gaussians(521)
	model := fit(t, solvers.Sigmoid{Descent: solvers.Descent{Eta: 0.01, Seed: 521}}, data)
	if s := model.Summary(); s.Iterations() != 1543 || s.Capped || math.Abs(s.History[0]-111.235463) > 5e-7 {
		t.Errorf("%d updates from an objective of %.7f", s.Iterations(), s.History[0])
	}
	wantConfusion(t, evaluate(t, model, data).Confusion, [][]int{{117, 2, 1}, {1, 78, 1}, {3, 0, 97}})

	descent := solvers.Descent{Eta: 0.01, Seed: 521, Epsilon: new(0.0), MaxIterations: 1901}
	p := fit(t, solvers.Sigmoid{Descent: descent}, data).Parameters()
	const want = "[0.02528161 -2.23729285 2.44057305 4.60790215 -2.46097419 -2.26881565] " +
		"[-1.13651539 -4.28418412 -3.60810880]"
	if got := fmt.Sprintf("%.8f %.8f", p.Weights.View().T().Clone().Data, p.Intercept); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
