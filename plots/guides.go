package plots

import (
	"image"

	vgdraw "gonum.org/v1/plot/vg/draw"
)

// guidePen returns the style of a line that the data is compared with, such as chance.
func guidePen() vgdraw.LineStyle { return pen(mix(grey, ink, 0.7), 9, 7) }

// guideEntry explains such a line.
func guideEntry(name string) entry { return entry{name: name, pen: new(guidePen())} }

// guide draws such a line between two pairs of values.
func (a axes) guide(from, to point) {
	a.stroke(guidePen(), a.place(from.x, from.y), a.place(to.x, to.y))
}

// errorBarColour returns a tint that keeps error bars behind their curve.
func errorBarColour(curve rgba) rgba { return mix(white, curve, 0.55) }

// errorBar draws the interval from lo to hi at x, for a curve of some colour.
// An end that a logarithmic axis cannot show runs to the edge, and has no cap.
func (a axes) errorBar(curve rgba, x, lo, hi float64) {
	const capReach = 5
	colour := errorBarColour(curve)
	column := a.place(x, hi).pixel().X
	end := func(y float64) (row int) {
		if !a.shows(x, y) {
			return a.area.Max.Y
		}
		row = a.place(x, y).pixel().Y
		a.fill(image.Rect(column-capReach, row-1, column+capReach, row+1), colour)
		return row
	}
	a.fill(image.Rect(column-1, end(hi), column+1, end(lo)), colour)
}
