package plots

import (
	"image"
	"math"
	"strings"
	"testing"
)

func TestChartGapsAndBest(t *testing.T) {
	x := []float64{1, 2, 3}
	// around returns the middle of a chart of one level series.
	around := func(y float64, best *Mark) *image.RGBA {
		picture := render(t, Chart{Series: []Series{{X: x, Y: []float64{5, y, 5}}}, Best: best})
		_, line := find(crop(picture, image.Rect(0, 2*headingHeight, figureWidth, chartHeight)), classColour(0))
		return crop(picture, image.Rectangle{centre(line), centre(line)}.Inset(-20))
	}
	if count, _ := find(around(5, nil), classColour(0)); count < 80 {
		t.Errorf("the line has %d pixels", count)
	}
	if count, _ := find(around(math.NaN(), nil), classColour(0)); count != 0 {
		t.Errorf("the gap has %d pixels", count)
	}
	if count, _ := find(around(5, &Mark{X: 2, Y: 5}), ink); count == 0 {
		t.Error("the best point is not ringed")
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		values []float64
		log    bool
		want   string
	}{
		{[]float64{1, 2, 3}, false, "1 2 3"},
		{[]float64{-0.5, 0.5}, false, "−0.5 0 0.5"},
		{[]float64{0, 4e-9}, false, "0 1e−9 2e−9 3e−9 4e−9"},
		{[]float64{1e9, 1e9 + 1}, false, "1.000000000e9 1.000000001e9"},
		{[]float64{0, 1e-4, 0.1}, true, "0 1e−4 0.001 0.01 0.1"},
		{[]float64{1, 10}, true, "1 2 5 10"},
	} {
		s, err := newScale(c.values, c.log)
		if got := strings.Join(tickLabels(s.ticks(5)), " "); err != nil || got != c.want {
			t.Errorf("%v: ticks %q, error %v; want %q", c.values, got, err, c.want)
		}
	}
}
