package scoring

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/rounding"
	"github.com/mnistridge/mnistridge/linalg"
)

// This file finds the classes of float32 and float16 rows from scores in float32. A row whose lead is within
// the bound on their error is scored again in float64, so every class is the one that float64 would give.

const (
	// With fewer outputs or features, finding the rows' lengths and classes costs what float32 saves.
	minSingleOutputs, minSingleFeatures = 64, 64
	// singleError bounds the error of a float32 sum of 384 products, with its weights' own rounding,
	// as a share of ‖x‖·‖w‖.
	singleError = 390 * 0x1p-24
	// underflow is added to both lengths, and so covers products and weights that float32 cannot hold.
	underflow = 0x1p-50
)

// A singleScorer is the [rescorer] of a linear model's float32 scores.
type singleScorer struct {
	*linear
	longest float64 // ‖w‖, of any output
}

// singleScorers returns nil unless every model is a linear classifier that float64 can score by itself.
func (b *Batch) singleScorers() []singleScorer {
	if b.Width() < minSingleOutputs || b.stages.Expands() {
		return nil
	}
	var scorers []singleScorer
	for _, m := range b.Models {
		if m.Classes == nil || m.scorer != nil || m.rescorer != nil || m.Features.Size() < minSingleFeatures {
			return nil
		}
		s := singleScorer{linear: m.linear}
		for k := range m.Outputs() {
			w := s.weights.Hi.Row(k)
			s.longest = max(s.longest, math.Sqrt(floats.Dot(w, w)))
		}
		scorers = append(scorers, s)
	}
	return scorers
}

// errorBound implements [rescorer], for a row whose length is radius.
func (s singleScorer) errorBound(radius float64) (fixed, relative float64) {
	return singleError * (radius + underflow) * (s.longest + underflow), 0x1p-50
}

// rescore implements [rescorer].
func (s singleScorer) rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int) {
	var rows linalg.RowBuffer
	rows.Append(x, listed)
	again := linalg.NewDense(len(listed), scores.Cols)
	Affine(e, again, rows.View(), s.weights.Hi.View(), s.intercept.Hi)
	for n, i := range listed {
		copy(scores.Row(i), again.Row(n))
	}
}

// classifyInSingle sets the classes as [Batch.scoreChunk] does, and reports whether it could. It uses scores and
// lengths as scratch. Once many rows prove doubtful, the batch goes back to float64.
func (b *Batch) classifyInSingle(
	e linalg.Engine, x linalg.View, scores linalg.Dense, lengths []float64, classes []int, stride int,
) bool {
	const minRows = 16 // to repay rounding the weights
	if !rounding.IsNarrowFloat(x) || scores.Rows < minRows || b.singleFailed.Load() || b.singles() == nil {
		return false
	}
	for _, s := range b.stacks {
		own := scores.Slice(0, scores.Rows, b.Starts[s.first], b.Starts[s.first]+len(s.intercept))
		fillRows(own, s.intercept)
		e.MulAddMixed(own, 1, x, s.weights.T(), 1)
	}
	if !AllFinite(scores.View()) {
		return false
	}
	radii, doubtful := rowLengths(lengths, x), 0
	for n, m := range b.Models {
		own := scores.Slice(0, scores.Rows, b.Starts[n], b.Starts[n+1])
		doubtful += m.decide(e, b.singles()[n], classes[n*stride:][:scores.Rows], own, x, radii)
	}
	if 5*doubtful > scores.Rows*len(b.Models) {
		b.singleFailed.Store(true)
	}
	return true
}

// rowLengths fills lengths with the 2-norm of each row.
func rowLengths(lengths []float64, x linalg.View) radii {
	const height = 8
	rows, cols := x.Dims()
	scratch := memory.Borrow(height * cols)
	defer scratch.Release()
	for top := 0; top < rows; top += height {
		batch := linalg.Dense{Rows: min(height, rows-top), Cols: cols, Stride: cols, Data: scratch.Data}
		batch.CopyFrom(x.Slice(top, top+batch.Rows, 0, cols))
		for i := range batch.Rows {
			lengths[top+i] = math.Sqrt(floats.Dot(batch.Row(i), batch.Row(i)))
		}
	}
	return radii{ofRows: lengths, largest: floats.Max(lengths)}
}
