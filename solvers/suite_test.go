package solvers_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/solvers"
)

var methods = map[string]func(solvers.Setup) solvers.Method{
	"ridge": func(s solvers.Setup) solvers.Method { return solvers.Ridge{Setup: s, Lambda: new(0.1)} },
	"dual ridge": func(s solvers.Setup) solvers.Method {
		return solvers.Ridge{Setup: s, Lambda: new(0.1), Form: solvers.Dual}
	},
	"nearest means": func(s solvers.Setup) solvers.Method { return solvers.NearestMeans{Setup: s} },
	"ovr": func(s solvers.Setup) solvers.Method {
		return solvers.NearestMeans{Setup: s, Rule: solvers.OneVsRest}
	},
	"ovo": func(s solvers.Setup) solvers.Method {
		return solvers.NearestMeans{Setup: s, Rule: solvers.OneVsOne}
	},
	"qda":     func(s solvers.Setup) solvers.Method { return solvers.QDA{Setup: s, Reg: 0.01} },
	"lda":     func(s solvers.Setup) solvers.Method { return solvers.LDA{Setup: s} },
	"softmax": func(s solvers.Setup) solvers.Method { return solvers.Softmax{Setup: s} },
	"descent": func(s solvers.Setup) solvers.Method {
		return solvers.Softmax{Setup: s, Descent: solvers.Descent{Eta: 1e-5, MaxIterations: 30}}
	},
	"sigmoid": func(s solvers.Setup) solvers.Method {
		return solvers.Sigmoid{Setup: s, Descent: solvers.Descent{Eta: 1e-4, MaxIterations: 30}}
	},
}

// A suiteCase is one method and feature map, with a model fitted to the data.
type suiteCase struct {
	method func(solvers.Setup) solvers.Method
	setup  solvers.Setup
	data   *datasets.Memory
	model  *solvers.Model
	scores linalg.Dense
}

func eachModel(t *testing.T, test func(*testing.T, suiteCase)) {
	setups := map[string]solvers.Setup{
		"plain": {}, "divided": {Features: features.Spec{Divisor: 3}}, "standard": standard,
		"polynomial": {Features: features.Spec{Standardize: true, Order: 2}}, "balanced": {BalanceClasses: true},
	}
	for name, method := range methods {
		for setupName, setup := range setups {
			t.Run(name+"/"+setupName, func(t *testing.T) {
				c := suiteCase{method: method, setup: setup, data: fixture.Labelled(1, 150, 3, 3)}
				c.model = fit(t, method(setup), c.data)
				c.scores = scoresOf(t, c.model, c.data.All().X)
				test(t, c)
			})
		}
	}
}

// like checks that a fit on other rows scores the case's rows the same.
func (c suiteCase) like(t *testing.T, what string, data datasets.Source, want linalg.Dense) {
	t.Helper()
	near(t, what, scoresOf(t, fit(t, c.method(c.setup), data), c.data.All().X).Data, want.Data, 1e-5)
}

func TestPredictionIsTheBestScore(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		classes := make([]int, c.scores.Rows)
		if err := c.model.Classify(classes, c.data.All().X); err != nil {
			t.Fatal(err)
		}
		for i, class := range classes {
			mayAbstain := c.model.Parameters().Rule != solvers.Max
			abstains := class == metrics.Indeterminate && mayAbstain
			if class != floats.MaxIdx(c.scores.Row(i)) && !abstains {
				t.Fatalf("row %d is given class %d, with scores %v", i, class, c.scores.Row(i))
			}
			name, err := c.model.Predict(c.data.All().Slice(i, i+1).X.Clone().Data)
			if name != c.model.ClassName(class) || err != nil {
				t.Fatalf("row %d alone is given %q (%v), and %q among the others",
					i, name, err, c.model.ClassName(class))
			}
		}
	})
}

func TestProbabilitiesSumToOne(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		best := floats.MaxIdx(c.scores.Row(0))
		if err := c.model.Probabilities(c.scores); !c.model.HasProbabilities() {
			wantError(t, err, "no probabilities")
			return
		}
		for i := range c.scores.Rows {
			row := c.scores.Row(i)
			if math.Abs(floats.Sum(row)-1) > 1e-14 || floats.Min(row) < 0 || i == 0 && floats.MaxIdx(row) != best {
				t.Fatalf("row %d has probabilities %v", i, row)
			}
		}
	})
}

func TestOrderBatchingAndBackendChangeOnlyRounding(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		backwards := indices.Sequence(150)
		slices.Reverse(backwards)
		c.like(t, "reversed rows", c.data.Pick(backwards), c.scores)
		c.like(t, "small blocks", fixture.Streamed(c.data, 7), c.scores)
		for _, c.setup.Engine.Backend = range kernels.Available() {
			c.like(t, c.setup.Engine.Backend.Name(), c.data, c.scores)
		}
	})
}

