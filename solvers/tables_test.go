package solvers_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// A tableShape says what a seeded table has. Its categories come between its numbers.
type tableShape struct {
	rows, numbers     int
	levels            []int // of each category; the last ones are rare
	offset            float64
	weighted, regress bool
}

func (s tableShape) make(seed int) *datasets.Memory {
	random := rand.New(rand.NewPCG(uint64(seed), 7))
	kinds := make([]datasets.Kind, s.numbers)
	for j := range kinds {
		kinds[j].Gaps = j%2 == 0
	}
	for n, count := range s.levels {
		kind := datasets.Kind{Category: true}
		for level := range count {
			kind.Levels = append(kind.Levels, fmt.Sprintf("v%04d", level))
		}
		kinds = slices.Insert(kinds, min(2*n, len(kinds)), kind)
	}
	x, y := linalg.NewDense(s.rows, len(kinds)), linalg.NewDense(s.rows, 2)
	block := datasets.Block{X: x.View(), Classes: []string{"a", "b", "c"}}
	for i := range s.rows {
		signal := random.NormFloat64()
		for j, kind := range kinds {
			cell := random.NormFloat64()
			if kind.Category {
				cell = math.Floor(math.Pow(random.Float64(), 3) * float64(len(kind.Levels)))
			}
			signal += math.Sin(cell + float64(j))
			if x.Row(i)[j] = cell; !kind.Category {
				x.Row(i)[j] += s.offset
			}
			if kind.Gaps && random.IntN(8) == 0 {
				x.Row(i)[j] = math.NaN()
			}
		}
		copy(y.Row(i), []float64{signal + 100, signal * signal})
		block.Labels = append(block.Labels, int32(math.Abs(signal)*2)%3)
		if s.weighted {
			block.Weights = append(block.Weights, float64(random.IntN(7))/3)
		}
	}
	if s.regress {
		block.Labels, block.Classes, block.Targets = nil, nil, y
	}
	return datasets.InMemory(datasets.Schema{Kinds: kinds}, block)
}

// byHand encodes rows with plain loops, as the training rows teach.
func byHand(train, rows *datasets.Memory, standardize bool) *datasets.Memory {
	taught := train.All()
	var numbers, gaps, levels []func(row []float64) float64
	is := func(condition bool) float64 { return map[bool]float64{true: 1}[condition] }
	for j, kind := range train.Schema().Kinds {
		met := map[float64]bool{}
		var sum, squares, present, all float64
		first := math.NaN()
		for i := range taught.Len() {
			cell, w := taught.X.At(i, j), taught.Weight(i)
			all += w
			if w > 0 && !math.IsNaN(cell) {
				if math.IsNaN(first) {
					first = cell
				}
				met[cell] = true
				sum, squares, present = sum+w*(cell-first), squares+w*(cell-first)*(cell-first), present+w
			}
		}
		for level := range kind.Levels {
			if met[float64(level)] {
				levels = append(levels, func(row []float64) float64 { return is(row[j] == float64(level)) })
			}
		}
		if kind.Category {
			continue
		}
		mean, centre, divisor := first+sum/present, 0.0, 1.0
		if standardize {
			centre, divisor = mean, math.Sqrt((squares-sum*sum/present)/all)
		}
		numbers = append(numbers, func(row []float64) float64 {
			if math.IsNaN(row[j]) {
				return (mean - centre) / divisor
			}
			return (row[j] - centre) / divisor
		})
		if present < all*(1-1e-9) {
			gaps = append(gaps, func(row []float64) float64 { return is(math.IsNaN(row[j])) })
		}
	}
	block, columns := rows.All(), slices.Concat(numbers, gaps, levels)
	raw, x := block.X.Clone(), linalg.NewDense(block.Len(), len(columns))
	for i := range x.Rows {
		for j, column := range columns {
			x.Row(i)[j] = column(raw.Row(i))
		}
	}
	block.X = x.View()
	return datasets.InMemory(datasets.Schema{}, block)
}

func scoresOn(model *solvers.Model, rows datasets.Source) linalg.Dense {
	held := fixture.Must(datasets.Load(context.Background(), datasets.Conform(rows, model.Schema()), math.MaxInt))
	scores := linalg.NewDense(held.Schema().Rows, model.Outputs())
	fixture.Must(0, model.Scores(scores, held.All().X))
	return scores
}

