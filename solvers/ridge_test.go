package solvers_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/reference"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

func TestRidgeOnMNIST(t *testing.T) {
	set := fixture.MNIST(t)
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		for _, c := range []struct {
			divisor     float64
			intercept   solvers.Intercept
			train, test int
		}{
			{255, solvers.FreeIntercept, 8536, 1397},
			{255, solvers.PenalizedIntercept, 8536, 1397},
			{255, solvers.NoIntercept, 8883, 1466},
			{0, solvers.FreeIntercept, 8536, 1397}, {0, solvers.NoIntercept, 8884, 1466},
		} {
			setup := solvers.Setup{Engine: linalg.Engine{Backend: backend}, Features: features.Spec{Divisor: c.divisor}}
			model := fit(t, solvers.Ridge{Setup: setup, Intercept: c.intercept}, set.Train)
			wantCorrect(t, model, set.Train, 60000-c.train)
			wantCorrect(t, model, set.Test, 10000-c.test)
			if precision := model.Summary().Precision; precision != "float64" {
				t.Errorf("%v took %s", c, precision)
			}
		}
	})
}

func TestMNISTWeightsIgnoreThreadsAndBatching(t *testing.T) {
	set := fixture.MNIST(t)
	want := fit(t, solvers.Ridge{Setup: byPixel}, set.Train).Parameters()
	for _, threads := range []int{1, 3, 16} {
		setup := byPixel
		setup.Engine.Threads = threads
		got := fit(t, solvers.Ridge{Setup: setup}, fixture.Streamed(set.Train, 7001*threads)).Parameters()
		if !slices.Equal(got.Weights.Data, want.Weights.Data) || !slices.Equal(got.Intercept, want.Intercept) {
			t.Errorf("%d threads give other bits", threads)
		}
	}
}

