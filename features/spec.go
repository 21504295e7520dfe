package features

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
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
	m, err := s.Fixed(data.Schema())
	if err == nil && s.Standardize {
		if m.Scaling, err = standardization(ctx, data); err == nil {
			err = m.Check()
		}
	}
	if err == nil && m.Conv != nil {
		err = m.Conv.learn(ctx, e, data, s.Seed)
	}
	return m, err
}

// A Scaling turns input j into (x − Mean[j] − MeanLow[j]) / Divisor[j]. Any of them
// may be nil. MeanLow is what rounding a mean to float64 left out, which is no small
// part of the spread when a column lies far from zero.
type Scaling struct{ Mean, MeanLow, Divisor []float64 }

// At returns what is taken from input j, and what it is then divided by.
func (s Scaling) At(j int) (mean, divisor float64) {
	divisor = 1
	if s.Mean != nil {
		mean = s.Mean[j]
	}
	if s.Divisor != nil {
		divisor = s.Divisor[j]
	}
	return mean, divisor
}

// Standard returns the scaling for inputs with the given means and variances.
// A constant input is only centred.
func Standard(means, variances []float64) Scaling {
	s := Scaling{Mean: means, Divisor: make([]float64, len(means))}
	for j, variance := range variances {
		s.Divisor[j] = 1
		if variance > 0 {
			s.Divisor[j] = math.Sqrt(variance)
		} else if size := math.Abs(means[j]); size > 0 && size < 1e-150 {
			s.Divisor[j] = size // its squares underflowed, and [Map.Check] refuses this
		}
	}
	return s
}

// standardization finds each input's weighted mean and variance, by Welford's method.
func standardization(ctx context.Context, data datasets.Source) (Scaling, error) {
	schema, total := data.Schema(), 0.0
	means, scatters := make([]float64, schema.Features), make([]float64, schema.Features)
	batch := linalg.NewDense(max(4096/schema.Features, 8), schema.Features)
	err := datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		for part := range block.Parts(batch.Rows) {
			rows := batch.Slice(0, part.Len(), 0, batch.Cols)
			rows.CopyFrom(part.X)
			for i := range rows.Rows {
				weight := part.Weight(i)
				if weight == 0 {
					continue
				}
				total += weight
				share := weight / total
				for j, x := range rows.Row(i) {
					step := x - means[j]
					means[j] += share * step
					scatters[j] += weight * step * (x - means[j])
				}
			}
		}
		if j := slices.IndexFunc(scatters, finite.Not); j >= 0 {
			return block.Overflow(schema, firstRow, j)
		}
		return nil
	})
	for j := 0; total > 0 && j < len(scatters); j++ {
		scatters[j] /= total
	}
	return Standard(means, scatters), err
}
