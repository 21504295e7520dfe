package plots

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

const (
	planeHeight = 900
	meanRadius  = 11
)

// A Plane shows labelled points, and optionally the decision regions behind them.
// Of more than 10,000 points it shows an even share of each class, and says so.
type Plane struct {
	Title   string
	Axes    [2]string
	Classes []string
	Points  linalg.Dense // n × 2; may be empty
	Labels  []int        // indices into Classes, or [metrics.Unknown]
	// Classify sets the class of each row of x, which may be [metrics.Indeterminate].
	// Points that it gets wrong are ringed. If it is nil there are no regions.
	Classify func(classes []int, x linalg.View) error
	Means    linalg.Dense // optional: a row for each class
	Lines    []Line
	Bounds   *Bounds // nil means the points and means, with a margin
}

// Bounds are the edges of a [Plane].
type Bounds struct{ MinX, MaxX, MinY, MaxY float64 }

// WritePNG draws the figure.
func (p Plane) WritePNG(w io.Writer) error {
	if err := p.check(); err != nil {
		return err
	}
	x, y := p.scales()
	if err := cmp.Or(x.check(), y.check()); err != nil {
		return err
	}
	total := p.Points.Rows
	p.Points, p.Labels = p.thin()
	wrong, err := p.mistakes()
	if err != nil {
		return err
	}

	// Only the regions show whether any is indeterminate, and they need the axes'
	// size, so the legend's width allows for one.
	l := layout{title: p.Title, names: p.Axes, x: x, y: y, height: planeHeight}
	a, err := l.draw(p.legend(len(wrong) > 0, p.Classify != nil))
	if err != nil {
		return err
	}
	indeterminate := false
	if p.Classify != nil {
		indeterminate, err = p.drawRegions(a)
		if err != nil {
			return err
		}
	}
	p.legend(len(wrong) > 0, indeterminate).draw(a)
	for i, line := range p.Lines {
		a.stroke(linePen(i), line.crossings(a)...)
	}
	p.drawPoints(a, wrong)
	a.noteSample(p.Points.Rows, total)
	return a.writePNG(w)
}

func (p Plane) check() error {
	if err := cmp.Or(checkMatrix("points", p.Points, 2), checkMatrix("means", p.Means, 2)); err != nil {
		return err
	}
	switch {
	case len(p.Labels) != p.Points.Rows:
		return fmt.Errorf("plots: %d labels for %d points", len(p.Labels), p.Points.Rows)
	case p.Means.Rows != 0 && p.Means.Rows != len(p.Classes):
		return fmt.Errorf("plots: %d means for %d classes", p.Means.Rows, len(p.Classes))
	case p.Points.Rows == 0 && p.Means.Rows == 0 && p.Bounds == nil:
		return errors.New("plots: a plane needs points, means or bounds")
	}
	for _, l := range p.Lines {
		if !allFinite(l.Normal[0], l.Normal[1], l.Offset) {
			return fmt.Errorf("plots: line %q is not finite", l.Name)
		}
	}
	return p.checkClasses(p.Labels)
}

func (p Plane) checkClasses(classes []int) error {
	for _, class := range classes {
		if class < metrics.Unknown || class >= len(p.Classes) {
			return fmt.Errorf("plots: there is no class %d among %d", class, len(p.Classes))
		}
	}
	return nil
}

func (p Plane) scales() (x, y scale) {
	if b := p.Bounds; b != nil {
		return scale{lo: b.MinX, hi: b.MaxX}, scale{lo: b.MinY, hi: b.MaxY}
	}
	var xs, ys extent
	for _, m := range []linalg.Dense{p.Points, p.Means} {
		for i := range m.Rows {
			xs.add(m.At(i, 0))
			ys.add(m.At(i, 1))
		}
	}
	return xs.padded(), ys.padded()
}

// thin returns the points to draw. Counting within each class keeps the rare
// ones, and those that a fixed stride would always step over.
func (p Plane) thin() (linalg.Dense, []int) {
	stride := tiling.CeilDiv(p.Points.Rows, maxPoints)
	seen := make([]int, len(p.Classes)+1) // the first counts the unknown class
	var data []float64
	var labels []int
	for i, class := range p.Labels {
		if seen[class+1]%stride == 0 {
			data = append(data, p.Points.Row(i)...)
			labels = append(labels, class)
		}
		seen[class+1]++
	}
	return linalg.Dense{Rows: len(labels), Cols: 2, Stride: 2, Data: data}, labels
}

