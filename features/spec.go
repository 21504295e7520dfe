package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Spec asks for a feature map. Its zero value leaves the inputs as they are.
type Spec struct {
	// Divisor divides every input, unless it is zero.
	Divisor float64
	// Standardize gives each input mean 0 and standard deviation 1 on the training rows.
	Standardize bool
	// Order, unless it is zero, expands the scaled inputs into every product of
	// up to so many of them.
	Order int
	// Conv, unless it is zero, replaces a single-channel image with so many
	// features from a [Convolution]. It goes with none of the fields above.
	Conv int
	// Patch is the side of Conv's filters. Zero means [DefaultPatch].
	Patch int
	// Deskew straightens each image before Conv.
	Deskew bool
	// Seed picks Conv's filters.
	Seed uint32
}

// Learned reports whether the map depends on the training rows.
func (s Spec) Learned() bool { return s.Standardize || s.Conv > 0 }

// Fixed returns the part of the map that needs no rows to learn from.
func (s Spec) Fixed(schema datasets.Schema) (Map, error) {
	m := Map{Inputs: schema.Features, Order: s.Order}
	if s.Conv != 0 || s.Patch != 0 || s.Deskew {
		var err error
		if m.Conv, err = s.convolution(schema); err != nil {
			return Map{}, err
		}
	}
	if m.Conv != nil && s.Standardize {
		return Map{}, errConvAlone
	}
	if s.Divisor != 0 {
		if s.Standardize {
			return Map{}, errors.New("inputs can be divided by a number or standardized, but not both")
		}
		m.Scaling.Divisor = slices.Repeat([]float64{s.Divisor}, m.Inputs)
	}
	if m.Inputs == 0 {
		return Map{}, fmt.Errorf("%s has no features", schema.Name)
	}
	return m, m.Check()
}

// Learn returns the map. It reads the rows only if the map depends on them.
func (s Spec) Learn(ctx context.Context, e linalg.Engine, data datasets.Source) (Map, error) {
	if data == nil {
		return Map{}, datasets.ErrNoData
	}
	m, err := s.Fixed(data.Schema())
	if err == nil && s.Standardize {
		if m.Scaling, err = standardization(ctx, e, data); err == nil {
			err = m.Check()
		}
	}
	if err == nil && m.Conv != nil {
		err = m.Conv.learn(ctx, e, data, s.Seed)
		err = cmp.Or(ctx.Err(), err) // a cancelled Cholesky cannot tell a deadline from an interrupt
	}
	return m, err
}
