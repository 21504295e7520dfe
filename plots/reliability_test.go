package plots

import (
	"math"
	"testing"
)

// forecasts returns the figure of rows that all had one probability.
func forecasts(probability float64, events, rows int) (r Reliability) {
	for i := range rows {
		r.Add(probability, i < events)
	}
	return r
}

func TestReliabilityBins(t *testing.T) {
	r := forecasts(0.25, 3, 4)
	r.Add(0, false)
	r.Add(1, true)
	want := [probabilityBins]bin{0: {rows: 1}, 2: {rows: 4, events: 3, expected: 1}, 9: {1, 1, 1}}
	if r.bins != want {
		t.Errorf("got %v, want %v", r.bins, want)
	}
}

func TestWilsonInterval(t *testing.T) {
	// Each end p is where the frequency lies 1.96 standard errors from p.
	lo, hi := bin{rows: 20, events: 3}.interval()
	for want, p := range map[float64]float64{1.96: lo, -1.96: hi} {
		if z := (0.15 - p) / math.Sqrt(p*(1-p)/20); math.Abs(z-want) > 1e-9 {
			t.Errorf("the end %g has z = %g, want %g", p, z, want)
		}
	}
}