// classify is Classify with its answers checked.
func (p Plane) classify(x linalg.Dense) ([]int, error) {
	if x.Rows == 0 {
		return nil, nil
	}
	classes := make([]int, x.Rows)
	if err := p.Classify(classes, x.View()); err != nil {
		return nil, fmt.Errorf("plots: %w", err)
	}
	return classes, p.checkClasses(classes)
}

// mistakes returns the rows of the points that Classify gets wrong.
func (p Plane) mistakes() ([]int, error) {
	if p.Classify == nil {
		return nil, nil
	}
	predicted, err := p.classify(p.Points)
	var wrong []int
	for i, class := range predicted {
		if class != p.Labels[i] || class == metrics.Indeterminate {
			wrong = append(wrong, i)
		}
	}
	return wrong, err
}

func (p Plane) legend(mistakes, indeterminate bool) legend {
	var classes, lines, keys []entry
	for class, name := range p.Classes {
		e := entry{name: name}
		if p.Points.Rows > 0 || p.Means.Rows > 0 {
			e.marker = new(classMarker(class, swatchRadius))
		}
		if p.Classify != nil {
			e.region = func(_, _ int) rgba { return regionColour(class) }
		}
		classes = append(classes, e)
	}
	for i, l := range p.Lines {
		lines = append(lines, entry{name: cmp.Or(l.Name, "boundary"), pen: new(linePen(i))})
	}
	if slices.Contains(p.Labels, metrics.Unknown) {
		keys = append(keys, entry{name: "unknown class", marker: new(classMarker(metrics.Unknown, swatchRadius))})
	}
	if p.Means.Rows > 0 {
		mean := meanMarker(marker{outline: outline{circle, meanRadius}, colour: pale})
		keys = append(keys, entry{name: "class mean", marker: &mean})
	}
	if mistakes {
		keys = append(keys, entry{name: "misclassified", marker: new(ringAround(swatchRadius - 1))})
	}
	if indeterminate {
		keys = append(keys, entry{name: "indeterminate", region: hatching})
	}
	const rows = 22 // as many as fit
	lines = abridge(lines, max(rows-len(keys)-len(classes), 7))
	return legend{abridge(classes, rows-len(keys)-len(lines)), lines, keys}
}

// drawRegions reports whether any region is indeterminate.
func (p Plane) drawRegions(a axes) (indeterminate bool, err error) {
	size := a.area.Size()
	var seeds []image.Point
	for _, m := range []linalg.Dense{p.Points, p.Means} {
		for i := range m.Rows {
			if x, y := m.At(i, 0), m.At(i, 1); a.shows(x, y) {
				seeds = append(seeds, a.place(x, y).pixel().Sub(a.area.Min))
			}
		}
	}
	regions, err := mapRegions(size, seeds, func(pixels []image.Point) ([]int, error) {
		x := linalg.NewDense(len(pixels), 2)
		for i, q := range pixels {
			// The map's grid overhangs the axes, where nothing is known of Classify.
			x.Row(i)[0] = a.x.value(min(float64(q.X)/float64(size.X), 1))
			x.Row(i)[1] = a.y.value(max(1-float64(q.Y)/float64(size.Y), 0))
		}
		return p.classify(x)
	})
	if err != nil {
		return false, err
	}
	a.paint(a.area, regions.shader(len(p.Classes)))
	return slices.Contains(regions.classes, metrics.Indeterminate), nil
}

// drawPoints draws the points, the wrong ones over the rest, and then the means.
func (p Plane) drawPoints(a axes, wrong []int) {
	mark := func(m marker, row []float64) {
		if a.shows(row[0], row[1]) {
			a.mark(m, a.place(row[0], row[1]))
		}
	}
	radius := pointRadius(p.Points.Rows)
	for i, class := range p.Labels {
		mark(classMarker(class, radius), p.Points.Row(i))
	}
	for _, i := range wrong {
		mark(ringAround(radius), p.Points.Row(i))
	}
	for _, i := range wrong {
		mark(classMarker(p.Labels[i], radius), p.Points.Row(i))
	}
	for class := range p.Means.Rows {
		mark(meanMarker(classMarker(class, meanRadius)), p.Means.Row(class))
	}
}

func meanMarker(m marker) marker {
	m.rimColour, m.rim = ink, 2.5
	return m
}
