package scoring

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

const (
	// A chunk of rows has about chunkScores scores, so that they stay in the cache. Its rows are a multiple of
	// chunkRowStep, to fill the products' tiles.
	chunkScores  = 1 << 19
	chunkRowStep = 8
	minChunkRows = 48
	maxChunkRows = 960

	// maxPaddedOutputs is the most outputs in a stack of models of different sizes. The narrower ones are padded
	// with zeros, which is free only while it fills a tile.
	maxPaddedOutputs = 24
)

// A Batch scores rows with several models in one pass. Their features must all
// begin those of the widest, so rows are expanded once.
type Batch struct {
	Models []*Model
	Starts []int // of each model's scores in a row of them all, and the end

	stages     stage.List // of the widest feature map; made once, since that allocates
	stacks     []stack
	oneHot     *oneHotScorer // in place of the stacks, if it is not nil
	needsRadii bool          // some model's error bound depends on the size of the row

	singles      func() []singleScorer // made when first needed
	singleFailed atomic.Bool
}

// A stack is the weights of consecutive linear models, as one matrix. Any other
// model has a stack to itself.
type stack struct {
	first     int         // its first model's place in the batch
	weights   linalg.View // a row for each output
	intercept []float64
}

// NewBatch stacks the weights of the linear models.
func NewBatch(models []*Model) *Batch {
	b := &Batch{Models: models, Starts: []int{0}}
	b.singles = sync.OnceValue(b.singleScorers)
	widest := models[0].Features
	for i, m := range models {
		b.Starts = append(b.Starts, b.Starts[i]+m.Outputs())
		if m.linear != nil && m.rescorer == rescorer(m.linear) {
			b.needsRadii = true
		}
		if m.Features.Size() > widest.Size() {
			widest = m.Features
		}
	}
	b.stages = widest.Stages()
	if b.oneHot = newOneHotScorer(b); b.oneHot != nil {
		return b
	}
	for end := len(models); end > 0; {
		first, size := b.stackBefore(end)
		b.stacks = append(b.stacks, b.newStack(first, end, size))
		end = first
	}
	return b
}

// stackBefore returns the first model of the longest stack that stops at end, and the most features in that stack.
func (b *Batch) stackBefore(end int) (first, size int) {
	first = end - 1
	size = b.Models[first].Features.Size()
	for first > 0 {
		previous := b.Models[first-1]
		bothLinear := b.Models[first].scorer == nil && previous.scorer == nil
		needsPadding := previous.Features.Size() != size
		outputs := b.Starts[end] - b.Starts[first-1]
		if !bothLinear || needsPadding && outputs > maxPaddedOutputs {
			break
		}
		size = max(size, previous.Features.Size())
		first--
	}
	return first, size
}

// newStack stacks the models [first, end), which have up to size features. One alone lends its own weights.
func (b *Batch) newStack(first, end, size int) stack {
	s := stack{first: first}
	if end == first+1 {
		if l := b.Models[first].linear; l != nil {
			s.weights, s.intercept = l.weights.Hi.View(), l.intercept.Hi
		}
		return s
	}
	// With a column for each output, products need not transpose the weights.
	weights := linalg.NewDense(size, b.Starts[end]-b.Starts[first])
	for _, m := range b.Models[first:end] {
		w := m.linear.weights.Hi
		left := len(s.intercept)
		weights.Slice(0, w.Cols, left, left+w.Rows).CopyFrom(w.View().T())
		s.intercept = append(s.intercept, m.linear.intercept.Hi...)
	}
	s.weights = weights.View().T()
	return s
}

// Width returns how many scores the models give a row.
func (b *Batch) Width() int { return b.Starts[len(b.Models)] }

// Score fills in the scores of the rows x, or their classes: those by the first
// model, then by the next. It reports whether all scores were finite.
func (b *Batch) Score(e linalg.Engine, x linalg.View, scores linalg.Dense, classes []int) bool {
	rows, _ := x.Dims()
	chunk := b.chunkRows()
	if rows <= chunk {
		return b.scoreChunk(e, x, nil, scores, classes, rows)
	}
	return b.scoreChunks(e, x, chunk, scores, classes)
}

// chunkRows returns how many rows to score at a time.
func (b *Batch) chunkRows() int {
	if b.stages.Expands() && b.oneHot == nil {
		return b.stages.FewRows()
	}
	rows := chunkScores / b.Width()
	rows -= rows % chunkRowStep
	return min(max(rows, minChunkRows), maxChunkRows)
}