func wantNear(t *testing.T, what string, got, want linalg.Dense) {
	t.Helper()
	if len(got.Data) != len(want.Data) {
		t.Fatalf("%s: got %d numbers, want %d", what, len(got.Data), len(want.Data))
	}
	worst := floats.Distance(got.Data, want.Data, math.Inf(1))
	if !(worst <= 2e-6*floats.Norm(want.Data, math.Inf(1))) {
		t.Errorf("%s: they differ by %g, in numbers up to %g", what, worst, floats.Norm(want.Data, math.Inf(1)))
	}
}

var everyIntercept = []solvers.Intercept{solvers.FreeIntercept, solvers.NoIntercept, solvers.PenalizedIntercept}

var tableShapes = []tableShape{
	{rows: 40, numbers: 3, levels: []int{4, 60}},
	{rows: 6000, numbers: 5, levels: []int{3, 40, 200}, weighted: true},
	{rows: 6000, numbers: 2, levels: []int{7, 9}, offset: 1e6, regress: true},
	{rows: 5000, levels: []int{5, 30}, regress: true, weighted: true},
	{rows: 5000, numbers: 40},
}

func TestATableGivesTheFitOfItsEncodedRows(t *testing.T) {
	for seed, shape := range tableShapes {
		train, test := shape.make(seed), shape.make(seed+100)
		for _, standardize := range []bool{false, true} {
			methods := func(setup solvers.Setup) map[string]solvers.Method {
				all := map[string]solvers.Method{}
				for _, intercept := range everyIntercept {
					all[string(intercept)] = solvers.Ridge{Setup: setup, Intercept: intercept}
				}
				if !shape.regress {
					all["means"] = solvers.NearestMeans{Setup: setup}
					all["lda"] = solvers.LDA{Setup: setup, Reg: 0.1}
					all["qda"] = solvers.QDA{Setup: setup, Reg: 0.1}
					descent := solvers.Descent{Eta: 1e-4, MaxIterations: 5}
					all["sigmoid"] = solvers.Sigmoid{Setup: setup, Descent: descent}
				}
				return all
			}
			plain := methods(solvers.Setup{})
			encoded, encodedTest := byHand(train, train, standardize), byHand(train, test, standardize)
			for name, method := range methods(solvers.Setup{Features: features.Spec{Standardize: standardize}}) {
				got := fixture.Must(method.Fit(t.Context(), fixture.Streamed(train, 1700)))
				want := fixture.Must(plain[name].Fit(t.Context(), encoded))
				what := fmt.Sprintf("%+v, %s, standardize %v", shape, name, standardize)
				wantNear(t, what+": weights", got.Parameters().Weights, want.Parameters().Weights)
				wantNear(t, what+": scores", scoresOn(got, test), scoresOn(want, encodedTest))
			}
		}
	}
}

func TestATablesSumsMergeAndGiveTheirOwnMeans(t *testing.T) {
	for seed, shape := range tableShapes {
		all := shape.make(seed)
		ridge := solvers.Ridge{Lambda: new(0.01), Form: solvers.Primal}
		ridge.Features.Standardize = seed%2 == 0
		want := fixture.Must(ridge.Fit(t.Context(), all))
		for _, precision := range []sums.Precision{sums.Float64, sums.DoubleDouble} {
			var parts []*sums.Sums
			numbers := indices.Sequence(shape.rows)
			for _, rows := range [][]int{numbers[:1], numbers[1:4], numbers[4:30], numbers[30:]} {
				part, err := sums.Of(t.Context(), all.Pick(rows), sums.Options{Precision: precision})
				if !errors.Is(err, sums.ErrNoRows) {
					parts = append(parts, fixture.Must(part, err))
				}
			}
			var total *sums.Sums
			for _, part := range parts {
				total = fixture.Must(sums.Merge(linalg.Engine{}, total, part))
			}
			got, err := ridge.FitSums(t.Context(), total)
			if err != nil && precision == sums.Float64 && shape.offset > 0 {
				continue // they may be too coarse, but never wrong
			}
			what := fmt.Sprintf("%+v in %v", shape, precision)
			wantNear(t, what, fixture.Must(got, err).Parameters().Weights, want.Parameters().Weights)
			wantNear(t, what, scoresOn(got, all), scoresOn(want, all))
		}
	}
}

