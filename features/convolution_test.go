package features_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

// images returns random pictures whose top left is blank.
func images(rows, height, width int, scale float64) *datasets.Memory {
	random, x := rand.New(rand.NewPCG(1, 2)), linalg.NewDense(rows, height*width)
	for i := range x.Data {
		if pixel := i % x.Cols; pixel/width > height/2 || pixel%width > width/2 {
			x.Data[i] = scale * float64(random.IntN(256))
		}
	}
	x.Data[len(x.Data)-1] = scale * 255
	return datasets.InMemory(datasets.Schema{Height: height, Width: width}, datasets.Block{X: x.View()})
}

// byDefinition returns one image's features before they are rounded.
func byDefinition(c *features.Convolution, image []float64) (out []float64) {
	k := c.Patch
	down, across := c.Height+7-k, c.Width+7-k
	cells, patch := min(max(min(down, across)/6, 2), 5), make([]float64, k*k)
	tent := func(i, n, j int) float64 {
		side := float64(n) / float64(cells)
		return max(0, 1-math.Abs(float64(i)-(float64(j)+0.5)*side+0.5)/(1.2*side))
	}
	pooled, weights := linalg.NewDense(2*cells*cells, len(c.Filters)/(k*k)), make([]float64, cells*cells)
	for spot := range down * across {
		for t := range patch {
			y, x := spot/across+t/k-3, spot%across+t%k-3
			patch[t] = 0
			if y >= 0 && y < c.Height && x >= 0 && x < c.Width {
				patch[t] = image[y*c.Width+x]
			}
		}
		spread := math.Sqrt(max(floats.Dot(patch, patch)-math.Pow(floats.Sum(patch), 2)/float64(k*k), 0))
		for cell := range weights {
			weights[cell] = tent(spot/across, down, cell/cells) * tent(spot%across, across, cell%cells)
		}
		for f := range pooled.Cols {
			var response, squares float64
			for t, tap := range c.Filters[f*k*k:][:k*k] {
				response += float64(tap) * patch[t]
				squares += float64(tap) * float64(tap)
			}
			for row := range pooled.Rows {
				sign := float64(1 - row%2*2)
				pooled.Row(row)[f] += weights[row/2] * max(0, sign*response/math.Sqrt(squares)-c.Threshold*spread)
			}
		}
	}
	for row := range pooled.Rows {
		for f, value := range pooled.Row(row) {
			if f*pooled.Rows+row < c.Size {
				out = append(out, min(math.Sqrt(value*c.Gain), 255))
			}
		}
	}
	return out
}

func TestConvolutionFollowsItsDefinition(t *testing.T) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		for _, c := range []struct{ height, width, patch, size int }{
			{12, 12, 5, 450}, {28, 28, 9, 70}, {30, 31, 5, 99}, {8, 8, 3, 5},
			{17, 23, 4, 133}, {9, 230, 8, 40}, {20, 20, 25, 64},
		} {
			e, data := linalg.Engine{Backend: backend}, images(2, c.height, c.width, 1)
			m := fixture.Must(features.Spec{Conv: c.size, Patch: c.patch}.Learn(t.Context(), e, data))
			got := m.Expand(e, data.All().X, nil).Clone()
			for i := range got.Rows {
				want := byDefinition(m.Conv, data.All().X.Clone().Row(i))
				if worst := floats.Distance(got.Row(i), want, math.Inf(1)); worst > 0.75 || floats.Max(want) < 100 {
					t.Errorf("%v, image %d: a feature is off by %.2f; the largest is %.0f",
						c, i, worst, floats.Max(want))
				}
			}
		}
	})
}

func TestImagesFromZeroToOneGiveTheSameFeatures(t *testing.T) {
	of := func(data *datasets.Memory) []float64 {
		m := fixture.Must(features.Spec{Conv: 64, Patch: 5}.Learn(t.Context(), linalg.Engine{}, data))
		return m.Expand(linalg.Engine{}, data.All().X, nil).Clone().Data
	}
	if !slices.Equal(of(images(5, 12, 12, 1)), of(images(5, 12, 12, 1./255))) {
		t.Error("they differ")
	}
}

func TestDeskewStandsAStrokeUpright(t *testing.T) {
	x := linalg.NewDense(2, 15*15)
	for y := 4; y < 11; y++ {
		x.Row(0)[y*15+7], x.Row(1)[y*15+y+2] = 200, 200
	}
	data := datasets.InMemory(datasets.Schema{}, datasets.Block{X: x.View()})
	for _, deskew := range []bool{false, true} {
		m := fixture.Must(features.Spec{Conv: 64, Deskew: deskew}.Learn(t.Context(), linalg.Engine{}, data))
		if got := m.Expand(linalg.Engine{}, x.View(), nil).Clone(); slices.Equal(got.Row(0), got.Row(1)) != deskew {
			t.Errorf("with deskew %v, got %v and %v", deskew, got.Row(0), got.Row(1))
		}
	}
}

func TestUnsuitableImagesAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		spec features.Spec
		data datasets.Source
	}{
		"no square":             {features.Spec{Conv: 8}, fixture.Labelled(1, 5, 30, 2)},
		"too flat":              {features.Spec{Conv: 8}, images(5, 9, 9, 0)},
		"from 2 to 15":          {features.Spec{Conv: 8, Patch: 16}, images(5, 9, 9, 1)},
		"only to a convolution": {features.Spec{Deskew: true}, images(5, 9, 9, 1)},
		"do not apply":          {features.Spec{Conv: 8, Order: 2}, images(5, 9, 9, 1)},
	} {
		_, err := c.spec.Learn(t.Context(), linalg.Engine{}, c.data)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