// scoreChunks is [Batch.Score] with each chunk of rows on one thread, unless there are threads to spare.
func (b *Batch) scoreChunks(e linalg.Engine, x linalg.View, chunk int, scores linalg.Dense, classes []int) bool {
	rows, cols := x.Dims()
	var failed atomic.Bool
	chunks := (rows + chunk - 1) / chunk
	share := workers.Share(linalg.Engine{Backend: e.Backend, Threads: e.Threads}, chunks)
	workers.Of(e).Run(chunks, func(tasks iter.Seq[int]) {
		var buffer stage.Buffer
		for task := range tasks {
			from := task * chunk
			to := min(from+chunk, rows)
			// One of these is empty, and stays so.
			ownScores := scores.Slice(min(from, scores.Rows), min(to, scores.Rows), 0, scores.Cols)
			ownClasses := classes[min(from, len(classes)):]
			if !b.scoreChunk(share, x.Slice(from, to, 0, cols), &buffer, ownScores, ownClasses, rows) {
				failed.Store(true)
			}
		}
	})
	return !failed.Load()
}

// scoreChunk is [Batch.Score] on few enough rows for the cache. One model's classes are
// stride before the next one's.
func (b *Batch) scoreChunk(
	e linalg.Engine, x linalg.View, buffer *stage.Buffer, scores linalg.Dense, classes []int, stride int,
) bool {
	return b.scoreAsGiven(e, x, buffer, scores, classes, stride) || b.scoreFilled(e, x, buffer, scores, classes, stride)
}

// scoreAsGiven is [Batch.scoreChunk] that fills no cells but those that a stage does.
func (b *Batch) scoreAsGiven(
	e linalg.Engine, x linalg.View, buffer *stage.Buffer, scores linalg.Dense, classes []int, stride int,
) bool {
	rows, _ := x.Dims()
	scratch := memory.Borrow(rows * (1 + b.Width())) // the radii, then the scores
	defer scratch.Release()
	if scores.Rows == 0 {
		scores = linalg.Dense{Rows: rows, Cols: b.Width(), Stride: b.Width(), Data: scratch.Data[rows:]}
		if b.classifyInSingle(e, x, scores, scratch.Data[:rows], classes, stride) {
			return true
		}
	}
	switch {
	case !b.stages.Expands():
		b.scoreStacks(e, scores, x)
	case b.oneHot != nil:
		b.oneHot.score(e, scores, x)
	case b.stages.HidesNonFinite() && !AllFinite(x):
		return false
	default:
		b.stages.WithFew(e, x, buffer, func(expanded linalg.View) { b.scoreStacks(e, scores, expanded) })
	}
	if !AllFinite(scores.View()) {
		return false
	}

	radii := radii{ofRows: scratch.Data[:rows]}
	if b.needsRadii {
		radii.largest = b.stages.Radii(radii.ofRows, x)
	}
	for n, m := range b.Models {
		var own []int
		if len(classes) > 0 {
			own = classes[n*stride:][:rows]
		}
		m.decide(e, m.rescorer, own, scores.Slice(0, rows, b.Starts[n], b.Starts[n+1]), x, radii)
	}
	return true
}

// scoreStacks sets every model's float64 scores, given the widest one's features x.
func (b *Batch) scoreStacks(e linalg.Engine, scores linalg.Dense, x linalg.View) {
	for i := range b.stacks {
		b.scoreStack(e, &b.stacks[i], scores, x)
	}
}

func (b *Batch) scoreStack(e linalg.Engine, s *stack, scores linalg.Dense, x linalg.View) {
	m := b.Models[s.first]
	start := b.Starts[s.first]
	if m.scorer != nil {
		own := scores.Slice(0, scores.Rows, start, start+m.Outputs())
		m.scorer.score(e, own, x.Slice(0, scores.Rows, 0, m.Features.Size()))
		return
	}
	outputs, size := s.weights.Dims()
	own := scores.Slice(0, scores.Rows, start, start+outputs)
	if _, cols := x.Dims(); cols > size {
		x = x.Slice(0, scores.Rows, 0, size)
	}
	Affine(e, own, x, s.weights, s.intercept)
}

// Affine sets each row of dst to weights·x + intercept.
func Affine(e linalg.Engine, dst linalg.Dense, x, weights linalg.View, intercept []float64) {
	fillRows(dst, intercept)
	e.MulAdd(dst, 1, x, weights.T(), 1)
}

func fillRows(dst linalg.Dense, row []float64) {
	for i := range dst.Rows {
		copy(dst.Row(i), row)
	}
}

// AllFinite reports whether x has no NaN or infinity.
func AllFinite(x linalg.View) bool {
	_, _, found := x.FindNonFinite()
	return !found
}
