package sums_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// Enough rows and columns for groups of equal weight to go to the integer kernels.
const byteRows, byteCols = 1500, 53

// randomBytes returns bytes whose first column is constant.
func randomBytes[T uint8 | int8](seed uint64) linalg.View {
	random := rand.New(rand.NewPCG(seed, 0))
	data := make([]T, byteRows*byteCols)
	for i := range data {
		data[i] = T(random.Uint32())
		if i%byteCols == 0 {
			data[i] = 101
		}
	}
	return linalg.NewView(data, byteRows, byteCols)
}

func labelled(x linalg.View) *datasets.Memory {
	return datasets.Labelled(x, slices.Repeat([]string{"b", "a", "b", "c", "b"}, byteRows/5))
}

func targeted(x linalg.View) *datasets.Memory {
	y, _ := fixture.Clouds(2, byteRows, 2, 3)
	for i := range y.Data {
		y.Data[i] += 1e6
	}
	return datasets.WithTargets(x, y)
}

// fewWeights returns three common weights, some zeros, and some that occur once.
func fewWeights() []float64 {
	weights := slices.Repeat([]float64{0.1, 1e3 / 7, 0.1, 3, 0.1, 0}, byteRows/6)
	for i := 0; i < byteRows; i += 61 {
		weights[i] = 1 / float64(11+i)
	}
	return weights
}

func sumOf(t *testing.T, options sums.Options, parts ...datasets.Source) *sums.Sums {
	return fixture.Must(sums.Of(t.Context(), fixture.Must(datasets.Concat(parts...)), options))
}

func TestSignedBytesAreSummedExactly(t *testing.T) {
	signed, unsigned := randomBytes[int8](1), randomBytes[uint8](2)
	got := sumOf(t, sums.Options{}, labelled(signed), labelled(unsigned))
	want := sumOf(t, sums.Options{}, labelled(signed.Clone().View()), labelled(unsigned.Clone().View()))
	wantNear(t, "int8, then uint8", got, want, 1e-28)
	if got.Precision != sums.Exact {
		t.Errorf("the precision is %v", got.Precision)
	}
}

func TestWeightedBytesEqualWeightedFloats(t *testing.T) {
	signed, unsigned := randomBytes[int8](1), randomBytes[uint8](2)
	fractions := unsigned.Clone()
	for i := range fractions.Data {
		fractions.Data[i] += 0.3
	}
	classWeights := slices.Repeat([]float64{0.7, 1.9, 0.7, 2.3, 0.7}, byteRows/5)
	tolerances := map[sums.Precision]float64{sums.Float64: 1e-13, sums.DoubleDouble: 1e-27}
	for blocks, views := range map[string][]linalg.View{
		"uint8": {unsigned}, "int8": {signed},
		"floats first": {fractions.View(), signed}, "floats between": {unsigned, fractions.View(), signed},
	} {
		for outputs, source := range map[string]func(linalg.View) *datasets.Memory{
			"classes": labelled, "targets": targeted,
		} {
			for n, weights := range [][]float64{classWeights, fewWeights()} {
				var stored, widened []datasets.Source
				for _, x := range views {
					stored = append(stored, source(x).Weighted(weights))
					widened = append(widened, source(x.Clone().View()).Weighted(weights))
				}
				want := sumOf(t, sums.Options{}, widened...)
				for precision, tolerance := range tolerances {
					name := fmt.Sprintf("%s with %s and weights %d, in %v", blocks, outputs, n, precision)
					got := sumOf(t, sums.Options{Precision: precision}, stored...)
					wantNear(t, name, got, want, tolerance)
					if err := got.Check(); err != nil || got.Precision != precision {
						t.Errorf("%s: the precision is %v, and the error %v", name, got.Precision, err)
					}
					if len(views) == 1 && centred(got)[0].Hi != 0 {
						t.Errorf("%s: a constant column has the scatter %v", name, centred(got)[0])
					}
				}
			}
		}
	}
}

func TestWeightedBytesIgnoreThreads(t *testing.T) {
	const rows, cols = 12_000, 400
	random := rand.New(rand.NewPCG(3, 0))
	x := linalg.NewView(kerneltest.Fill(random, make([]int8, rows*cols)), rows, cols)
	source := datasets.Labelled(x, slices.Repeat([]string{"a", "b", "b"}, rows/3)).
		Weighted(slices.Repeat([]float64{1.7, 0.3, 0.3}, rows/3))
	on := func(threads int) *sums.Sums {
		return sumOf(t, sums.Options{Engine: linalg.Engine{Threads: threads}, Precision: sums.Float64}, source)
	}
	wantNear(t, "five threads", on(5), on(1), 0)
}
