package features

import (
	"math"

	"github.com/mnistridge/mnistridge/linalg"
)

// A canvas holds one image at a time as bytes, inside its padding.
type canvas struct {
	*Convolution
	stride int
	pixels []uint8
	inputs linalg.Dense
}

func newCanvas(c *Convolution) canvas {
	stride := c.Width + 2*padding
	return canvas{
		Convolution: c,
		stride:      stride,
		pixels:      make([]uint8, stride*(c.Height+2*padding)),
		inputs:      linalg.NewDense(1, c.Height*c.Width),
	}
}

// paint puts one row of inputs on the canvas.
func (c *canvas) paint(x linalg.View) {
	c.inputs.CopyFrom(x)
	values := c.inputs.Data
	if !x.IsUnsignedBytes() || c.Black != 0 || c.Step != 1 {
		for i, value := range values {
			values[i] = min(max((value-c.Black)/c.Step, 0), math.MaxUint8)
		}
	}
	var slant, offset float64
	if c.Deskew {
		slant, offset = c.skew(values)
	}
	for y := range c.Height {
		// Each row slides by a whole number of pixels, and a fraction of one.
		slide := min(max(slant*float64(y)+offset, -float64(c.Width)-1), float64(c.Width)+1)
		whole := math.Floor(slide)
		fraction, first := slide-whole, int(whole)
		in := values[y*c.Width:][:c.Width]
		out := c.pixels[(y+padding)*c.stride+padding:][:c.Width]
		for x := range out {
			value := 0.5 // so that truncating it rounds
			if left := x + first; uint(left) < uint(len(in)) {
				value += (1 - fraction) * in[left]
			}
			if right := x + first + 1; uint(right) < uint(len(in)) {
				value += fraction * in[right]
			}
			out[x] = uint8(int(value))
		}
	}
}

// skew returns the slide of row y, slant·y + offset, that stands the ink upright
// and centres it from left to right. The slant is cov(x, y)/var(y), with the ink as weights.
func (c *canvas) skew(values []float64) (slant, offset float64) {
	var mass, sumX, sumY, sumXY, sumYY float64
	for row := range c.Height {
		var ink, moment float64
		for x, value := range values[row*c.Width:][:c.Width] {
			ink += value
			moment += value * float64(x)
		}
		y := float64(row)
		mass += ink
		sumX += moment
		sumY += y * ink
		sumXY += y * moment
		sumYY += y * y * ink
	}
	if !(mass > 0) {
		return 0, 0
	}
	meanX, meanY := sumX/mass, sumY/mass
	if variance := sumYY/mass - meanY*meanY; variance > 1e-6 {
		slant = (sumXY/mass - meanX*meanY) / variance
	}
	return slant, meanX - float64(c.Width-1)/2 - slant*meanY
}

// patch copies the patch whose corner is (y, x) of the padded image.
func (c *canvas) patch(dst []float64, y, x int) {
	for i := range dst {
		dst[i] = float64(c.pixels[(y+i/c.Patch)*c.stride+x+i%c.Patch])
	}
}
