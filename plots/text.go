package plots

import (
	"fmt"
	"image"
	"math"
	"strings"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Sizes of text.
const (
	titleSize = 28
	labelSize = 22
	smallSize = 19
)

// headingHeight is the room that a title needs above a figure.
const headingHeight = 72

// A typeface measures text.
type typeface struct{ font *opentype.Font }

// loadTypeface takes microseconds, so each figure can have its own.
func loadTypeface() (typeface, error) {
	f, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return typeface{}, fmt.Errorf("plots: %w", err)
	}
	return typeface{f}, nil
}

func (t typeface) face(size int) *font.Face {
	return &font.Face{Font: font.Font{Size: font.Length(size)}, Face: t.font}
}

// legible puts s on one line, and spells out the characters that the font lacks.
func (t typeface) legible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsSpace(r) {
			r = ' '
		}
		if glyph, err := t.font.GlyphIndex(nil, r); err != nil || glyph == 0 {
			fmt.Fprintf(&b, "‹%04X›", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// widest returns the width of the longest text.
func (t typeface) widest(size int, texts ...string) int {
	var width vg.Length
	for _, s := range texts {
		width = max(width, t.face(size).Width(t.legible(s)))
	}
	return int(math.Ceil(float64(width)))
}

// shorten cuts the middle out of s until it fits, as names often differ only at the end.
func (t typeface) shorten(s string, size, room int) string {
	s = t.legible(s)
	runes := []rune(s)
	for keep := min(len(runes)-1, room); keep >= 0 && t.widest(size, s) > room; keep -= 1 + keep/32 {
		tail := keep / 3
		s = string(runes[:keep-tail]) + "…" + string(runes[len(runes)-tail:])
	}
	return s
}

// A style says how to write a text.
type style struct {
	size    int
	align   text.XAlignment
	room    int  // the greatest width; zero means any
	upwards bool // turned to read from bottom to top
	colour  rgba // zero means ink
}

// write draws s with the middle of its capitals level with p.
func (c *canvas) write(s string, p point, st style) {
	if st.room > 0 {
		s = c.shorten(s, st.size, st.room)
	}
	if st.colour == (rgba{}) {
		st.colour = ink
	}
	c.vector.Push()
	defer c.vector.Pop()
	c.vector.SetColor(st.colour)
	c.vector.Translate(c.flip(point{math.Round(p.x), math.Round(p.y)}))
	if st.upwards {
		c.vector.Rotate(math.Pi / 2)
	}
	// Whole pixels keep the letters sharp.
	origin := vg.Point{
		X: vg.Length(math.Round(float64(st.align) * float64(c.widest(st.size, s)))),
		Y: vg.Length(-math.Round(0.35 * float64(st.size))),
	}
	c.vector.FillString(*c.face(st.size), origin, c.legible(s))
}

// heading writes a title, over the middle of area if it fits there.
func (c *canvas) heading(title string, area image.Rectangle) {
	room := c.pixels.Rect.Dx() - 2*margin
	size := titleSize
	for size > smallSize && c.widest(size, title) > room {
		size--
	}
	width := min(c.widest(size, title), room)
	left := min(max(centre(area).X-width/2, margin), margin+room-width)
	c.write(title, at(left, headingHeight/2+2), style{size: size, room: room})
}

// footnote writes a remark in the bottom right corner.
func (c *canvas) footnote(s string) {
	corner := c.pixels.Rect.Max
	c.write(s, at(corner.X-margin, corner.Y-16), style{size: smallSize - 3, align: text.XRight, colour: grey})
}

func centre(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }
