package plots

import (
	"slices"
	"testing"
)

// predictions returns the figure of some rows, given as an actual value and then its prediction.
func predictions(residuals bool, values ...float64) Predictions {
	p := Predictions{Residuals: residuals}
	for row := range slices.Chunk(values, 2) {
		p.Add(row[0], row[1])
	}
	return p
}

func TestPredictionsAndResiduals(t *testing.T) {
	p := predictions(false, 10, 7, 20, 19)
	if _, points, _ := p.againstActual("y"); !slices.Equal(points, []point{{10, 7}, {20, 19}}) {
		t.Errorf("the predictions are at %v", points)
	}
	l, points, _ := p.residuals("y")
	if !slices.Equal(points, []point{{7, 3}, {19, 1}}) || l.y.lo >= 0 {
		t.Errorf("the residuals are at %v, on an axis from %g", points, l.y.lo)
	}
}

func TestPredictionsKeepAnEvenSample(t *testing.T) {
	const rows = 32 * maxPoints
	var p Predictions
	for i := range rows {
		p.Add(float64(i), 0)
	}
	var kept [4][2]int // by quarter, and by even or odd row
	for _, o := range p.sample {
		i := int(o.actual)
		kept[4*i/rows][i%2]++
	}
	for _, quarter := range kept {
		if len(p.sample) != maxPoints || slices.Min(quarter[:]) < 1100 || slices.Max(quarter[:]) > 1400 {
			t.Fatalf("%d rows are kept, spread as %v", len(p.sample), kept)
		}
	}
}
