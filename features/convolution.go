package features

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// Limits and defaults of a [Convolution].
const (
	DefaultPatch = 9
	maxPatch     = 31
	padding      = 3 // zeros around each image
	cellPixels   = 6 // the least side of a pooling cell, where the image allows
)

// A Convolution turns an image into bytes. Each filter w slides over the padded
// image, and at each patch x gives two responses,
//
//	max(0, ±w·x/‖w‖ − Threshold·‖x − mean(x)‖).
//
// These are pooled over a grid of up to 5 × 5 overlapping cells, and the features
// are the square roots of the pooled values, rounded.
type Convolution struct {
	Size   int  `json:"size"` // the number of features
	Height int  `json:"height"`
	Width  int  `json:"width"`
	Patch  int  `json:"patch"`
	Deskew bool `json:"deskew"`

	// An input x is the pixel (x − Black)/Step, rounded to a byte.
	Black float64 `json:"black"`
	Step  float64 `json:"step"`

	Filters   []int8  `json:"-"` // Patch × Patch each
	Threshold float64 `json:"threshold"`
	Gain      float64 `json:"gain"` // multiplies the pooled values
}

// convolution returns all of the convolution that is not learned.
func (s Spec) convolution(schema datasets.Schema) (*Convolution, error) {
	if s.Conv == 0 {
		return nil, errors.New("--patch and --deskew apply only with --conv")
	}
	c := &Convolution{Size: s.Conv, Height: schema.Height, Width: schema.Width, Patch: cmp.Or(s.Patch, DefaultPatch), Deskew: s.Deskew, Step: 1}
	if c.Height == 0 {
		side := int(math.Sqrt(float64(schema.Features)))
		if c.Height, c.Width = side, side; side*side != schema.Features || side < 4 {
			return nil, fmt.Errorf("--conv needs single-channel images, and the %d columns of %s are no square of 4 × 4 or more; "+
				"save other shapes as an N × H × W .npy file", schema.Features, schema.Name)
		}
	}
	return c, nil
}

func (c *Convolution) check(inputs int) error {
	limit := min(maxPatch, min(c.Height, c.Width)+2*padding)
	switch {
	case c.Size < 1 || c.Size > limits.MaxColumns:
		return fmt.Errorf("--conv is %d, and the limit is from 1 to %d", c.Size, limits.MaxColumns)
	case c.Height < 1 || c.Height > inputs || c.Width != inputs/c.Height || inputs%c.Height != 0:
		return errors.New("the images' size does not match the inputs")
	case c.Patch < 2 || c.Patch > limit:
		return fmt.Errorf("--patch is %d, and for these images the limit is from 2 to %d", c.Patch, limit)
	case c.Learned() && len(c.Filters) != c.filters()*c.Patch*c.Patch, !(c.Step > 0 && c.Gain >= 0 && c.Threshold >= 0):
		return errors.New("the convolution's parts do not fit together")
	}
	return nil
}

// Learned reports whether the convolution has its filters.
func (c *Convolution) Learned() bool { return c.Filters != nil }

// spots returns how many patches fit down and across the padded image.
func (c *Convolution) spots() (down, across int) {
	return c.Height + 2*padding - c.Patch + 1, c.Width + 2*padding - c.Patch + 1
}

// cells returns the side of the pooling grid.
func (c *Convolution) cells() int {
	down, across := c.spots()
	return min(max(min(down, across)/cellPixels, 2), micro.MaxCells)
}

// filters returns how many filters it takes to fill Size.
func (c *Convolution) filters() int {
	each := 2 * c.cells() * c.cells()
	return (c.Size + each - 1) / each
}

// apply sets dst to the features of the images x. Idle holds spare convolvers.
func (c *Convolution) apply(e linalg.Engine, dst []uint8, x linalg.View, idle *sync.Pool) {
	const batch = 16
	rows, inputs := x.Dims()
	workers.Of(e).Run((rows+batch-1)/batch, func(tasks iter.Seq[int]) {
		v, _ := idle.Get().(*convolver)
		if v == nil {
			v = newConvolver(workers.Kernels(e), c)
		}
		defer idle.Put(v)
		for task := range tasks {
			for i := task * batch; i < min((task+1)*batch, rows); i++ {
				v.convolve(x.Slice(i, i+1, 0, inputs))
				v.quantize(dst[i*c.Size:][:c.Size])
			}
		}
	})
}
