package plots

import (
	"fmt"
	"image"

	"gonum.org/v1/plot/text"
	vgdraw "gonum.org/v1/plot/vg/draw"
)

const (
	legendRow    = 32
	swatchWidth  = 38
	swatchRadius = 6.0
	nameRoom     = 300 // longer names are shortened
)

// An entry is a row of a legend.
type entry struct {
	name   string
	region func(x, y int) rgba // each part of the swatch may be nil
	pen    *vgdraw.LineStyle
	marker *marker
}

// A legend holds groups of entries. It stands beside the data, and so hides none.
type legend [][]entry

// width returns the room that the legend needs, with the gap before it.
func (l legend) width(t typeface) int {
	width := 0
	for _, group := range l {
		for _, e := range group {
			width = max(width, margin+swatchWidth+labelGap+min(t.widest(smallSize, e.name), nameRoom))
		}
	}
	return width
}

// abridge returns at most n entries, of which the last may count those left out.
func abridge(entries []entry, n int) []entry {
	if len(entries) <= n {
		return entries
	}
	return append(entries[:n-1:n-1], entry{name: fmt.Sprintf("and %d more", len(entries)-n+1)})
}

func (l legend) draw(a axes) {
	x, y := a.area.Max.X+margin, a.area.Min.Y
	for _, group := range l {
		for _, e := range group {
			e.draw(a.canvas, image.Rect(x, y, x+swatchWidth, y+legendRow-8))
			y += legendRow
		}
		if len(group) > 0 {
			y += legendRow / 3
		}
	}
}

func (e entry) draw(c *canvas, swatch image.Rectangle) {
	mid := centre(swatch)
	if e.region != nil {
		c.paint(swatch, e.region)
	}
	if e.pen != nil {
		c.stroke(*e.pen, at(swatch.Min.X, mid.Y), at(swatch.Max.X, mid.Y))
	}
	if e.marker != nil {
		c.mark(*e.marker, at(mid.X, mid.Y))
	}
	c.write(e.name, at(swatch.Max.X+labelGap, mid.Y), style{size: smallSize, room: nameRoom})
}

// colourBarWidth is the room that a colour bar needs, with the gap before it.
const colourBarWidth = 160

// colourBar draws the key to the colours in area, on its right.
func (c *canvas) colourBar(area image.Rectangle, name string, s scale, colour func(value float64) rgba) {
	bar := image.Rect(area.Max.X+margin, area.Min.Y, area.Max.X+2*margin, area.Max.Y)
	height := float64(bar.Dy())
	c.paint(bar, func(_, y int) rgba { return colour(s.value(1 - float64(y)/height)) })
	c.border(bar, ink)
	ticks := s.ticks(min(max(bar.Dy()/40, 2), 8))
	for _, tick := range ticks {
		y := bar.Max.Y - int(s.share(tick.value)*height)
		c.fill(image.Rect(bar.Max.X, y, bar.Max.X+tickLength, y+1), ink)
		c.write(tick.label, at(bar.Max.X+labelGap, y), style{size: smallSize})
	}
	x := bar.Max.X + labelGap + c.widest(smallSize, tickLabels(ticks)...) + margin
	c.write(name, at(x, centre(bar).Y), style{size: smallSize, align: text.XCenter, upwards: true})
}
