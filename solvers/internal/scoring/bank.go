package scoring

import (
	"iter"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Batch scores rows with several models in one pass. Their features must all
// begin those of the widest, so rows are expanded once.
type Batch struct {
	Models  []*Model
	stages  stage.List // of widest; made once, since that allocates
	Starts  []int      // of each model's scores in a row of them all, and the end
	widest  features.Map
	stacks  []stack
	precise bool // some model needs the rows' radii
}

// A stack is the weights of consecutive linear models, as one matrix. Any other
// model has a stack to itself.
type stack struct {
	first     int
	weights   linalg.View // a row for each output
	intercept []float64
}

// NewBatch stacks the weights of the linear models.
func NewBatch(models []*Model) *Batch {
	b := &Batch{Models: models, Starts: []int{0}, widest: models[0].Features}
	for i, m := range models {
		b.Starts = append(b.Starts, b.Starts[i]+m.Outputs())
		b.precise = b.precise || m.linear != nil && m.rescorer == rescorer(m.linear)
		if m.Features.Size() > b.widest.Size() {
			b.widest = m.Features
		}
	}
	b.stages = b.widest.Stages()
	stacks := func(m *Model) bool { return m.scorer == nil }
	for end := len(models); end > 0; {
		// Narrower models are padded with zeros, but only to fill a tile.
		first, size := end-1, models[end-1].Features.Size()
		for ; first > 0 && stacks(models[first]) && stacks(models[first-1]); first-- {
			if models[first-1].Features.Size() != size && b.Starts[end]-b.Starts[first-1] > 24 {
				break
			}
			size = max(size, models[first-1].Features.Size())
		}
		b.stacks, end = append(b.stacks, b.newStack(first, end, size)), first
	}
	return b
}

func (b *Batch) newStack(first, end, size int) stack {
	s := stack{first: first}
	if l := b.Models[first].linear; end == first+1 {
		if l != nil {
			s.weights, s.intercept = l.weights.Hi.View(), l.intercept.Hi
		}
		return s
	}
	// With a column for each output, products need not transpose the weights.
	weights := linalg.NewDense(size, b.Starts[end]-b.Starts[first])
	for _, m := range b.Models[first:end] {
		w, left := m.linear.weights.Hi, len(s.intercept)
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
	chunk := min(max(1<<19/b.Width()&^7, 48), 960)
	if b.stages.Expands() {
		chunk = b.stages.FewRows()
	}
	if rows <= chunk {
		return b.scoreChunk(e, x, nil, scores, classes, rows)
	}
	return b.scoreChunks(e, x, chunk, scores, classes)
}

func (b *Batch) scoreChunks(e linalg.Engine, x linalg.View, chunk int, scores linalg.Dense, classes []int) bool {
	rows, cols := x.Dims()
	var failed atomic.Bool
	workers.Of(e).Run((rows+chunk-1)/chunk, func(tasks iter.Seq[int]) {
		var buffer stage.Buffer
		for task := range tasks {
			from, to := task*chunk, min((task+1)*chunk, rows)
			part := scores.Slice(min(from, scores.Rows), min(to, scores.Rows), 0, scores.Cols)
			if !b.scoreChunk(linalg.Engine{Backend: e.Backend, Threads: 1}, x.Slice(from, to, 0, cols), &buffer, part, classes[min(from, len(classes)):], rows) {
				failed.Store(true)
			}
		}
	})
	return !failed.Load()
}

// scoreChunk is score on few enough rows for the cache. One model's classes are
// stride before the next one's.
func (b *Batch) scoreChunk(e linalg.Engine, x linalg.View, buffer *stage.Buffer, scores linalg.Dense, classes []int, stride int) bool {
	rows, _ := x.Dims()
	scratch := memory.Borrow(rows * (b.Width() + 1))
	defer scratch.Release()
	if scores.Rows == 0 {
		scores = linalg.Dense{Rows: rows, Cols: b.Width(), Stride: b.Width(), Data: scratch.Data[rows:]}
	}
	switch {
	case !b.stages.Expands():
		b.scoreStacks(e, scores, x)
	case b.stages.HidesNonFinite() && !AllFinite(x):
		return false
	default:
		b.stages.WithFew(e, x, buffer, func(expanded linalg.View) { b.scoreStacks(e, scores, expanded) })
	}
	if !AllFinite(scores.View()) {
		return false
	}

	radii, widest := scratch.Data[:rows], 0.0
	if b.precise {
		widest = b.stages.Radii(radii, x)
	}
	for n, m := range b.Models {
		var own []int
		if len(classes) > 0 {
			own = classes[n*stride:][:rows]
		}
		m.decide(e, own, scores.Slice(0, rows, b.Starts[n], b.Starts[n+1]), x, radii, widest)
	}
	return true
}

func (b *Batch) scoreStacks(e linalg.Engine, scores linalg.Dense, x linalg.View) {
	for i := range b.stacks {
		b.scoreStack(e, &b.stacks[i], scores, x)
	}
}

func (b *Batch) scoreStack(e linalg.Engine, s *stack, scores linalg.Dense, x linalg.View) {
	m, start := b.Models[s.first], b.Starts[s.first]
	if m.scorer != nil {
		own := scores.Slice(0, scores.Rows, start, start+m.Outputs())
		m.scorer.score(e, own, x.Slice(0, scores.Rows, 0, m.Features.Size()))
		return
	}
	outputs, size := s.weights.Dims()
	own := scores.Slice(0, scores.Rows, start, start+outputs)
	Affine(e, own, x.Slice(0, scores.Rows, 0, size), s.weights, s.intercept)
}

// Affine sets each row of dst to weights·x + intercept.
func Affine(e linalg.Engine, dst linalg.Dense, x, weights linalg.View, intercept []float64) {
	for i := range dst.Rows {
		copy(dst.Row(i), intercept)
	}
	e.MulAdd(dst, 1, x, weights.T(), 1)
}

// AllFinite reports whether x has no NaN or infinity.
func AllFinite(x linalg.View) bool {
	_, _, found := x.FindNonFinite()
	return !found
}
