package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/stage"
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

var convolutionKind = kind{
	of: func(m Map) stage.Stage {
		if m.Conv == nil {
			return nil
		}
		return convolve{m.Conv}
	},
	ask: askForConvolution,
	learn: func(ctx context.Context, e linalg.Engine, m *Map, s Spec, data datasets.Source) error {
		if m.Conv == nil {
			return nil
		}
		err := m.Conv.learn(ctx, e, data, s.Seed)
		return cmp.Or(ctx.Err(), err) // a cancelled Cholesky cannot tell a deadline from an interrupt
	},
	check: checkConvolution,
	store: func(m *Map, inputs int, archive stage.Archive) error {
		archive.Setting("conv", &m.Conv)
		if m.Conv == nil {
			return nil
		}
		if err := checkConvolution(*m, inputs); err != nil {
			return err // its settings bound the filters that are unpacked
		}
		archive.Squares("filters", &m.Conv.Filters, m.Conv.Size, m.Conv.Patch)
		return nil
	},
	unshare: func(m *Map) {
		if m.Conv != nil {
			m.Conv = new(*m.Conv)
			m.Conv.Filters = slices.Clone(m.Conv.Filters)
		}
	},
}

// askForConvolution sets all of a spec's convolution that is not learned.
func askForConvolution(m *Map, s Spec, schema datasets.Schema) error {
	switch {
	case s.Conv == 0 && s.Patch != 0:
		return &SpecError{Field: "Patch", Related: "Conv", Problem: "a patch size applies only to a convolution"}
	case s.Conv == 0 && s.Deskew:
		return &SpecError{Field: "Deskew", Related: "Conv", Problem: "deskewing applies only to a convolution"}
	case s.Conv == 0:
		return nil
	case s.Order != 0:
		return notWithConvolution("Order")
	case s.Standardize:
		return notWithConvolution("Standardize")
	case !m.Encoding.IsPlain():
		return fmt.Errorf("a convolution needs images, and %s has text or missing cells", schema.Name)
	}
	height, width := schema.Height, schema.Width
	if height == 0 {
		side := int(math.Sqrt(float64(schema.Features)))
		if side*side != schema.Features || side < 4 {
			problem := fmt.Sprintf("a convolution needs single-channel images, and the %d columns of %s are no "+
				"square of 4 × 4 or more; save other shapes as an N × H × W .npy file",
				schema.Features, schema.Name)
			return &SpecError{Field: "Conv", Related: "Height", Problem: problem}
		}
		height, width = side, side
	}
	m.Conv = &Convolution{
		Size: s.Conv, Height: height, Width: width,
		Patch: cmp.Or(s.Patch, DefaultPatch), Deskew: s.Deskew, Step: 1,
	}
	return nil
}

func notWithConvolution(field string) error {
	const problem = "a convolution works on the pixels as they are, so scaling and polynomials do not apply with it"
	return &SpecError{Field: field, Related: "Conv", Problem: problem}
}

func checkConvolution(m Map, inputs int) error {
	c := m.Conv
	if c == nil {
		return nil
	}
	patchLimit := min(maxPatch, min(c.Height, c.Width)+2*padding)
	switch {
	case m.Order != 0:
		return notWithConvolution("Order")
	case m.Scaling.Divisor != nil || m.Scaling.Mean != nil:
		return notWithConvolution("Divisor")
	case c.Size < 1 || c.Size > limits.MaxColumns:
		const format = "the convolution has %d features, and the limit is from 1 to %d"
		return &SpecError{Field: "Conv", Problem: fmt.Sprintf(format, c.Size, limits.MaxColumns)}
	case c.Height < 1 || inputs%c.Height != 0 || c.Width != inputs/c.Height:
		return errors.New("the images' size does not match the inputs")
	case c.Patch < 2 || c.Patch > patchLimit:
		const format = "the side of a patch is %d, and for these images the limit is from 2 to %d"
		return &SpecError{Field: "Patch", Problem: fmt.Sprintf(format, c.Patch, patchLimit)}
	case c.Filters != nil && len(c.Filters) != c.filters()*c.Patch*c.Patch:
		return errors.New("the convolution's filters do not fit its size")
	case !(c.Step > 0):
		return errors.New("the convolution's step is not above zero")
	case !(c.Gain >= 0 && c.Threshold >= 0):
		return errors.New("the convolution's gain or threshold is below zero")
	}
	return nil
}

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

// convolve is the stage of a [Convolution].
type convolve struct{ settings *Convolution }

func (c convolve) Size(int) int { return c.settings.Size }

func (c convolve) Names([]string) []string {
	names := make([]string, c.settings.Size)
	for j := range names {
		names[j] = fmt.Sprint("feature ", j+1)
	}
	return names
}

func (c convolve) Traits() stage.Traits {
	return stage.Traits{Bytes: true, Costly: true, HidesNonFinite: true, Unlearned: c.settings.Filters == nil}
}

func (c convolve) Expand(e linalg.Engine, in stage.Rows, buffer *stage.Buffer) stage.Rows {
	const batch = 16
	images, size := in.X, c.settings.Size
	rows, inputs := images.Dims()
	out := buffer.Bytes(rows * size)
	workers.Of(e).Run((rows+batch-1)/batch, func(tasks iter.Seq[int]) {
		v, _ := buffer.Spare.Get().(*convolver)
		if v == nil {
			v = newConvolver(workers.Kernels(e), c.settings)
		}
		defer buffer.Spare.Put(v)
		for task := range tasks {
			for i := task * batch; i < min((task+1)*batch, rows); i++ {
				v.convolve(images.Slice(i, i+1, 0, inputs))
				v.quantize(out[i*size:][:size])
			}
		}
	})
	return stage.Rows{X: linalg.NewView(out, rows, size)}
}
