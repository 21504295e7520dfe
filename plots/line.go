package plots

import (
	"math"

	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
)

// A Line is the straight boundary Normal·x + Offset = 0.
// One whose Normal is zero parts nothing, and is not drawn.
type Line struct {
	Name   string
	Normal [2]float64
	Offset float64
}

// linePen returns the style of a plane's ith line. Lines differ by their dashes
// first, because colours stand for classes.
func linePen(i int) vgdraw.LineStyle {
	dashes := [][]vg.Length{nil, {12, 7}, {3, 4}, {16, 5, 3, 5}}
	colour := ink
	if lap := i / len(dashes); lap > 0 {
		colour = mix(classColour(lap+2), ink, 0.3)
	}
	return pen(colour, dashes[i%len(dashes)]...)
}

// crossings returns the points at which l meets the border of the axes.
func (l Line) crossings(a axes) []point {
	side := func(corner point) float64 {
		return l.Normal[0]*a.x.value(corner.x) + l.Normal[1]*a.y.value(corner.y) + l.Offset
	}
	corners := [...]point{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}
	var points []point
	for i, from := range corners[:4] {
		to := corners[i+1]
		u, v := side(from), side(to)
		crosses := (u < 0) != (v < 0)
		t := u / (u - v) // how far along the edge the line's function is zero
		if crosses && !math.IsNaN(t) {
			points = append(points, a.placeShares(from.x+t*(to.x-from.x), from.y+t*(to.y-from.y)))
		}
	}
	return points
}
