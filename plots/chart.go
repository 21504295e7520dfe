package plots

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	chartHeight = 720
	maxMarked   = 60 // a longer series is only a line
	chartRadius = 5
)

// A Chart shows curves, such as accuracy against order or score against λ.
// On a logarithmic axis, zero has a place of its own before all other values.
type Chart struct {
	Title, XLabel, YLabel string
	LogX, LogY            bool
	Series                []Series
	Best                  *Mark // optional
}

// A Series is one curve. A Y that is not finite leaves a gap.
type Series struct {
	Name string // empty keeps it out of the legend
	X, Y []float64
	// Spread is optional, and gives each point an error bar from Y − Spread to Y + Spread. A NaN gives none.
	Spread []float64
}

// A Mark is a point that is ringed, and explained in the legend.
type Mark struct {
	X, Y float64
	Text string
}

// WritePNG draws the figure.
func (c Chart) WritePNG(w io.Writer) error {
	x, y, err := c.scales()
	if err != nil {
		return err
	}
	key := c.legend()
	l := layout{title: c.Title, names: [2]string{c.XLabel, c.YLabel}, x: x, y: y, height: chartHeight, grid: true}
	a, err := l.draw(key)
	if err != nil {
		return err
	}
	key.draw(a)
	for i, s := range c.Series {
		for j := range s.Spread {
			if lo, hi, ok := s.interval(j); ok {
				a.errorBar(classColour(i), s.X[j], lo, hi)
			}
		}
		for _, run := range s.runs(a) {
			a.stroke(pen(classColour(i)), simplify(run)...)
			if len(s.X) <= maxMarked || len(run) == 1 {
				for _, p := range run {
					a.mark(classMarker(i, chartRadius), p)
				}
			}
		}
	}
	if c.Best != nil {
		a.mark(bestMarker(), a.place(c.Best.X, c.Best.Y))
	}
	return a.writePNG(w)
}

func bestMarker() marker { return ringAround(chartRadius + 2) }

func (c Chart) scales() (x, y scale, err error) {
	var xs, ys []float64
	for _, s := range c.Series {
		if err := s.check(); err != nil {
			return x, y, err
		}
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
		ys = append(ys, s.barEnds(c.LogY)...)
	}
	if len(xs) == 0 {
		return x, y, errors.New("plots: a chart needs at least one point")
	}
	if c.Best != nil {
		if !allFinite(c.Best.X, c.Best.Y) {
			return x, y, errors.New("plots: the best point is not finite")
		}
		xs, ys = append(xs, c.Best.X), append(ys, c.Best.Y)
	}
	x, errX := newScale(xs, c.LogX)
	y, errY := newScale(ys, c.LogY)
	return x, y, cmp.Or(errX, errY)
}

func (c Chart) legend() legend {
	var curves, best []entry
	for i, s := range c.Series {
		e := entry{name: s.Name, pen: new(pen(classColour(i)))}
		if len(s.X) <= maxMarked {
			e.marker = new(classMarker(i, chartRadius))
		}
		if s.Name != "" {
			curves = append(curves, e)
		}
	}
	if c.Best != nil {
		best = []entry{{name: cmp.Or(c.Best.Text, "best"), marker: new(bestMarker())}}
	}
	return legend{abridge(curves, 16), best}
}

func (s Series) check() error {
	switch {
	case len(s.X) != len(s.Y):
		return fmt.Errorf("plots: series %q has %d x values and %d y values", s.Name, len(s.X), len(s.Y))
	case !allFinite(s.X...):
		return fmt.Errorf("plots: series %q has an x that is not finite", s.Name)
	case len(s.Spread) != 0 && len(s.Spread) != len(s.Y):
		return fmt.Errorf("plots: series %q has %d spreads for %d points", s.Name, len(s.Spread), len(s.Y))
	case slices.ContainsFunc(s.Spread, func(spread float64) bool { return spread < 0 }):
		return fmt.Errorf("plots: series %q has a negative spread", s.Name)
	}
	return nil
}

// interval returns the ends of point i's error bar, if it has one.
func (s Series) interval(i int) (lo, hi float64, ok bool) {
	lo, hi = s.Y[i]-s.Spread[i], s.Y[i]+s.Spread[i]
	return lo, hi, allFinite(lo, hi)
}

// barEnds returns those ends of the error bars that the y axis can show.
func (s Series) barEnds(log bool) []float64 {
	var ends []float64
	for i := range s.Spread {
		if lo, hi, ok := s.interval(i); ok {
			ends = append(ends, lo, hi)
		}
	}
	return slices.DeleteFunc(ends, func(end float64) bool { return log && end <= 0 })
}

// runs returns the stretches of s that a line should join. None leads to zero on
// a logarithmic axis, which is really infinitely far away.
func (s Series) runs(a axes) [][]point {
	var runs [][]point
	joined := false
	for i, x := range s.X {
		if !allFinite(s.Y[i]) {
			joined = false
			continue
		}
		apart := a.x.log && x == 0
		if !joined || apart {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], a.place(x, s.Y[i]))
		joined = !apart
	}
	return runs
}

// simplify keeps only the ends and extremes of the points in each column of
// pixels, which look the same as all of them.
func simplify(run []point) []point {
	byHeight := func(p, q point) int { return cmp.Compare(p.y, q.y) }
	var kept []point
	for len(run) > 0 {
		n := 1
		for n < len(run) && run[n].pixel().X == run[0].pixel().X {
			n++
		}
		kept = append(kept, run[0], slices.MinFunc(run[:n], byHeight), slices.MaxFunc(run[:n], byHeight), run[n-1])
		run = run[n:]
	}
	return slices.Compact(kept)
}
