package features

import (
	"iter"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// moments are the weighted means of some rows' columns, and their scatters Σ w·(x − mean)².
// The means are in double-double, so that x − mean keeps its digits at any offset.
type moments struct {
	backend  *micro.Backend
	weight   dd.Float
	means    ddvec.Vector
	scatters []float64
}

func newMoments(e linalg.Engine, cols int) *moments {
	return &moments{backend: workers.Kernels(e), means: ddmat.NewVector(cols), scatters: make([]float64, cols)}
}

func (m *moments) reset() {
	m.weight = dd.Float{}
	clear(m.means.Hi)
	clear(m.means.Lo)
	clear(m.scatters)
}

// addBlock adds a block's rows. Each is read twice, so they are taken in batches that stay in the
// cache. Runs of batches go to threads. The runs depend only on the block's shape, and are merged
// in order, so any number of threads gives the same bits.
func (m *moments) addBlock(e linalg.Engine, block datasets.Block) {
	const batchBytes, leastRows, mostRows, batchesPerRun = 384 << 10, 64, 2048, 8
	rows, cols := block.X.Dims()
	batchRows := min(max(batchBytes/max(cols*block.X.ElementSize(), 1)&^7, leastRows), mostRows)
	runRows := batchesPerRun * batchRows
	runs := tiling.CeilDiv(rows, runRows)

	var turns parallel.Turns
	workers.Of(e).Worth(16*float64(rows)*float64(cols)).Run(runs, func(tasks iter.Seq[int]) {
		summer := newRunSummer(workers.Share(e, runs), cols, min(batchRows, rows))
		for task := range tasks {
			run := summer.sum(block.Slice(task*runRows, min((task+1)*runRows, rows)))
			turns.Take(task, func() { m.merge(run) })
		}
	})
}

// merge adds other's rows, and spoils other. With δ the difference of the two means, the scatter
// grows by other's and by δ²·w₁w₂/(w₁ + w₂), so nothing is subtracted.
func (m *moments) merge(other *moments) {
	// The mean moves from that of the heavier part, which keeps the digits of a slight move.
	if other.weight.Hi > m.weight.Hi {
		*m, *other = *other, *m
	}
	total := m.weight.Add(other.weight)
	var share dd.Float
	if total.Hi > 0 {
		share = other.weight.Div(total)
	}
	delta := other.means
	m.backend.ScaleAddDD(delta, other.means, m.means, dd.Of(-1))
	m.backend.ScaleAddDD(m.means, m.means, delta, share)
	factor := m.weight.Hi * share.Hi
	for j, difference := range delta.Hi {
		m.scatters[j] += other.scatters[j] + factor*difference*difference
	}
	m.weight = total
}

// A runSummer finds the moments of one run of rows at a time.
type runSummer struct {
	e          linalg.Engine
	run, batch *moments
	totals     ddmat.Matrix // Σ w·x, in one row
	oneGroup   []int32      // a zero for each row of a batch
	roots      []float64    // of a batch's weights
}

func newRunSummer(e linalg.Engine, cols, batchRows int) *runSummer {
	return &runSummer{
		e: e, run: newMoments(e, cols), batch: newMoments(e, cols),
		totals: ddmat.New(1, cols, true), oneGroup: make([]int32, batchRows),
	}
}

// sum returns the moments of a run. They are valid until the next call.
func (s *runSummer) sum(run datasets.Block) *moments {
	s.run.reset()
	if run.X.IsBytes() && run.Weights == nil {
		s.sumBytes(run)
		return s.run
	}
	for batch := range run.Parts(len(s.oneGroup)) {
		s.sumBatch(batch)
		s.run.merge(s.batch)
	}
	return s.run
}

func (s *runSummer) clearTotals() {
	clear(s.totals.Hi.Data)
	clear(s.totals.Lo.Data)
}

// sumBytes sets s.run from Σx and Σx². They are exact, and so is n·Σx² − (Σx)² in double-double.
func (s *runSummer) sumBytes(run datasets.Block) {
	m, rows := s.run, float64(run.Len())
	s.clearTotals()
	for batch := range run.Parts(len(s.oneGroup)) {
		s.e.AddRows(s.totals.Hi, batch.X, nil)
		s.e.AddSquares(m.scatters, batch.X)
	}
	m.weight = dd.Of(rows)
	m.backend.ScaleAddDD(m.means, ddvec.Vector{}, s.totals.Row(0), m.weight.Inverse())
	for j, total := range s.totals.Hi.Row(0) {
		m.scatters[j] = dd.Product(rows, m.scatters[j]).Sub(dd.Product(total, total)).Hi / rows
	}
}

// sumBatch sets s.batch. It sums the squares about the mean's high word, and then takes away what the
// low word gave. No float64 is nearer to the mean than that word, so at most half of the sum cancels.
func (s *runSummer) sumBatch(batch datasets.Block) {
	m, weighted := s.batch, batch.X
	m.reset()
	if batch.Weights == nil {
		m.weight = dd.Of(float64(batch.Len()))
	} else {
		weighted = weighted.Scaled(batch.Weights)
		s.roots = s.roots[:0]
		for _, weight := range batch.Weights {
			m.weight = m.weight.Add(dd.Of(weight))
			s.roots = append(s.roots, math.Sqrt(weight))
		}
	}
	if m.weight.Hi > 0 {
		s.clearTotals()
		s.e.AddRowsDD(s.totals.Hi, s.totals.Lo, weighted, s.oneGroup[:batch.Len()])
		s.divideTotals(m)
	}

	deviations := batch.X.Shifted(m.means.Hi)
	if batch.Weights != nil {
		deviations = deviations.Scaled(s.roots)
	}
	s.e.AddSquares(m.scatters, deviations)
	for j, low := range m.means.Lo {
		m.scatters[j] = max(m.scatters[j]-m.weight.Hi*low*low, 0)
	}
}

// divideTotals sets m's means from the totals and its weight.
func (s *runSummer) divideTotals(m *moments) {
	if inverse := m.weight.Inverse(); finite.Is(inverse.Hi) {
		m.backend.ScaleAddDD(m.means, ddvec.Vector{}, s.totals.Row(0), inverse)
		return
	}
	for j := range m.scatters { // the weight is too small to have a reciprocal
		m.means.Hi[j] = s.totals.Hi.Data[j] / m.weight.Hi
	}
}
