package features

import (
	"context"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/rounding"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Standard returns the scaling for inputs with the given means and variances. Stored is
// the relative error of their type, or zero for float64. An input that is constant, but
// for that error, is centred and not magnified.
func Standard(means []dd.Float, variances []float64, stored float64) Scaling {
	inputs := len(means)
	s := Scaling{Mean: make([]float64, inputs), MeanLow: make([]float64, inputs), Divisor: make([]float64, inputs)}
	for j, mean := range means {
		deviation := math.Sqrt(max(variances[j], 0))
		s.Mean[j] = mean.Hi
		if deviation > rounding.Level(stored, mean.Hi, deviation) {
			s.MeanLow[j] = mean.Lo
			s.Divisor[j] = deviation
		} else {
			s.Divisor[j] = constantDivisor(math.Abs(mean.Hi), deviation)
		}
	}
	return s
}

// constantDivisor returns the divisor of a constant input, which is usually 1.
func constantDivisor(size, deviation float64) float64 {
	const negligible = 1e-12
	switch {
	case size > 0 && size < minDivisor:
		return size // its squares underflowed, and [Map.Check] refuses this
	case deviation > negligible:
		return max(size, 1) // the rounding of a large constant must not pass for a feature
	}
	return 1
}

// standardization finds each input's weighted mean and variance.
func standardization(ctx context.Context, e linalg.Engine, data datasets.Source) (Scaling, error) {
	schema := data.Schema()
	var stored float64 // the coarsest rounding of any block
	m := newMoments(workers.Kernels(e), schema.Features)
	err := datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		stored = max(stored, rounding.Of(block.X))
		for part := range block.Parts(m.batch.Rows) {
			m.add(part)
		}
		if j := slices.IndexFunc(m.scatters, finite.Not); j >= 0 {
			return stream.Overflow(block, schema, firstRow, j)
		}
		return nil
	})
	means, variances := make([]dd.Float, schema.Features), make([]float64, schema.Features)
	if m.weight.Hi > 0 {
		for j := range means {
			means[j] = m.means.At(j)
			variances[j] = m.scatters[j] / m.weight.Hi
		}
	}
	return Standard(means, variances, stored), err
}

// moments are the running weighted means of columns, and their scatters Σ w·(x − mean)².
// The means are in double-double, so that x − mean keeps its digits at any offset.
type moments struct {
	backend *micro.Backend
	batch   linalg.Dense

	weight             dd.Float
	totals, means, old ddvec.Vector // padded to whole vectors, as the batch's rows are
	scatters           []float64
}

func newMoments(backend *micro.Backend, cols int) *moments {
	batch := ddmat.New(min(max(1<<15/cols, 8), 256), cols, false).Hi
	vectors := ddmat.New(3, backend.WholeStrips(cols), true)
	return &moments{
		backend: backend, batch: batch,
		totals: vectors.Row(0), means: vectors.Row(1), old: vectors.Row(2), scatters: make([]float64, cols),
	}
}

// add adds up to a batch of rows. About the new mean, the earlier rows' scatter grows
// by their weight times the square of the mean's move, so nothing is subtracted.
func (m *moments) add(part datasets.Block) {
	rows := m.batch.Slice(0, part.Len(), 0, m.batch.Cols)
	rows.CopyFrom(part.X)
	oldWeight := m.weight.Hi
	for i := range rows.Rows {
		padded := ddvec.Vector{Hi: rows.Data[i*rows.Stride:][:len(m.totals.Hi)]}
		weight := dd.Of(part.Weight(i))
		m.backend.ScaleAddDD(m.totals, m.totals, padded, weight)
		m.weight = m.weight.Add(weight)
	}
	if m.weight.Hi == 0 {
		return
	}
	m.old.CopyFrom(m.means)
	m.backend.ScaleAddDD(m.means, ddvec.Vector{}, m.totals, m.weight.Inverse())

	scatters := m.scatters
	high, low := m.means.Hi[:len(scatters)], m.means.Lo[:len(scatters)]
	for j := range scatters {
		move := (m.old.Hi[j] - high[j]) + (m.old.Lo[j] - low[j])
		scatters[j] += oldWeight * move * move
	}
	for i := range rows.Rows {
		weight := part.Weight(i)
		for j, x := range rows.Row(i)[:len(scatters)] {
			deviation := x - high[j] - low[j]
			scatters[j] += weight * deviation * deviation
		}
	}
}
