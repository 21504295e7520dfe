package solvers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// Repeating rows, with their weight shared out, leaves the minimum where Newton's method finds
// it on the rows alone. So many rows take L-BFGS, and a tight limit keeps Newton's method from it.
func TestSoftmaxIsWithinItsGapOnManyRows(t *testing.T) {
	const copies = 400
	trials, unfinished := *harshTrials/8, 0
	if testing.Short() {
		trials = 2
	}
	for seed := range trials {
		p := newHarshProblem(seed)
		small, err := solvers.Softmax{Setup: p.setup}.Fit(t.Context(), p.data())
		if err != nil {
			t.Fatalf("seed %d, %v: %v", seed, p.traits, err)
		}
		var rows []int
		var weights []float64
		for n := range copies * len(p.labels) {
			rows, weights = append(rows, n%len(p.labels)), append(weights, p.weights[n%len(p.labels)]/copies)
		}
		minimum := *small.Summary().Objective
		for _, p.setup.MaxMemory = range []int64{0, 2 << 20} {
			softmax := solvers.Softmax{Setup: p.setup, Descent: solvers.Descent{MaxIterations: 200}}
			model, err := softmax.Fit(t.Context(), p.data().Pick(rows).Weighted(weights))
			if p.setup.MaxMemory > 0 && (err != nil || model.Summary().Capped) {
				unfinished++ // and it says so
				continue
			} else if err != nil {
				t.Fatalf("seed %d, %v: %v", seed, p.traits, err)
			}
			s, rounding := model.Summary(), 1e-5*minimum+1e-9
			above := *s.Objective - minimum
			if s.Gap == nil || !(above >= -rounding && above <= *s.Gap+rounding && *s.Gap <= 1e-4*minimum+rounding) {
				t.Errorf("seed %d, %v, limit %d: the objective is %v, want %v",
					seed, p.traits, p.setup.MaxMemory, *s.Objective, minimum)
			}
		}
	}
	if unfinished > 1+trials/3 {
		t.Errorf("L-BFGS alone could not finish %d of %d", unfinished, trials)
	}
}

// The tight limit stands for weights that are too many for Newton's method.
func TestLBFGSAloneGetsPastOutliers(t *testing.T) {
	for name, spoil := range map[string]func(x linalg.Dense){
		"a cell": func(x linalg.Dense) { x.Row(5)[2] = -1e9 },
		"a row":  func(x linalg.Dense) { floats.AddConst(1e9, x.Row(5)) },
		"several": func(x linalg.Dense) {
			x.Row(5)[1], x.Row(6)[1], x.Row(7)[1], x.Row(8)[3] = 999999, 999999, 999999, 1e8
		},
	} {
		x, labels := fixture.Clouds(1, 3000, 8, 4)
		spoil(x)
		data := datasets.Labelled(x.View(), labels)
		minimum := *fit(t, solvers.Softmax{}, data).Summary().Objective
		s := fit(t, solvers.Softmax{Setup: solvers.Setup{MaxMemory: 1 << 20}}, data).Summary()
		if s.Gap == nil || !(math.Abs(*s.Objective-minimum) <= 1e-4*minimum) || s.Iterations() > 500 {
			t.Errorf("%s: the objective is %v after %d iterations, want %v",
				name, *s.Objective, s.Iterations(), minimum)
		}
	}
}

func TestSoftmaxOnHeavyTails(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, labels := linalg.NewDense(150, 3), make([]int, 150)
	rows := exactRows{labels: labels, classes: 3}
	for i := range labels {
		labels[i] = random.IntN(3)
		var row vector
		for j := range x.Cols {
			if random.IntN(3) == 0 {
				x.Row(i)[j] = math.Round(math.Exp(float64(2+labels[i]*j) * 2 * random.NormFloat64()))
			}
			row = append(row, exactly(x.At(i, j)))
		}
		rows.x, rows.weights = append(rows.x, row), append(rows.weights, exactly(1))
	}
	summary := fit(t, solvers.Softmax{}, datasets.Labelled(x.View(), labels)).Summary()
	_, minimum := rows.softmax(zeroMatrix(3, 4), solvers.DefaultSoftmaxLambda)
	if !(math.Abs(*summary.Objective/minimum-1) <= 1e-9) || summary.Iterations() > 40 {
		t.Errorf("the objective is %v after %d iterations, want %v", *summary.Objective, summary.Iterations(), minimum)
	}
}

