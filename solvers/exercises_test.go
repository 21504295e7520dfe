package solvers_test

import (
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/solvers"
)

func wantOutcomes(t *testing.T, model *solvers.Model, data datasets.Source, correct, indeterminate int) {
	t.Helper()
	if got := wantCorrect(t, model, data, correct).Indeterminate; got != indeterminate {
		t.Errorf("%d rows are indeterminate, want %d", got, indeterminate)
	}
}

func TestNearestMeansOnWine(t *testing.T) {
	train, test := fixture.WineHalves(t)
	model := fit(t, solvers.NearestMeans{Rule: solvers.OneVsRest}, train)
	wantOutcomes(t, model, train, 67, 13)
	wantOutcomes(t, model, test, 58, 16)
	model = fit(t, solvers.NearestMeans{}, train)
	wantOutcomes(t, model, train, 73, 0)
	wantOutcomes(t, model, test, 68, 0)
}

func TestDiscriminantAnalysisOnBuiltInSets(t *testing.T) {
	for _, iris := range []*datasets.Memory{classic.Iris(), fixture.UCIIris()} {
		wantCorrect(t, fit(t, solvers.LDA{}, iris), iris, 147)
	}
	gaussians := classic.Gaussians(521)
	wantCorrect(t, fit(t, solvers.QDA{}, gaussians), gaussians, 296)
}

func TestSoftmaxOnIris(t *testing.T) {
	for want, iris := range map[float64]*datasets.Memory{28.886317: classic.Iris(), 28.904084: fixture.UCIIris()} {
		model := fit(t, solvers.Softmax{}, iris)
		wantCorrect(t, model, iris, 146)
		if got := *model.Summary().Objective; !(math.Abs(got-want) <= 5e-7) {
			t.Errorf("the objective is %.7f, want %v", got, want)
		}
	}
}

func TestNearestMeansOnCourseTables(t *testing.T) {
	options := table.Options{Columns: []string{"1", "2"}}
	train := fixture.Table(t, "exercises/wine_train.csv", options)
	test := fixture.Table(t, "exercises/wine_test.csv", options)
	model := fit(t, solvers.NearestMeans{Rule: solvers.OneVsRest}, train)
	wantOutcomes(t, model, train, 66, 12)
	wantOutcomes(t, model, test, 63, 17)
	model = fit(t, solvers.NearestMeans{}, train)
	wantOutcomes(t, model, train, 71, 0)
	wantOutcomes(t, model, test, 69, 0)
}

func TestDiscriminantAnalysisOnCourseTables(t *testing.T) {
	train := fixture.Table(t, "exercises/dataTrain.csv", table.Options{})
	test := fixture.Table(t, "exercises/dataTest.csv", table.Options{})
	model := fit(t, solvers.QDA{}, train)
	wantCorrect(t, model, train, 318)
	wantConfusion(t, wantCorrect(t, model, test, 158).Confusion, [][]int{{33, 4, 13}, {7, 32, 11}, {2, 5, 93}})
	wantCorrect(t, fit(t, solvers.LDA{}, train), test, 148)
}
