package solvers_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// A custom source yields whatever blocks it is given, and then calls end.
type custom struct {
	blocks []datasets.Block
	end    func()
}

func (custom) Schema() datasets.Schema { return datasets.Schema{Name: "custom", Features: 3} }

func (c custom) Blocks(context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		for _, block := range c.blocks {
			if !yield(block, nil) {
				return
			}
		}
		if c.end != nil {
			c.end()
		}
	}
}

func TestASourcesBlocksAreChecked(t *testing.T) {
	eachModel(t, func(t *testing.T, c suiteCase) {
		changed := func(change func(*datasets.Block)) custom {
			block := c.data.All()
			change(&block)
			return custom{blocks: []datasets.Block{{}, block}}
		}
		c.like(t, "transposed rows", changed(func(b *datasets.Block) { b.X = b.X.T().Clone().View().T() }), c.scores)
		for want, source := range map[string]custom{
			"no class number": changed(func(b *datasets.Block) { b.Classes = b.Classes[:2] }),
			"is repeated":     changed(func(b *datasets.Block) { b.Classes = []string{"1", "1", "2"} }),
			"do not fit":      changed(func(b *datasets.Block) { b.X = b.X.Slice(0, 150, 0, 2) }),
			"the weight -1":   changed(func(b *datasets.Block) { b.Weights = append(make([]float64, 149), -1) }),
		} {
			_, err := c.method(c.setup).Fit(t.Context(), source)
			wantError(t, err, want)
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancelling := custom{[]datasets.Block{c.data.All()}, cancel}
		if _, err := c.method(c.setup).Fit(ctx, cancelling); !errors.Is(err, context.Canceled) {
			t.Errorf("a fit that was cancelled after its rows gave %v", err)
		}
	})
}

func TestScoresDoNotCancelAgainstTheIntercept(t *testing.T) {
	x, _ := fixture.Clouds(1, 6000, 3, 1)
	y := linalg.NewDense(6000, 1)
	for i, cell := range x.Data {
		x.Data[i] = math.Round(cell * 4)
		y.Data[i/3] += x.Data[i] / 7
	}
	floats.AddConst(1e14, x.Data)
	model := fit(t, solvers.Ridge{Lambda: new(0.0)}, datasets.WithTargets(x.View(), y))
	near(t, "predictions", scoresOf(t, model, x.View()).Data, y.Data, 1e-9)
}

// Targets are summed about the mean of the first rows, which here all but vanish.
func TestSlightFirstRowsDoNotCostTheTargetsTheirDigits(t *testing.T) {
	x, _ := fixture.Clouds(1, 6000, 30, 1)
	y, weights := linalg.NewDense(6000, 1), slices.Repeat([]float64{1}, 6000)
	for i := range y.Data {
		if y.Data[i] = x.At(i, 0) / 7; i < 2000 {
			y.Data[i], weights[i] = 1e14, 1e-40
		}
	}
	data := datasets.InMemory(datasets.Schema{}, datasets.Block{X: x.View(), Targets: y, Weights: weights})
	model := fit(t, solvers.Ridge{Lambda: new(0.0)}, data)
	near(t, "predictions", scoresOf(t, model, x.View()).Data[2000:], y.Data[2000:], 1e-9)
}

func TestSoftmaxScoresDoNotCancelAgainstAnOffset(t *testing.T) {
	// Newton's method solves the small problem to the end, and L-BFGS the large one to its bound.
	for shape, tolerance := range map[[2]int]float64{{200, 3}: 1e-9, {20_000, 20}: 1e-2} {
		x, labels := fixture.Clouds(1, shape[0], shape[1], 3)
		for i, cell := range x.Data {
			x.Data[i] = math.Round(cell) // so that adding to it is exact
		}
		data := datasets.Labelled(x.View(), labels)
		want := probabilitiesOf(t, fit(t, solvers.Softmax{}, data), x.View())
		floats.AddConst(1e15, x.Data)
		model := fit(t, solvers.Softmax{}, data)
		near(t, "probabilities", probabilitiesOf(t, model, x.View()).Data, want.Data, tolerance)
	}
}

func TestStandardizingWhatUnderflowsIsRefused(t *testing.T) {
	x, labels := fixture.Clouds(1, 6000, 3, 2)
	floats.Scale(1e-170, x.Data)
	for _, method := range []solvers.Method{solvers.Ridge{Setup: standard}, solvers.NearestMeans{Setup: standard}} {
		_, err := method.Fit(t.Context(), datasets.Labelled(x.View(), labels))
		wantError(t, err, "other units")
	}
}

func TestOnlyLikeModelsAreScoredTogether(t *testing.T) {
	data := fixture.Labelled(1, 50, 3, 2)
	plain := fit(t, solvers.Ridge{Setup: standard}, data)
	square := fit(t, solvers.Ridge{Setup: solvers.Setup{Features: features.Spec{Standardize: true, Order: 2}}}, data)
	for _, models := range [][]*solvers.Model{{plain, square}, {square, plain}} {
		_, err := solvers.EvaluateAll(t.Context(), models, data, 0)
		wantError(t, err, "differ")
	}
}

func TestASmallDefaultStepIsNotConvergence(t *testing.T) {
	x, labels := fixture.Clouds(1, 500, 10, 2)
	floats.Scale(100, x.Data)
	brief := solvers.Sigmoid{Descent: solvers.Descent{MaxIterations: 50}}
	if s := fit(t, brief, datasets.Labelled(x.View(), labels)).Summary(); !s.Capped {
		t.Errorf("it stopped after %d updates with η = %g", s.Iterations(), s.Eta)
	}
}

// A draining source goes on from where its last reading stopped, as one over a channel does.
type draining struct{ blocks *[]datasets.Block }

func drainingRows(rows *datasets.Memory, each int) draining {
	return draining{new(slices.Collect(rows.All().Parts(each)))}
}

func (draining) Schema() datasets.Schema { return custom{}.Schema() }

func (d draining) Blocks(context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		for len(*d.blocks) > 0 {
			block := (*d.blocks)[0]
			*d.blocks = (*d.blocks)[1:]
			if !yield(block, nil) {
				return
			}
		}
	}
}

