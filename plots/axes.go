package plots

import (
	"image"

	"gonum.org/v1/plot/text"
)

const (
	figureWidth = 1200
	tickLength  = 6
	labelGap    = 12 // from an axis to its ticks' labels
	labelHeight = 40 // the room for an axis's name
	// footingHeight is the room that the x axis needs below the data.
	footingHeight = labelGap + smallSize + labelHeight + margin
)

// A layout describes a figure with two axes.
type layout struct {
	title  string
	names  [2]string
	x, y   scale
	height int
	grid   bool
	yTicks []tick // nil means round values
}

// Axes are a canvas with an area for data.
type axes struct {
	*canvas
	area image.Rectangle
	x, y scale
}

func (l layout) verticalTicks() []tick {
	if l.yTicks != nil {
		return l.yTicks
	}
	return l.y.ticks(9)
}

// area returns the room that is left for data. It does not depend on the x axis.
func (l layout) area(t typeface, beside legend) image.Rectangle {
	left := margin + labelHeight + t.widest(smallSize, tickLabels(l.verticalTicks())...) + labelGap
	right := figureWidth - margin - max(beside.width(t), margin)
	return image.Rect(left, headingHeight, right, l.height-footingHeight)
}

// draw draws the axes, and leaves room for a legend.
func (l layout) draw(beside legend) (axes, error) {
	t, err := loadTypeface()
	if err != nil {
		return axes{}, err
	}
	area := l.area(t, beside)
	xTicks := l.x.ticks(10)
	crowded := func(ticks []tick) bool {
		return len(ticks)*(t.widest(smallSize, tickLabels(ticks)...)+margin) > area.Dx()
	}
	for n := 9; n > 1 && crowded(xTicks); n-- {
		xTicks = l.x.ticks(n)
	}

	a := axes{newCanvas(t, figureWidth, l.height), area, l.x, l.y}
	for _, tick := range xTicks {
		x := a.place(tick.value, 0).pixel().X
		if l.grid {
			a.fill(image.Rect(x, area.Min.Y, x+1, area.Max.Y), pale)
		}
		a.fill(image.Rect(x, area.Max.Y, x+1, area.Max.Y+tickLength), ink)
		a.write(tick.label, at(x, area.Max.Y+labelGap+smallSize/2), style{size: smallSize, align: text.XCenter})
	}
	for _, tick := range l.verticalTicks() {
		y := a.place(0, tick.value).pixel().Y
		if l.grid {
			a.fill(image.Rect(area.Min.X, y, area.Max.X, y+1), pale)
		}
		a.fill(image.Rect(area.Min.X-tickLength, y, area.Min.X, y+1), ink)
		a.write(tick.label, at(area.Min.X-labelGap, y), style{size: smallSize, align: text.XRight})
	}
	a.frame(area, l.title, l.names)
	return a, nil
}

// frame draws the border of area, the title, and the names of the two axes.
func (c *canvas) frame(area image.Rectangle, title string, names [2]string) {
	c.border(area, ink)
	c.heading(title, area)
	const inset = margin + labelSize/2
	below := style{size: labelSize, align: text.XCenter, room: area.Dx()}
	c.write(names[0], at(centre(area).X, c.pixels.Rect.Dy()-inset-4), below)
	beside := style{size: labelSize, align: text.XCenter, room: area.Dy(), upwards: true}
	c.write(names[1], at(inset, centre(area).Y), beside)
}

// place returns where on the canvas a pair of values lies.
func (a axes) place(x, y float64) point {
	return a.placeShares(a.x.share(x), a.y.share(y))
}

func (a axes) placeShares(x, y float64) point {
	return point{float64(a.area.Min.X) + x*float64(a.area.Dx()), float64(a.area.Max.Y) - y*float64(a.area.Dy())}
}

// shows reports whether a pair of values lies within the axes.
func (a axes) shows(x, y float64) bool {
	x, y = a.x.share(x), a.y.share(y)
	return 0 <= x && x <= 1 && 0 <= y && y <= 1
}
