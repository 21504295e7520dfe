package plots

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"

	"github.com/mnistridge/mnistridge/linalg"
)

const (
	maxBarRows    = 20
	maxSideBySide = 5 // series; of more, a row shows only its extremes
	barRowHeight  = 34
	barNameRoom   = 360
	barLabelRoom  = 140
	barLabelSize  = smallSize - 3
)

// Bars shows signed values by name as horizontal bars, such as each feature's effect on a model's outputs. The rows
// keep their order. Of more than 20 it shows the first, and says so. Up to five series lie side by side; of more,
// each row shows and names only its most negative and its most positive.
type Bars struct {
	Title, XLabel string
	Names         []string
	Values        linalg.Dense // a row for each name, and a column for each series
	Series        []string     // their names; optional if there is only one
}

// A bar runs from zero to a value.
type bar struct {
	value       float64
	top, bottom float64 // in rows, from the top of the first
	colour      rgba
	label       string // beyond its end
}

// WritePNG draws the figure.
func (b Bars) WritePNG(w io.Writer) error {
	if err := b.check(); err != nil {
		return err
	}
	t, err := loadTypeface()
	if err != nil {
		return err
	}
	rows := min(len(b.Names), maxBarRows)
	l := layout{title: b.Title, names: [2]string{b.XLabel}, y: scale{lo: float64(rows), hi: 0}, grid: true}
	var bars []bar
	for i, name := range b.Names[:rows] {
		l.yTicks = append(l.yTicks, tick{float64(i) + 0.5, t.shorten(name, smallSize, barNameRoom)})
		bars = append(bars, b.row(i)...)
	}
	rowHeight := barRowHeight
	var series []entry
	if b.isSideBySide() {
		rowHeight = 16 + 10*b.Values.Cols
		for k, name := range b.Series {
			series = append(series, entry{name: name, region: func(_, _ int) rgba { return classColour(k) }})
		}
	}
	key := legend{series}
	l.height = headingHeight + max(rows*rowHeight, len(series)*legendRow) + footingHeight
	l.x = barScale(t, bars, l.area(t, key).Dx())
	if err := l.x.check(); err != nil {
		return err
	}

	a, err := l.draw(key)
	if err != nil {
		return err
	}
	key.draw(a)
	for _, one := range bars {
		one.draw(a)
	}
	zero := a.place(0, 0).pixel().X
	a.fill(image.Rect(zero, a.area.Min.Y, zero+1, a.area.Max.Y), ink)
	a.footnote(b.omissions())
	return a.writePNG(w)
}

func (b Bars) check() error {
	switch series := b.Values.Cols; {
	case b.Values.Rows == 0 || series == 0:
		return errors.New("plots: there are no bars")
	case len(b.Names) != b.Values.Rows:
		return fmt.Errorf("plots: %d names for %d rows of bars", len(b.Names), b.Values.Rows)
	}
	return checkMatrix("bars", b.Values, max(len(b.Series), 1))
}

func (b Bars) isSideBySide() bool { return 1 < b.Values.Cols && b.Values.Cols <= maxSideBySide }

// row returns the bars of one name.
func (b Bars) row(i int) []bar {
	const gap = 0.15 // above and below them
	values := b.Values.Row(i)
	top, bottom := float64(i)+gap, float64(i+1)-gap
	var bars []bar
	switch {
	case len(values) == 1:
		bars = append(bars, bar{values[0], top, bottom, signColour(values[0]), threeDigits(values[0])})
	case b.isSideBySide():
		thickness := (bottom - top) / float64(len(values))
		for k, v := range values {
			from := top + float64(k)*thickness
			bars = append(bars, bar{value: v, top: from, bottom: from + thickness, colour: classColour(k)})
		}
	default:
		for _, v := range []float64{min(slices.Min(values), 0), max(slices.Max(values), 0)} {
			if v != 0 {
				bars = append(bars, bar{v, top, bottom, signColour(v), b.Series[slices.Index(values, v)]})
			}
		}
	}
	return bars
}

// omissions says what the figure leaves out, if anything.
func (b Bars) omissions() string {
	var notes []string
	if len(b.Names) > maxBarRows {
		notes = append(notes, fmt.Sprintf("The first %d of %d", maxBarRows, len(b.Names)))
	}
	if b.Values.Cols > maxSideBySide {
		notes = append(notes, fmt.Sprintf("Each row shows the extremes of its %d values", b.Values.Cols))
	}
	return strings.Join(notes, ". ")
}

// signColour is blue below zero and red above, as in signed [Images].
func signColour(v float64) rgba {
	if v < 0 {
		return blueToRed.at(0.15)
	}
	return blueToRed.at(0.85)
}

// threeDigits writes v to three significant digits, or in full if it is of a few more.
func threeDigits(v float64) string {
	size := math.Abs(v)
	if size == 0 {
		return "0"
	}
	place := int(math.Floor(math.Log10(size))) - 2
	return formatNumber(v, place, size < 1e-3 || size >= 1e7)
}

// barScale returns an axis of so many pixels that holds zero, the bars and their labels.
func barScale(t typeface, bars []bar, width int) scale {
	var values extent
	values.add(0)
	left, right := labelGap, labelGap // pixels beyond the longest bars
	for _, b := range bars {
		values.add(b.value)
		room := min(t.widest(barLabelSize, b.label), barLabelRoom) + labelGap
		if b.value < 0 {
			left = max(left, room)
		} else {
			right = max(right, room)
		}
	}
	if values.flat() {
		return values.padded()
	}
	perPixel := (values.hi - values.lo) / float64(width-left-right)
	return scale{lo: values.lo - float64(left)*perPixel, hi: values.hi + float64(right)*perPixel}
}

func (b bar) draw(a axes) {
	base, end := a.place(0, b.top).pixel(), a.place(b.value, b.bottom).pixel()
	box := image.Rect(base.X, base.Y, end.X, end.Y)
	a.fill(box, b.colour)
	x, label := end.X+labelGap/2, style{size: barLabelSize, room: barLabelRoom}
	if b.value < 0 {
		x, label.align = end.X-labelGap/2, text.XRight
	}
	a.write(b.label, at(x, centre(box).Y), label)
}
