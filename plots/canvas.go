package plots

import (
	"bufio"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"

	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// margin is the space around a figure. Like all lengths here, it is in pixels.
const margin = 24

// A point is a position on a canvas, from its top left corner.
type point struct{ x, y float64 }

func at(x, y int) point { return point{float64(x), float64(y)} }

func (p point) pixel() image.Point { return image.Pt(int(math.Floor(p.x)), int(math.Floor(p.y))) }

// A canvas is one figure being drawn. Text and lines go through gonum; areas and
// markers are too many for that, and go straight to the pixels.
type canvas struct {
	typeface
	vector  vgdraw.Canvas
	pixels  *image.RGBA
	sprites map[outline]*image.Alpha
}

func newCanvas(t typeface, width, height int) *canvas {
	// At 72 dots per inch, gonum's unit of length is one pixel.
	vector := vgimg.NewWith(vgimg.UseWH(vg.Length(width), vg.Length(height)), vgimg.UseDPI(72))
	return &canvas{t, vgdraw.New(vector), vector.Image().(*image.RGBA), map[outline]*image.Alpha{}}
}

// flip converts to gonum's coordinates, in which y grows upwards.
func (c *canvas) flip(p point) vg.Point {
	return vg.Point{X: vg.Length(p.x), Y: vg.Length(float64(c.pixels.Rect.Dy()) - p.y)}
}

func (c *canvas) fill(r image.Rectangle, colour rgba) {
	draw.Draw(c.pixels, r, image.NewUniform(colour), image.Point{}, draw.Src)
}

// paint sets each pixel of r from its position within r.
func (c *canvas) paint(r image.Rectangle, colour func(x, y int) rgba) {
	for y := range r.Dy() {
		for x := range r.Dx() {
			c.pixels.SetRGBA(r.Min.X+x, r.Min.Y+y, colour(x, y))
		}
	}
}

// border draws a thin line just outside r.
func (c *canvas) border(r image.Rectangle, colour rgba) {
	out := r.Inset(-1)
	c.fill(image.Rect(out.Min.X, out.Min.Y, out.Max.X, r.Min.Y), colour)
	c.fill(image.Rect(out.Min.X, r.Max.Y, out.Max.X, out.Max.Y), colour)
	c.fill(image.Rect(out.Min.X, r.Min.Y, r.Min.X, r.Max.Y), colour)
	c.fill(image.Rect(r.Max.X, r.Min.Y, out.Max.X, r.Max.Y), colour)
}

// pen returns the style of a curve or a boundary.
func pen(colour rgba, dashes ...vg.Length) vgdraw.LineStyle {
	return vgdraw.LineStyle{Color: colour, Width: 2.5, Dashes: dashes}
}

func (c *canvas) stroke(style vgdraw.LineStyle, points ...point) {
	line := make([]vg.Point, len(points))
	for i, p := range points {
		line[i] = c.flip(p)
	}
	// A jagged path costs the square of its length, so draw it in overlapping pieces.
	const piece = 64
	for from := 0; from+1 < len(line); from += piece - 2 {
		c.vector.StrokeLines(style, line[from:min(from+piece, len(line))])
	}
}

func (c *canvas) writePNG(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(buffered, c.pixels); err != nil {
		return fmt.Errorf("plots: %w", err)
	}
	return buffered.Flush()
}
