package plots

import (
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/text"

	"github.com/mnistridge/mnistridge/internal/tiling"
)

// A Confusion shows how often each class is taken for each other. Above 700
// classes, neighbours are pooled, so that each cell has a pixel.
type Confusion struct {
	Title   string
	Classes []string
	Counts  [][]int // a row for each true class, a column for each predicted one
}

// matrixSide is the most cells along a side. Cells are just wide enough to fill as many pixels.
const matrixSide = 700

// WritePNG draws the figure.
func (m Confusion) WritePNG(w io.Writer) error {
	if err := m.check(); err != nil {
		return err
	}
	axes := [2]string{"Predicted class", "True class"}
	group := tiling.CeilDiv(len(m.Classes), matrixSide)
	if group > 1 {
		m = m.pooled(group)
		for i := range axes {
			axes[i] += fmt.Sprintf(", in groups of %d", group)
		}
	}
	largest := 1
	for _, row := range m.Counts {
		largest = max(largest, slices.Max(row))
	}
	t, err := loadTypeface()
	if err != nil {
		return err
	}
	n := len(m.Classes)
	cell := min(tiling.CeilDiv(matrixSide, n), 240)
	every := tiling.CeilDiv(smallSize+3, cell) // name only as many classes as fit
	nameWidth := min(t.widest(smallSize, m.Classes...), nameRoom)
	below := style{size: smallSize, align: text.XCenter, room: nameRoom}
	belowHeight := smallSize
	belowShift := smallSize / 2
	if nameWidth+labelGap > cell*every {
		// The names do not fit side by side, so they hang down from the matrix.
		below.upwards = true
		below.align = text.XRight
		belowHeight, belowShift = nameWidth, 0
	}
	area := image.Rect(0, 0, n*cell, n*cell).Add(image.Pt(margin+labelHeight+nameWidth+labelGap, headingHeight))
	c := newCanvas(t, area.Max.X+colourBarWidth+margin, area.Max.Y+labelGap+belowHeight+labelHeight+margin)

	// The root keeps a few mistakes visible beside a heavy diagonal.
	depth := func(count float64) float64 { return math.Sqrt(count / float64(largest)) }
	digitSize := min(labelSize, cell/2, labelSize*(cell-6)/t.widest(labelSize, strconv.Itoa(largest)))
	for i, row := range m.Counts {
		for j, count := range row {
			box := image.Rect(j*cell, i*cell, (j+1)*cell, (i+1)*cell).Add(area.Min)
			d := depth(float64(count))
			c.fill(box, blues.at(d))
			if digitSize >= 10 {
				st := style{size: digitSize, align: text.XCenter}
				if d > 0.6 {
					st.colour = white
				}
				c.write(strconv.Itoa(count), at(centre(box).X, centre(box).Y), st)
			}
		}
	}
	beside := style{size: smallSize, align: text.XRight, room: nameRoom}
	for i := 0; i < n; i += every {
		along := i*cell + cell/2
		c.write(m.Classes[i], at(area.Min.X-labelGap, area.Min.Y+along), beside)
		c.write(m.Classes[i], at(area.Min.X+along, area.Max.Y+labelGap+belowShift), below)
	}
	c.frame(area, m.Title, axes)
	colour := func(count float64) rgba { return blues.at(depth(count)) }
	c.colourBar(area, "Rows", scale{hi: float64(largest), whole: true}, colour)
	return c.writePNG(w)
}

func (m Confusion) check() error {
	n := len(m.Classes)
	if n == 0 || len(m.Counts) != n {
		return fmt.Errorf("plots: %d rows of counts for %d classes", len(m.Counts), n)
	}
	for i, row := range m.Counts {
		if len(row) != n || slices.Min(row) < 0 {
			return fmt.Errorf("plots: row %d does not hold %d counts of zero or more", i, n)
		}
	}
	return nil
}

// pooled returns the matrix in which each run of so many classes is one, named by its first.
func (m Confusion) pooled(group int) Confusion {
	pooled := Confusion{Title: m.Title}
	for i, row := range m.Counts {
		if i%group == 0 {
			pooled.Classes = append(pooled.Classes, m.Classes[i])
			pooled.Counts = append(pooled.Counts, make([]int, tiling.CeilDiv(len(row), group)))
		}
		for j, count := range row {
			pooled.Counts[i/group][j/group] += count
		}
	}
	return pooled
}