// With no penalty the weights need not be unique, and the least objective may be only a limit.
func TestSoftmaxWithNoPenalty(t *testing.T) {
	unpenalized := solvers.Softmax{Lambda: new(0.0)}
	x, labels := fixture.Clouds(1, 300, 4, 3)
	for i := range x.Rows {
		x.Row(i)[2], x.Row(i)[3] = 7, x.At(i, 0)-x.At(i, 1)/4
	}
	objective := func(x linalg.Dense, labels []int) float64 {
		summary := fit(t, unpenalized, datasets.Labelled(x.View(), labels)).Summary()
		if summary.Gap == nil {
			t.Fatal("there is no bound")
		}
		return *summary.Objective
	}
	want := objective(x.Slice(0, 300, 0, 2), labels)
	near(t, "objectives with dependent columns", []float64{objective(x, labels)}, []float64{want}, 1e-9)

	want = objective(x.Slice(10, 300, 0, 2), labels[10:])
	for i := range 10 {
		x.Row(i)[0], labels[i] = 100+float64(i), 3
	}
	separable := objective(x.Slice(0, 300, 0, 2), labels)
	near(t, "objectives with a separable class", []float64{separable}, []float64{want}, 1e-9)
	if got := objective(fixture.Column(0, 1, 2, 3), []int{0, 0, 1, 1}); !(got <= 1e-10) {
		t.Errorf("separable rows have the objective %v", got)
	}

	x, labels = fixture.Clouds(1, 300, 40, 60)
	s := fit(t, unpenalized, datasets.Labelled(x.View(), labels)).Summary()
	if !(*s.Objective <= 1e-9) || s.Iterations() > 50 {
		t.Errorf("60 separable classes have the objective %v after %d iterations", *s.Objective, s.Iterations())
	}
}

// Where a column is a category, the minimum is the entropy of the classes within its levels.
// Any level that lacks a class puts that minimum at infinity.
func TestSoftmaxWithNoPenaltyOnCategories(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows, levels, classes := 6+random.IntN(30), 2+random.IntN(4), 2+random.IntN(4)
		x, labels, counts := linalg.NewDense(rows, levels), make([]int, rows), linalg.NewDense(levels, classes)
		for i := range labels {
			level := random.IntN(levels)
			labels[i] = min(i, random.IntN(classes), classes-1)
			if i == 1 {
				labels[i] = 1
			}
			x.Row(i)[level] = 1
			counts.Row(level)[labels[i]]++
		}
		var want float64
		for level := range levels {
			for _, count := range counts.Row(level) {
				if count > 0 {
					want -= count * math.Log(count/floats.Sum(counts.Row(level)))
				}
			}
		}
		s := fit(t, solvers.Softmax{Lambda: new(0.0)}, datasets.Labelled(x.View(), labels)).Summary()
		if s.Gap == nil || !(math.Abs(*s.Objective-want) <= 1e-8) {
			t.Errorf("seed %d: the objective is %v, want %v", seed, *s.Objective, want)
		}
	}
}

// The penalty is nothing to a timestamp, so a copy of one changes no minimum. The tight limit
// stands for weights that are too many for Newton's method.
func TestSoftmaxOnTimestamps(t *testing.T) {
	x, labels := fixture.Clouds(1, 3000, 9, 4)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range x.Rows {
		start := 1.7e18 + 3e16*random.Float64()
		copy(x.Row(i)[6:], []float64{start, start + 1e11*random.Float64(), start})
	}
	minimum := *fit(t, solvers.Softmax{}, datasets.Labelled(x.Slice(0, 3000, 0, 8).View(), labels)).Summary().Objective
	for _, limit := range []int64{0, 1 << 20} {
		softmax := solvers.Softmax{Setup: solvers.Setup{MaxMemory: limit}}
		s := fit(t, softmax, datasets.Labelled(x.View(), labels)).Summary()
		if s.Gap == nil || !(math.Abs(*s.Objective-minimum) <= 1e-4*minimum) {
			t.Errorf("limit %d: the objective is %v after %d iterations, want %v",
				limit, *s.Objective, s.Iterations(), minimum)
		}
	}
}

func TestWholeNumbersInANarrowTypeAreNotConstant(t *testing.T) {
	var counts []float32
	var years []float16.Float16
	var labels []int
	for i := range 300 {
		counts, years = append(counts, float32(1e7+i%6)), append(years, float16.Fromfloat32(float32(2019+i%6/2)))
		labels = append(labels, i%6/2)
	}
	for _, x := range []linalg.View{linalg.NewView(counts, 300, 1), linalg.NewView(years, 300, 1)} {
		data := datasets.Labelled(x, labels)
		model := fit(t, solvers.NearestMeans{Setup: solvers.Setup{Features: features.Spec{Standardize: true}}}, data)
		if spread := model.Parameters().Features.Scaling.Divisor[0]; !(spread > 0.8 && spread < 1.8) {
			t.Errorf("%d-byte numbers are divided by %v", x.ElementSize(), spread)
		}
	}
}

func TestSoftmaxOnMNISTIsWithinItsGap(t *testing.T) {
	const minimum = 13927.062 // to three decimals, by 150 iterations
	s := fit(t, solvers.Softmax{Setup: byPixel}, fixture.MNIST(t).Train).Summary()
	if above := *s.Objective - minimum; !(above > -1e-3 && above <= *s.Gap && *s.Gap <= 1.4) || s.Iterations() > 30 {
		t.Errorf("the objective is %v after %d iterations, and the bound is %v", *s.Objective, s.Iterations(), *s.Gap)
	}
}

func TestLargeSoftmaxIgnoresThreads(t *testing.T) {
	x, labels := fixture.Clouds(1, 6000, 40, 5)
	floats.Scale(3, x.Data)
	weights := func(threads int) string {
		softmax := solvers.Softmax{Setup: solvers.Setup{Engine: linalg.Engine{Threads: threads}}}
		return fmt.Sprint(fit(t, softmax, datasets.Labelled(x.View(), labels)).Parameters().Weights)
	}
	if weights(1) != weights(3) {
		t.Error("three threads give other bits than one")
	}
}
