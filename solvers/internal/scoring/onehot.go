package scoring

import (
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// This file scores a table's rows. A category adds the weight of the row's level, so its one-hot columns are
// never formed, and a missing number counts as its training mean.

// oneHotScorer scores rows for linear models that share a [stage.OneHot].
type oneHotScorer struct {
	encoder   stage.OneHot
	weights   linalg.Dense // a row for each feature, and a column for each output of every model
	intercept []float64
}

// newOneHotScorer returns nil unless the batch's features are one-hot, and all its models are linear in them.
func newOneHotScorer(b *Batch) *oneHotScorer {
	encoder := b.stages.OneHot()
	if encoder == nil || slices.ContainsFunc(b.Models, func(m *Model) bool { return m.scorer != nil }) {
		return nil
	}
	s := &oneHotScorer{encoder: encoder, weights: linalg.NewDense(b.Models[0].Features.Size(), b.Width())}
	for n, m := range b.Models {
		s.weights.Slice(0, s.weights.Rows, b.Starts[n], b.Starts[n+1]).CopyFrom(m.linear.weights.Hi.View().T())
		s.intercept = append(s.intercept, m.linear.intercept.Hi...)
	}
	return s
}

func (s *oneHotScorer) score(e linalg.Engine, scores linalg.Dense, x linalg.View) {
	split := stage.BorrowSplit(s.encoder, x)
	defer split.Release()
	groups, width := s.encoder.Groups(), scores.Cols
	s.scoreDense(e, scores, split.Dense)
	for n, levels := range split.Levels {
		weights := s.weights.Data[groups[n]*width : groups[n+1]*width]
		for i, level := range levels {
			if int(level)*width == len(weights) {
				continue // the row has none of the levels
			}
			row := scores.Data[i*scores.Stride:][:width]
			for k, weight := range weights[int(level)*width:][:width] {
				row[k] += weight
			}
		}
	}
}

// scoreDense sets the scores to the intercepts, plus the part of the dense features x.
func (s *oneHotScorer) scoreDense(e linalg.Engine, scores, x linalg.Dense) {
	const fewProducts = 40 // in a row, for which packing and unpacking would cost more than they do
	width := scores.Cols
	if x.Cols*width > fewProducts {
		Affine(e, scores, x.View(), s.weights.Slice(0, x.Cols, 0, width).View().T(), s.intercept)
		return
	}
	weights := s.weights.Data
	for i := range x.Rows {
		row, out := x.Data[i*x.Stride:][:x.Cols], scores.Data[i*scores.Stride:][:width]
		for k, score := range s.intercept {
			for j, feature := range row {
				score += feature * weights[j*width+k]
			}
			out[k] = score
		}
	}
}

// preciseOneHot sets dst to the double-double scores of the rows x.
func (l *linear) preciseOneHot(e linalg.Engine, dst ddmat.Matrix, x linalg.View) {
	split := stage.BorrowSplit(l.encoder, x)
	defer split.Release()
	backend, groups := workers.Kernels(e), l.encoder.Groups()
	dense := ddmat.New(dst.Hi.Rows, groups[0], true)
	if groups[0] > 0 {
		dense.SetView(split.Dense.View())
	}
	for i := range dst.Hi.Rows {
		for k := range dst.Hi.Cols {
			score := l.intercept.At(k)
			if groups[0] > 0 {
				score = score.Add(backend.DotDD(dense.Row(i), l.weights.Row(k).Slice(0, groups[0])))
			}
			for n, levels := range split.Levels {
				if hot := groups[n] + int(levels[i]); hot < groups[n+1] {
					score = score.Add(l.weights.At(k, hot))
				}
			}
			dst.Set(i, k, score)
		}
	}
}

// scoreFilled is [Batch.scoreChunk] for rows with missing cells, and models that met none in training, so
// that they have no stage to fill them. It reports false if that is not why the scores were not finite.
func (b *Batch) scoreFilled(
	e linalg.Engine, x linalg.View, buffer *stage.Buffer, scores linalg.Dense, classes []int, stride int,
) bool {
	for n, m := range b.Models {
		means := m.Features.Encoding.Means
		if means == nil {
			return false
		}
		filled := stream.Filled(x, m.Schema, means)
		own := scores
		if scores.Rows > 0 {
			own = scores.Slice(0, scores.Rows, b.Starts[n], b.Starts[n+1])
		}
		if !m.alone.scoreAsGiven(e, filled, buffer, own, classes[min(n*stride, len(classes)):], stride) {
			return false
		}
	}
	return true
}