func TestPredictingOneRowAllocatesNothing(t *testing.T) {
	set := fixture.MNIST(t)
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes pools drop their buffers")
	}
	model, pixels := fit(t, solvers.Ridge{Setup: byPixel}, set.Train), set.Test.All().Slice(0, 1).X
	row := pixels.Clone().Data
	allocations := testing.AllocsPerRun(100, func() {
		if fixture.Must(model.Predict(row)) != "7" || fixture.Must(model.PredictView(pixels)) != "7" {
			t.Error("the first test image is a 7")
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations a row", allocations)
	}
}

// The sizes take both rungs of the ladder, and the kinds take every way of summing.
func TestRidgeEqualsGonum(t *testing.T) {
	for _, shape := range [][2]int{{40, 6}, {9, 30}, {330, 120}, {130, 300}} {
		for n := range 2 * 3 * 8 {
			form, intercept := forms[n%2], intercepts[n/2%3]
			weighted, regress, onBytes := n/6&1 != 0, n/6&2 != 0, n/6&4 != 0
			x, labels := fixture.Clouds(n, shape[0], shape[1], 3)
			view := x.View()
			if onBytes {
				pixels := make([]uint8, len(x.Data))
				for i, cell := range x.Data {
					pixels[i] = uint8(min(math.Abs(cell), 255))
				}
				view = linalg.NewView(pixels, x.Rows, x.Cols)
			}
			data := datasets.Labelled(view, labels)
			if y, _ := fixture.Clouds(-n, x.Rows, 2, 2); regress {
				data = datasets.WithTargets(view, y)
			}
			if weights, _ := fixture.Clouds(n, x.Rows, 1, 1); weighted {
				floats.Mul(weights.Data, weights.Data)
				data = data.Weighted(weights.Data)
			}
			ridge := solvers.Ridge{Lambda: new(2.5), Intercept: intercept, Form: form}
			ridge.Features = []features.Spec{{}, {Divisor: 7}, {Standardize: true}}[n%5%3]
			model := fit(t, ridge, fixture.Streamed(data, 100))
			p := model.Parameters()
			want := fixture.Must(reference.Problem{
				Rows: data, Scaling: p.Features.Scaling, Classes: p.Classes, Lambda: 2.5,
				Free: intercept == solvers.FreeIntercept, Penalized: intercept == solvers.PenalizedIntercept,
			}.Solve(t.Context())).Weights
			name := fmt.Sprint(shape, form, intercept, weighted, regress, onBytes, ridge.Features)
			weights := slices.Concat(p.Weights.View().T().Clone().Data, p.Intercept)
			near(t, name, weights, mat.DenseCopyOf(want).RawMatrix().Data, 1e-9)
			reported := *model.Summary().Objective
			near(t, name+": objectives", []float64{reported}, []float64{objective(t, model, data, 2.5)}, 1e-8)
		}
	}
}

// objective returns what ridge minimizes, from its definition.
func objective(t *testing.T, model *solvers.Model, data *datasets.Memory, lambda float64) float64 {
	p, rows := model.Parameters(), data.All()
	sum, scores := lambda*floats.Dot(p.Weights.Data, p.Weights.Data), scoresOf(t, model, rows.X)
	if model.Summary().Intercept == solvers.PenalizedIntercept {
		sum += lambda * floats.Dot(p.Intercept, p.Intercept)
	}
	for i := range scores.Rows {
		misses := scores.Row(i)
		if rows.Labels == nil {
			floats.Sub(misses, rows.Targets.Row(i))
		} else {
			misses[slices.Index(p.Classes, rows.Classes[rows.Labels[i]])]--
		}
		sum += rows.Weight(i) * floats.Dot(misses, misses)
	}
	return sum
}

func TestRidgeByHand(t *testing.T) {
	classes := func(shift float64) datasets.Source {
		return datasets.Labelled(rowsOf(1, shift, shift+1, shift+2, shift+3), []int{0, 0, 1, 1})
	}
	for _, form := range forms {
		for name, c := range map[string]struct {
			data      datasets.Source
			lambda    float64
			intercept solvers.Intercept
			want      []float64 // slopes, then intercepts
		}{
			"free":      {classes(0), 1, solvers.FreeIntercept, []float64{-1. / 3, 1. / 3, 1, 0}},
			"penalized": {classes(0), 1, solvers.PenalizedIntercept, []float64{-7. / 39, 1. / 3, 8. / 13, 0}},
			"far away":  {classes(1e9), 1, solvers.FreeIntercept, []float64{-1. / 3, 1. / 3}},
			"weighted": {
				datasets.WithTargets(rowsOf(1, 0, 1, 2), fixture.Column(0, 0, 1)).Weighted([]float64{1, 1, 2}),
				1, "", []float64{0.4, 0},
			},
			"a line": {
				datasets.WithTargets(rowsOf(1, 0, 1, 2, 3), fixture.Column(1, 3, 5, 7)),
				1e-15, "", []float64{2, 1},
			},
		} {
			p := fit(t, solvers.Ridge{Lambda: &c.lambda, Intercept: c.intercept, Form: form}, c.data).Parameters()
			near(t, name+" "+string(form), slices.Concat(p.Weights.Data, p.Intercept)[:len(c.want)], c.want, 1e-14)
		}
	}
}

func TestDependentColumnsNeedAPenalty(t *testing.T) {
	for _, rows := range []int{20, 5000} {
		x, labels := fixture.Clouds(1, rows, 40*rows/5000+4, 2)
		for i := range rows {
			x.Row(i)[2] = x.At(i, 0)
		}
		data := datasets.Labelled(x.View(), labels)
		_, err := solvers.Ridge{Lambda: new(0.0)}.Fit(t.Context(), data)
		if wantError(t, err, "column 3", "not unique"); !errors.As(err, new(*solvers.UnresolvedError)) {
			t.Errorf("the error is a %T", err)
		}
		// Float64 cannot share the weight out evenly under so small a penalty.
		model := fit(t, solvers.Ridge{Lambda: new(1e-11)}, data)
		w := model.Parameters().Weights
		if model.Summary().Precision != "double-double" || math.Abs(w.At(0, 0)/w.At(0, 2)-1) > 1e-6 {
			t.Errorf("%s gives the twins %v and %v", model.Summary().Precision, w.At(0, 0), w.At(0, 2))
		}
	}
}

func TestStandardizingAConstantColumn(t *testing.T) {
	for _, form := range forms {
		x, labels := fixture.Clouds(1, 600, 100, 3)
		for i := range x.Rows {
			x.Row(i)[99] = 0.1
		}
		ridge := solvers.Ridge{Setup: standard, Form: form, Lambda: new(1.0)}
		without := x.Slice(0, x.Rows, 0, 99).View()
		near(t, "scores", scoresOf(t, fit(t, ridge, datasets.Labelled(x.View(), labels)), x.View()).Data,
			scoresOf(t, fit(t, ridge, datasets.Labelled(without, labels)), without).Data, 1e-10)
	}
}

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestNoFormBuildsTheLargeSquare(t *testing.T) {
	for form, shape := range map[solvers.Form][2]int{solvers.Dual: {10, 50_000}, solvers.Primal: {50_000, 10}} {
		data := fixture.Streamed(fixture.Labelled(1, shape[0], shape[1], 2), 4)
		if form == solvers.Primal {
			data = fixture.Streamed(fixture.Labelled(1, shape[0], shape[1], 2), 5000)
		}
		bytes := allocated(func() {
			if got := fit(t, solvers.Ridge{}, data).Summary().Form; got != form {
				t.Errorf("%v took the %s form", shape, got)
			}
		})
		if bytes > 200<<20 {
			t.Errorf("%v allocated %d bytes", shape, bytes)
		}
	}
}

func TestHugeProblemsAreRefusedBeforeAllocating(t *testing.T) {
	blank := linalg.NewView(make([]uint8, 20_000*784), 20_000, 784)
	data := datasets.Labelled(blank, slices.Repeat([]int{0, 1}, 10_000))
	for order, want := range map[int]string{2: "308505 columns", 30: "e+54 features"} {
		bytes := allocated(func() {
			setup := solvers.Setup{Features: features.Spec{Order: order}, MaxMemory: 1 << 30}
			_, err := solvers.Ridge{Setup: setup}.Fit(t.Context(), data)
			wantError(t, err, want)
		})
		if bytes > 1<<20 {
			t.Errorf("order %d allocated %d bytes", order, bytes)
		}
	}
}
