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

func TestErrorBars(t *testing.T) {
	barHeight := func(log bool, spreads ...float64) int {
		series := Series{X: []float64{1, 2}, Y: []float64{1, 5}, Spread: spreads}
		picture := render(t, Chart{LogY: log, Series: []Series{series}})
		_, bar := find(crop(picture, image.Rect(0, 0, 160, chartHeight)), errorBarColour(classColour(0)))
		return bar.Dy()
	}
	// The second bar fixes the axis, from −5 to 15.
	short, long := barHeight(false, 2, 10), barHeight(false, 4, 10)
	if short < 90 || math.Abs(float64(long-2*short)) > 4 {
		t.Errorf("spreads of 2 and 4 have bars of %d and %d pixels", short, long)
	}
	if height := barHeight(true, 4, math.NaN()); height < 500 || height > chartHeight-headingHeight-footingHeight {
		t.Errorf("a bar that reaches below zero on a logarithmic axis has %d pixels", height)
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
