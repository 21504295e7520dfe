package plots

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot/text"

	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/linalg"
)

const (
	maxImages     = 100
	tileGap       = 14
	captionHeight = 32
)

// Images shows a grid of pictures on one scale of colour, such as a model's
// weights or its worst mistakes. Of more than 100 it shows the first, and says so.
type Images struct {
	Title         string
	Height, Width int
	Pixels        linalg.Dense // a row for each image
	Captions      []string     // optional: one for each image
	// Signed colours values blue below zero and red above, in place of grey.
	// The scale stops short of outliers, such as the weights of rarely lit pixels.
	Signed bool
	// Quantity names the colour bar of signed images. Empty means "Weight".
	Quantity string
}

// WritePNG draws the figure.
func (m Images) WritePNG(w io.Writer) error {
	if err := m.check(); err != nil {
		return err
	}
	n := min(m.Pixels.Rows, maxImages)
	values := m.Pixels.Slice(0, n, 0, m.Pixels.Cols)
	shades, colours, clipped := m.colourScale(values)
	if err := shades.check(); err != nil {
		return err
	}
	colour := func(v float64) rgba { return colours.at(shades.share(v)) }
	t, err := loadTypeface()
	if err != nil {
		return err
	}

	cols := min(n, 5)
	if n > 25 {
		cols = 10
	}
	tile := m.tileSize(min(1120/cols, 224))
	pitch := image.Pt(max(tile.X, 112)+tileGap, tile.Y+captionHeight+tileGap)
	grid := image.Pt(cols*pitch.X-tileGap, tiling.CeilDiv(n, cols)*pitch.Y-tileGap)
	right := margin
	if m.Signed {
		right += colourBarWidth
	}
	width := max(margin+grid.X+right, 720)
	area := image.Rectangle{Max: grid}.Add(image.Pt((margin+width-right-grid.X)/2, headingHeight-8))
	area.Max.Y = max(area.Max.Y, area.Min.Y+200) // room for the colour bar
	c := newCanvas(t, width, area.Max.Y+margin+tileGap)

	c.heading(m.Title, area)
	caption := style{size: smallSize, align: text.XCenter, room: pitch.X - 4}
	for caption.size > 13 && t.widest(caption.size, m.Captions...) > caption.room {
		caption.size--
	}
	for i := range n {
		corner := area.Min.Add(image.Pt(i%cols*pitch.X+(pitch.X-tileGap-tile.X)/2, i/cols*pitch.Y+captionHeight))
		box := image.Rectangle{Max: tile}.Add(corner)
		row := values.Row(i)
		c.paint(box, func(x, y int) rgba { return colour(row[y*m.Height/tile.Y*m.Width+x*m.Width/tile.X]) })
		c.border(box, grey)
		if len(m.Captions) > 0 {
			c.write(m.Captions[i], at(centre(box).X, box.Min.Y-captionHeight/2), caption)
		}
	}
	if m.Signed {
		name := cmp.Or(m.Quantity, "Weight")
		if clipped {
			name += " (outliers clipped)"
		}
		area.Min.Y += captionHeight
		c.colourBar(area, name, shades, colour)
	}
	if n < m.Pixels.Rows {
		c.footnote(fmt.Sprintf("The first %d of %d images", n, m.Pixels.Rows))
	}
	return c.writePNG(w)
}

func (m Images) check() error {
	switch {
	case m.Pixels.Rows == 0:
		return errors.New("plots: there are no images")
	case min(m.Height, m.Width) < 1 || m.Height > m.Pixels.Cols/m.Width:
		return fmt.Errorf("plots: %d pixels do not make an image of %d × %d", m.Pixels.Cols, m.Height, m.Width)
	case len(m.Captions) != 0 && len(m.Captions) != m.Pixels.Rows:
		return fmt.Errorf("plots: %d captions for %d images", len(m.Captions), m.Pixels.Rows)
	}
	return checkMatrix("images", m.Pixels, m.Height*m.Width)
}

// tileSize fits an image in a square, with pixels of one size if it is enlarged.
func (m Images) tileSize(side int) image.Point {
	longer := max(m.Width, m.Height)
	if longer <= side {
		return image.Pt(m.Width, m.Height).Mul(side / longer)
	}
	return image.Pt(tiling.CeilDiv(m.Width*side, longer), tiling.CeilDiv(m.Height*side, longer))
}

// colourScale returns the range that the colours span, and whether values exceed it.
func (m Images) colourScale(values linalg.Dense) (s scale, colours ramp, clipped bool) {
	var all extent
	var sizes []float64
	for i := range values.Rows {
		for _, v := range values.Row(i) {
			all.add(v)
			if m.Signed && v != 0 {
				sizes = append(sizes, math.Abs(v))
			}
		}
	}
	switch {
	case !m.Signed && all.flat():
		return all.padded(), greys, false
	case !m.Signed:
		return scale{lo: all.lo, hi: all.hi}, greys, false
	case len(sizes) == 0:
		return scale{lo: -1, hi: 1}, blueToRed, false
	}
	// Five medians is over three deviations of a normal distribution, and unlike
	// a high percentile it holds when a fifth of the values are wild.
	slices.Sort(sizes)
	largest := sizes[len(sizes)-1]
	limit := min(5*sizes[len(sizes)/2], largest)
	return scale{lo: -limit, hi: limit}, blueToRed, limit < largest
}