func TestWeightsAreRepeatedRows(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		var repeated []int
		weights := make([]float64, 150)
		for i := range weights {
			weights[i], repeated = float64(i%3), append(repeated, slices.Repeat([]int{i}, i%3)...)
		}
		want := scoresOf(t, fit(t, c.method(c.setup), c.data.Pick(repeated)), c.data.All().X)
		c.like(t, "weighted rows", c.data.Weighted(weights), want)
	})
}

func TestSavedModelScoresTheSame(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		var file bytes.Buffer
		if err := modelfile.Write(&file, c.model); err != nil {
			t.Fatal(err)
		}
		loaded := fixture.Must(modelfile.Decode(file.Bytes()))
		sameScores := slices.Equal(scoresOf(t, loaded, c.data.All().X).Data, c.scores.Data)
		if !sameScores || evaluate(t, loaded, c.data).Correct != evaluate(t, c.model, c.data).Correct {
			t.Error("the loaded model differs")
		}
	})
}

func TestModelsAreSafeForConcurrentUse(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		var users sync.WaitGroup
		for range 3 {
			users.Go(func() {
				clear(c.model.Parameters().Intercept) // a copy
				scores := linalg.NewDense(c.scores.Rows, c.scores.Cols)
				err := c.model.Scores(scores, c.data.All().X)
				if err != nil || !slices.Equal(scores.Data, c.scores.Data) {
					t.Errorf("the scores changed (%v)", err)
				}
			})
		}
		users.Wait()
	})
}

func TestBadInputIsRefused(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		refit := func(data datasets.Source) error {
			_, err := c.method(c.setup).Fit(t.Context(), data)
			return err
		}
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			x, labels := fixture.Clouds(1, 150, 3, 3)
			x.Row(41)[2] = bad
			wantError(t, refit(fixture.Streamed(datasets.Labelled(x.View(), labels), 20)), "row 42, column 3")
			wantError(t, c.model.Classify(labels, x.View()), "row 42, column 3")
			wantError(t, refit(c.data.Weighted(slices.Repeat([]float64{bad}, 150))), "weight")
		}
		x, labels := fixture.Clouds(1, 150, 3, 3)
		wantError(t, refit(datasets.Labelled(x.View(), labels[1:])), "150 rows but 149 labels")
		wantError(t, refit(datasets.Labelled(x.View(), make([]int, 150))), "only one class")
		wantError(t, refit(datasets.InMemory(datasets.Schema{}, datasets.Block{X: x.View()})), "no labels")
		wantError(t, refit(c.data.Pick(nil)), "no rows")
		wantError(t, refit(c.data.Weighted(make([]float64, 150))), "no rows")
		wantError(t, c.model.Classify(labels, x.Slice(0, 150, 0, 2).View()), "2 columns")
		wantError(t, c.model.Classify(nil, x.Slice(0, 0, 0, 3).View()), "no rows")
		x.Row(7)[0] = 1e200
		wantError(t, refit(datasets.Labelled(x.View(), labels)), "overflow")

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := c.method(c.setup).Fit(cancelled, c.data); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled fit gave %v", err)
		}
	})
}

// The rows are many enough to share out, and not bytes, so sums are rounded.
func TestThreadsChangeNoBits(t *testing.T) {
	for name, method := range methods {
		data := fixture.Labelled(2, 2500, 70, 4)
		if testing.Short() || name == "dual ridge" {
			data = fixture.Labelled(2, 400, 70, 4)
		}
		on := func(threads int) []float64 {
			setup := solvers.Setup{Engine: linalg.Engine{Threads: threads}}
			return scoresOf(t, fit(t, method(setup), data), data.All().X).Data
		}
		if !slices.Equal(on(1), on(5)) {
			t.Errorf("%s gives other bits on five threads than on one", name)
		}
	}
}

func TestAMeanThatDwarfsTheSpreadChangesNoPrediction(t *testing.T) {
	for _, name := range []string{"ridge", "dual ridge", "nearest means", "ovr", "qda", "lda", "softmax"} {
		x, labels := fixture.Clouds(3, 600, 90, 3)
		for i, cell := range x.Data {
			x.Data[i] = math.Round(cell*64) / 64 // so that adding to it is exact
		}
		data := datasets.Labelled(x.View(), labels)
		want := evaluate(t, fit(t, methods[name](solvers.Setup{}), data), data)
		floats.AddConst(1e9, x.Data)
		got := evaluate(t, fit(t, methods[name](solvers.Setup{}), data), data)
		if !slices.EqualFunc(got.Confusion, want.Confusion, slices.Equal) {
			t.Errorf("%s gives %v, and %v near the origin", name, got.Confusion, want.Confusion)
		}
	}
}