// The first part fills its gap with 1e8, which swamps float64 sums once all parts share a mean near 0.
func TestAPartWhoseMeanIsAnOutlierGivesSixDigitsOrARefusal(t *testing.T) {
	all := tableShape{rows: 2000, numbers: 2, regress: true, weighted: true}.make(1)
	block := all.All()
	x := block.X.Clone()
	x.Row(0)[0], x.Row(1)[0] = 1e8, math.NaN()
	block.Weights[0], block.Weights[1] = 1e-16, 1
	block.X = x.View()
	all = datasets.InMemory(all.Schema(), block)
	ridge := solvers.Ridge{Form: solvers.Primal}
	want := fixture.Must(ridge.Fit(t.Context(), all))
	numbers := indices.Sequence(block.Len())
	for _, precision := range []sums.Precision{sums.Float64, sums.DoubleDouble} {
		options := sums.Options{Precision: precision}
		first := fixture.Must(sums.Of(t.Context(), all.Pick(numbers[:2]), options))
		rest := fixture.Must(sums.Of(t.Context(), all.Pick(numbers[2:]), options))
		got, err := ridge.FitSums(t.Context(), fixture.Must(sums.Merge(linalg.Engine{}, first, rest)))
		if err == nil || precision == sums.DoubleDouble {
			wantNear(t, precision.String(), fixture.Must(got, err).Parameters().Weights, want.Parameters().Weights)
		}
	}
}

func TestEachFoldLearnsItsOwnEncoding(t *testing.T) {
	shapes := append(slices.Clone(tableShapes),
		tableShape{rows: 300, levels: []int{3, 90}, regress: true},
		tableShape{rows: 30, levels: []int{8, 90, 70}, regress: true, weighted: true},
	)
	for seed, shape := range shapes {
		data := shape.make(seed)
		if shape.numbers > 0 && shape.regress { // one fold's mean is then far from the others'
			x := data.All().X.Clone()
			x.Row(5)[1] = 1e13
			rows := data.All()
			rows.X = x.View()
			data = datasets.InMemory(data.Schema(), rows)
		}
		cv := selection.CrossValidation{Folds: 3}
		if shape.rows <= 300 {
			cv.Folds = selection.LeaveOneOut
		}
		ridge := solvers.Ridge{Lambda: new(0.5)}
		got := fixture.Must(cv.Ridge(t.Context(), data, ridge, []float64{0.5}))[0].Score
		want := fixture.Must(cv.Run(t.Context(), solvers.Setup{}, data, []solvers.Method{ridge}))[0].Score
		if shape.regress && math.Abs(got.RMSE()/want.RMSE()-1) > 1e-6 || !shape.regress && got.Correct != want.Correct {
			t.Errorf("%+v: got %v, and refitting gives %v", shape, got, want)
		}
	}
}

func TestOneHotColumnsNeedNoDoubleDouble(t *testing.T) {
	data := tableShape{rows: 200_000, numbers: 2, levels: []int{2, 5, 300}}.make(1)
	heavy := data.Weighted(slices.Repeat([]float64{1000}, 200_000)) // as 200 million rows
	for _, intercept := range everyIntercept {
		model := fixture.Must(solvers.Ridge{Intercept: intercept}.Fit(t.Context(), heavy))
		if rung := model.Summary().Rung; rung != "float64" {
			t.Errorf("with the intercept %s, the rung is %s", intercept, rung)
		}
	}

	// A category that another determines is dependent in other ways too.
	rows, schema := data.All(), data.Schema()
	x := rows.X.Clone()
	for i := range x.Rows {
		x.Row(i)[2] = float64(int(x.Row(i)[4]) % 5)
	}
	rows.X = x.View()
	nested := datasets.InMemory(schema, rows)
	got := fixture.Must(solvers.Ridge{}.Fit(t.Context(), nested))
	if rung := got.Summary().Rung; rung == "double-double" {
		t.Errorf("with nested categories, the rung is %s", rung)
	}
}

func TestThreadsChangeNoBitOfATablesFit(t *testing.T) {
	data := tableShape{rows: 70_000, numbers: 4, levels: []int{3, 50}, weighted: true, regress: true}.make(2)
	var weights [2][]float64
	for n, threads := range []int{1, 5} {
		setup := solvers.Setup{Engine: linalg.Engine{Threads: threads}}
		model := fixture.Must(solvers.Ridge{Setup: setup}.Fit(t.Context(), data))
		weights[n] = append(model.Parameters().Weights.Data, model.Parameters().Features.Encoding.Means...)
	}
	if !slices.Equal(weights[0], weights[1]) {
		t.Error("the weights or the means differ")
	}
}
