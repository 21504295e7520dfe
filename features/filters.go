package features

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/legacyrand"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

const (
	sampleImages  = 1000
	samplePatches = 20_000
	// minContrast is the least standard deviation of a sampled patch, as a share
	// of the brightest pixel.
	minContrast = 20.0 / 255
	threshold   = 0.2
	damping     = 0.3
)

// learn picks the filters and the gain from a sample of the images. It uses no labels.
func (c *Convolution) learn(ctx context.Context, e linalg.Engine, data datasets.Source, seed uint32) error {
	random := legacyrand.New(seed)
	sample, err := sampleRows(ctx, data, random)
	if err != nil {
		return err
	}
	patches := c.samplePatches(sample, c.findRange(sample), random)
	if patches.Rows == 0 {
		return fmt.Errorf("the images in %s are too flat to take filters from", data.Schema().Name)
	}
	c.Threshold = threshold
	if err := c.whiten(e, patches); err != nil {
		return err
	}

	// The brightest feature in a part of the sample becomes 255.
	v := newConvolver(workers.Kernels(e), c)
	var brightest float32
	for i := 0; i < sample.Rows; i += 1 + sample.Rows/256 {
		v.convolve(sample.Slice(i, i+1, 0, sample.Cols).View())
		brightest = max(brightest, slices.Max(v.pooled))
	}
	c.Gain = math.MaxUint8 * math.MaxUint8 / max(float64(brightest), 1)
	return ctx.Err()
}

// sampleRows returns rows that are drawn at random, in the order of the data.
func sampleRows(ctx context.Context, data datasets.Source, random *legacyrand.Stream) (linalg.Dense, error) {
	rows, err := datasets.Count(ctx, data)
	if err != nil {
		return linalg.Dense{}, err
	}
	// Large images need fewer of them.
	count := min(rows, sampleImages, 16+1<<22/data.Schema().Features)
	chosen := map[int]bool{}
	for last := rows - count; last < rows; last++ { // Floyd's method
		if row := random.Below(last + 1); chosen[row] {
			chosen[last] = true
		} else {
			chosen[row] = true
		}
	}
	sample := linalg.NewDense(count, data.Schema().Features)
	n := 0 // the rows copied so far
	wanted := slices.Sorted(maps.Keys(chosen))
	err = datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		for ; n < count && wanted[n] < firstRow+block.Len(); n++ {
			i := wanted[n] - firstRow
			sample.Slice(n, n+1, 0, sample.Cols).CopyFrom(block.Slice(i, i+1).X)
		}
		return stream.CheckFinite(block, data.Schema(), firstRow)
	})
	if count == 0 && err == nil {
		err = fmt.Errorf("%s has no rows", data.Schema().Name)
	}
	return sample, err
}

// findRange stretches inputs that are not bytes over a byte's range, and returns
// the brightest pixel.
func (c *Convolution) findRange(sample linalg.Dense) float64 {
	if !slices.ContainsFunc(sample.Data, func(x float64) bool { return x != float64(uint8(int(x))) }) {
		return floats.Max(sample.Data)
	}
	if low, high := floats.Min(sample.Data), floats.Max(sample.Data); high > low {
		c.Black = low
		c.Step = high/math.MaxUint8 - low/math.MaxUint8
	}
	return math.MaxUint8
}

// samplePatches returns patches with some contrast, less their means, in random order.
func (c *Convolution) samplePatches(sample linalg.Dense, brightest float64, random *legacyrand.Stream) linalg.Dense {
	taps := c.Patch * c.Patch
	wanted := max(samplePatches, 2*c.filters())
	patches := linalg.NewDense(wanted+sample.Rows, taps)
	image := newCanvas(c)
	down, across := c.spots()
	found := 0
	for i := range sample.Rows {
		image.paint(sample.Slice(i, i+1, 0, sample.Cols).View())
		for range (wanted + sample.Rows - 1) / sample.Rows {
			patch := patches.Row(found)
			image.patch(patch, random.Below(down), random.Below(across))
			floats.AddConst(-floats.Sum(patch)/float64(taps), patch)
			if floats.Norm(patch, 2) > minContrast*brightest*float64(c.Patch) {
				found++
			}
		}
	}
	var shuffled linalg.RowBuffer
	shuffled.Append(patches.View(), random.Permutation(found))
	return shuffled.View().Clone()
}

// whiten makes each filter (C + damping·λmax·I)⁻¹p, for the patches' covariance C
// and one patch p, and rounds it to fill an int8.
func (c *Convolution) whiten(e linalg.Engine, patches linalg.Dense) error {
	taps := patches.Cols
	covariance, mean := linalg.NewDense(taps, taps), linalg.NewDense(1, taps)
	e.AddRows(mean, patches.View(), nil)
	floats.Scale(1/float64(patches.Rows), mean.Data)
	centred := patches.View().Shifted(mean.Data)
	e.Mul(covariance, centred.T(), centred)
	ridge := damping * largestEigenvalue(e, covariance)
	for j := range taps {
		covariance.Row(j)[j] += max(ridge, 1)
	}
	filters := linalg.NewDense(taps, c.filters())
	for f := range filters.Cols {
		for t, x := range patches.Row(f % patches.Rows) {
			filters.Row(t)[f] = x
		}
	}
	u, err := e.Cholesky(covariance, linalg.Upper)
	if err != nil {
		return err
	}
	e.SolveCholesky(u, filters)
	for filter := range slices.Chunk(filters.View().T().Clone().Data, taps) {
		largest := floats.Norm(filter, math.Inf(1))
		for _, x := range filter {
			c.Filters = append(c.Filters, int8(math.Round(math.MaxInt8*x/largest)))
		}
	}
	return nil
}

// largestEigenvalue is by the power method; a few digits are enough.
func largestEigenvalue(e linalg.Engine, a linalg.Dense) (value float64) {
	v, next := linalg.NewDense(a.Rows, 1), linalg.NewDense(a.Rows, 1)
	for j := range v.Data {
		v.Data[j] = float64(j + 1)
	}
	for range 50 {
		e.Mul(next, a.View(), v.View())
		value = floats.Norm(next.Data, 2)
		if value == 0 {
			break
		}
		floats.ScaleTo(v.Data, 1/value, next.Data)
	}
	return value
}