func TestASourceThatCanBeReadOnceLosesNoRows(t *testing.T) {
	if rows := fit(t, solvers.Softmax{}, drainingRows(fixture.Labelled(1, 100, 3, 3), 2)).Summary().Rows; rows != 100 {
		t.Errorf("softmax trained on %d rows", rows)
	}
	eachModel(t, func(t *testing.T, c suiteCase) {
		for _, rows := range []int{100, 5000} {
			if dual, ok := c.method(c.setup).(solvers.Ridge); ok && dual.Form == solvers.Dual && rows > 100 {
				continue
			}
			model, err := c.method(c.setup).Fit(t.Context(), drainingRows(fixture.Labelled(1, rows, 3, 3), 20))
			if err != nil {
				wantError(t, err, "can be read only once")
			} else if got := model.Summary().Rows; got != rows {
				t.Errorf("it trained on %d of %d rows", got, rows)
			}
		}
	})
}

// Each type's own rounding decides what is constant, and what depends on the rest.
func TestLDADropsWhatIsLeftByFloat32Rounding(t *testing.T) {
	x, labels := fixture.Clouds(1, 200, 4, 3)
	stored := make([]float32, len(x.Data))
	for i := range x.Rows {
		a, b := float32(x.At(i, 0)), float32(x.At(i, 1))
		copy(stored[4*i:], []float32{a, b, a + b, a/(a*a+1)*a + 1/(a*a+1)})
	}
	rows := linalg.NewView(stored, x.Rows, 4)
	dropped := fit(t, solvers.LDA{}, datasets.Labelled(rows, labels)).Summary().DroppedNames
	if !slices.Equal(dropped, []string{"x3", "x4"}) {
		t.Errorf("it dropped %v", dropped)
	}
	copied := datasets.Labelled(rows.Clone().View(), labels)
	if dropped := fit(t, solvers.LDA{}, copied).Summary().DroppedNames; dropped != nil {
		t.Errorf("as float64, it dropped %v", dropped)
	}
}
