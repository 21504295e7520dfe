package plots

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
)

// Predictions shows a regression's predictions of one target against its actual values. Of more than
// 10,000 rows it keeps an even sample, which is the same for the same rows, and says so.
type Predictions struct {
	Title  string
	Target string // its name, for the axes
	// Residuals shows actual − predicted against predicted instead. It may be set before or after rows are added.
	Residuals bool

	sample []outcome
	total  int
	random rand.PCG
	err    error // from the first bad row
}

type outcome struct{ actual, predicted float64 }

// Add records one row.
func (p *Predictions) Add(actual, predicted float64) {
	if !allFinite(actual-predicted) && p.err == nil {
		p.err = fmt.Errorf("plots: a prediction of %g for %g has no finite error", predicted, actual)
	}
	// In reservoir sampling every row is as likely to be kept, whereas a fixed stride can fall in step with the rows.
	p.total++
	if len(p.sample) < maxPoints {
		p.sample = append(p.sample, outcome{actual, predicted})
	} else if place := p.random.Uint64() % uint64(p.total); place < maxPoints {
		p.sample[place] = outcome{actual, predicted}
	}
}

// WritePNG draws the figure.
func (p Predictions) WritePNG(w io.Writer) error {
	if p.err != nil {
		return p.err
	}
	if p.total == 0 {
		return errors.New("plots: there are no predictions")
	}
	view := p.againstActual
	if p.Residuals {
		view = p.residuals
	}
	l, points, exact := view(cmp.Or(p.Target, "value"))
	if err := cmp.Or(l.x.check(), l.y.check()); err != nil {
		return err
	}
	l.title, l.grid = p.Title, true
	dot := classMarker(0, pointRadius(len(points)))
	key := legend{{{name: "a row", marker: new(classMarker(0, swatchRadius))}, guideEntry("no error")}}
	a, err := l.draw(key)
	if err != nil {
		return err
	}
	key.draw(a)
	for _, q := range points {
		a.mark(dot, a.place(q.x, q.y))
	}
	a.guide(exact[0], exact[1])
	a.noteSample(len(points), p.total)
	return a.writePNG(w)
}

// againstActual returns the axes, the points, and the diagonal. The axis of predictions spans
// the actual values too, so that a model which explains little looks flat.
func (p Predictions) againstActual(target string) (l layout, points []point, exact [2]point) {
	var actual, both extent
	for _, o := range p.sample {
		points = append(points, point{o.actual, o.predicted})
		actual.add(o.actual)
		both.add(o.actual)
		both.add(o.predicted)
	}
	names := [2]string{"Actual " + target, "Predicted " + target}
	l = layout{names: names, x: actual.padded(), y: both.padded(), height: planeHeight}
	lo, hi := max(l.x.lo, l.y.lo), min(l.x.hi, l.y.hi)
	return l, points, [2]point{{lo, lo}, {hi, hi}}
}

// residuals returns axes that include zero error, the points, and the level line at zero.
func (p Predictions) residuals(target string) (l layout, points []point, exact [2]point) {
	var predictions, misses extent
	for _, o := range p.sample {
		points = append(points, point{o.predicted, o.actual - o.predicted})
		predictions.add(o.predicted)
		misses.add(o.actual - o.predicted)
	}
	// A narrower axis would magnify an exact fit's rounding into a pattern.
	rounding := 1e-12 * max(math.Abs(predictions.lo), math.Abs(predictions.hi))
	misses.add(-rounding)
	misses.add(rounding)
	names := [2]string{"Predicted " + target, "Residual (actual − predicted)"}
	l = layout{names: names, x: predictions.padded(), y: misses.padded(), height: chartHeight}
	return l, points, [2]point{{l.x.lo, 0}, {l.x.hi, 0}}
}
