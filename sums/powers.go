package sums

import (
	"iter"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/monomial"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// powerSums sums polynomial features without forming them. A product of two
// monomials is a monomial, so the Gram matrix repeats a few moments: 1,891 of
// them for two inputs at order 30, where its triangle has 123,256 entries.
//
// The inputs are cut into two sides. Every moment is Σ l·r for a monomial l of
// one side and r of the other, so all of them are one small matrix product.
type powerSums struct {
	features    features.Map
	left, right side
	moments     ddmat.Matrix // by l and r, up to twice the order in all
}

// A side is some consecutive inputs, and the monomials in them.
type side struct {
	first, inputs int
	upTo          [][]int // upTo[v][k] counts the monomials in v inputs of degree below k
	tails         [][]int // tails[v][i] is feature i's degree in the inputs from v on
}

func newSide(first, inputs, order int, exponents [][]int) side {
	s := side{first: first, inputs: inputs, upTo: make([][]int, inputs+1)}
	for v := range s.upTo {
		for k := range 2*order + 2 {
			s.upTo[v] = append(s.upTo[v], monomial.Count(v, k-1))
		}
	}
	s.tails = make([][]int, inputs)
	for v := range s.tails {
		s.tails[v] = make([]int, len(exponents))
		for i, powers := range exponents {
			for _, power := range powers[first+v : first+inputs] {
				s.tails[v][i] += power
			}
		}
	}
	return s
}

// size returns the number of the side's monomials up to a degree.
func (s *side) size(degree int) int { return s.upTo[s.inputs][degree+1] }

// addPlaces adds to places[n] the place, among the side's monomials and times
// stride, of its part of the product of features i and j + n. Feature 0 is the constant.
func (s *side) addPlaces(places []int, i, j, stride int) {
	for v, tail := range s.tails {
		before := s.upTo[s.inputs-v][tail[i]:]
		for n, degree := range tail[j:][:len(places)] {
			places[n] += stride * before[degree]
		}
	}
}

// newPowerSums returns nil unless moments are the quickest way to the precision.
func newPowerSums(m features.Map, precision Precision) *powerSums {
	onlyPolynomial := features.Map{Inputs: m.Inputs, Scaling: m.Scaling, Order: m.Order}
	if m.Order < 2 || !m.Equal(onlyPolynomial) {
		return nil
	}
	half, degree := m.Inputs/2, 2*m.Order
	size := float64(m.Size())
	left := float64(monomial.Count(half, degree))
	right := float64(monomial.Count(m.Inputs-half, degree))

	// The costs are in multiply-adds for each row.
	ofMoments := float64(monomial.Count(m.Inputs, degree)) + 8*(left+right)
	if precision == Float64 {
		ofMoments *= 8 // they are in double-double all the same
	}
	ofFeatures := size*size/2 + 24*size
	tooLarge := left*right > 4*size*size
	if ofMoments > ofFeatures || tooLarge {
		return nil
	}
	exponents := monomial.Exponents(m.Inputs, m.Order)
	return &powerSums{
		features: m,
		left:     newSide(0, half, m.Order, exponents),
		right:    newSide(half, m.Inputs-half, m.Order, exponents),
		moments:  ddmat.New(int(left), int(right), true),
	}
}

// A powerTask sums the moments of some rows for one output.
type powerTask struct {
	output int
	rows   []int
}

func (p *powerSums) add(e linalg.Engine, s *Sums, block datasets.Block) error {
	// Group k holds the rows of output first + k. The constant and each target have them all.
	groups, first := stream.ByClass(block), 1
	if block.Labels == nil {
		groups = slices.Repeat([][]int{indices.Sequence(block.Len())}, 1+block.Targets.Cols)
		first = 0
	}
	var tasks []powerTask
	for k, rows := range groups {
		for part := range slices.Chunk(rows, max(2*powerBatch, block.Len()/256)) {
			tasks = append(tasks, powerTask{first + k, part})
		}
	}

	sh, backend := s.newShare(block), workers.Kernels(e)
	places := make([]int, len(s.Shift)) // of the features themselves
	p.left.addPlaces(places, 0, 1, p.moments.Hi.Stride)
	p.right.addPlaces(places, 0, 1, 1)
	var turns parallel.Turns
	workers.Of(e).Run(len(tasks), func(numbers iter.Seq[int]) {
		var worker *powerWorker
		for n := range numbers {
			if worker == nil {
				worker = p.newWorker(e)
			}
			task := tasks[n]
			isTarget := block.Labels == nil && task.output > 0
			moments := worker.sum(block, task, isTarget)
			for j, place := range places {
				worker.cross.Hi[j], worker.cross.Lo[j] = moments.Hi.Data[place], moments.Lo.Data[place]
			}

			turns.Take(n, func() {
				if !isTarget {
					p.addMoments(backend, moments)
				}
				backend.AddDD(sh.cross.Row(task.output), worker.cross)
			})
		}
		if worker != nil {
			worker.scratch.Release()
		}
	})
	return s.addShare(e, block, sh)
}

// addMoments adds a task's moments to the totals. Those past twice the order are not needed.
func (p *powerSums) addMoments(backend *micro.Backend, moments ddmat.Matrix) {
	highest, l := 2*p.features.Order, 0
	for degree := range highest + 1 {
		cols := min(tiling.RoundUp(p.right.size(highest-degree), 8), moments.Hi.Cols) // in whole vectors
		for ; l < p.left.size(degree); l++ {
			backend.AddDD(p.moments.Row(l).Slice(0, cols), moments.Row(l).Slice(0, cols))
		}
	}
}

// fillGram copies each moment to its places in the upper half of gram.
func (p *powerSums) fillGram(e linalg.Engine, gram ddmat.Matrix) {
	const batch = 32
	size, stride := gram.Hi.Rows, p.moments.Hi.Stride
	hi, lo := p.moments.Hi.Data, p.moments.Lo.Data
	gram.MapPages(e)
	workers.Of(e).Batches(size, batch, func(from, to int) {
		all := make([]int, size)
		for i := from; i < to; i++ {
			row, places := gram.Row(i).Slice(i, size), all[:size-i]
			clear(places)
			p.left.addPlaces(places, 1+i, 1+i, stride)
			p.right.addPlaces(places, 1+i, 1+i, 1)
			for j, place := range places {
				row.Hi[j], row.Lo[j] = hi[place], lo[place]
			}
		}
	})
}

// powerBatch is how many rows' monomials are formed at once.
const powerBatch = 128

// A powerWorker has a row of its matrices for each monomial, but for byRow.
type powerWorker struct {
	*powerSums
	engine                       linalg.Engine
	backend                      *micro.Backend
	rows                         linalg.RowBuffer
	inputs, lefts, rights, byRow ddmat.Matrix
	partial                      ddmat.Matrix
	cross                        ddvec.Vector
	scratch                      *memory.Scratch // holds the matrices
}

func (p *powerSums) newWorker(e linalg.Engine) *powerWorker {
	left, right := p.moments.Hi.Rows, p.moments.Hi.Cols
	w := &powerWorker{
		powerSums: p, engine: workers.Alone(e), backend: workers.Kernels(e), cross: ddmat.NewVector(p.features.Size()),
	}
	matrices := []struct {
		matrix     *ddmat.Matrix
		rows, cols int
	}{
		{&w.inputs, p.features.Inputs, powerBatch},
		{&w.lefts, left, powerBatch},
		{&w.rights, right, powerBatch},
		{&w.byRow, powerBatch, right},
		{&w.partial, left, right},
	}
	size := 0
	for _, m := range matrices {
		size += ddmat.Size(m.rows, m.cols, true)
	}
	w.scratch = memory.Borrow(size)
	free := w.scratch.Data
	clear(free) // the kernels read the padding
	for _, m := range matrices {
		*m.matrix = ddmat.Over(free, m.rows, m.cols, true)
		free = free[ddmat.Size(m.rows, m.cols, true):]
	}
	return w
}

// sum returns a task's weighted moments. A target needs them only up to the order.
func (w *powerWorker) sum(block datasets.Block, task powerTask, isTarget bool) ddmat.Matrix {
	e, degree := w.engine, 2*w.features.Order
	if isTarget {
		degree = w.features.Order
	}
	clear(w.partial.Hi.Data)
	clear(w.partial.Lo.Data)
	for rows := range slices.Chunk(task.rows, powerBatch) {
		n := len(rows)
		w.rows.Reset()
		w.rows.Append(block.X, rows)
		inputs := w.inputs.Slice(0, w.features.Inputs, 0, n)
		scaled := stage.Rows{X: w.rows.View(), Scaling: stage.Scaling(w.features.Scaling)}
		scaled.ByInputDD(w.backend, inputs)
		lefts := w.monomials(&w.left, w.lefts, inputs, degree)
		rights := w.monomials(&w.right, w.rights, inputs, degree)
		w.byRow.Slice(0, n, 0, rights.Hi.Rows).CopyFrom(rights, true)

		if isTarget || block.Weights != nil {
			weights := lefts.Row(0) // the constant, times each row's weight
			for n, i := range rows {
				if isTarget {
					weights.Set(n, dd.Product(block.Weight(i), block.Targets.At(i, task.output-1)))
				} else {
					weights.Set(n, dd.Of(block.Weight(i)))
				}
			}
			for l := 1; l < lefts.Hi.Rows; l++ {
				w.backend.MulAddDD(lefts.Row(l), ddvec.Vector{}, lefts.Row(l), weights)
			}
		}

		// The higher the degree of l, the fewer r it needs.
		own := 0 // the degree of l
		for l := 0; l < lefts.Hi.Rows; {
			for w.left.size(own) <= l {
				own++
			}
			count := (w.left.size(own) - l + 3) &^ 3 // the rest of this degree, in whole tiles of 4
			end := min(l+count, lefts.Hi.Rows)
			cols := w.right.size(degree - own)
			ddmat.MulAdd(e, ddmat.Product{
				C: w.partial.Slice(l, end, 0, cols), A: lefts.Slice(l, end, 0, n), B: w.byRow.Slice(0, n, 0, cols),
				Sign: 1, Transposed: true,
			})

			l = end
		}
	}
	return w.partial
}

// monomials fills scratch with those of one side, from the constant up to degree.
func (w *powerWorker) monomials(s *side, scratch, inputs ddmat.Matrix, degree int) ddmat.Matrix {
	n := inputs.Hi.Cols
	out := scratch.Slice(0, s.size(degree), 0, n)
	for i := range n {
		out.Set(0, i, dd.Of(1))
	}
	for v := range s.inputs {
		out.Row(1 + v).CopyFrom(inputs.Row(s.first + v))
	}
	monomial.MultiplyOut(w.backend, out.Slice(1, out.Hi.Rows, 0, n), s.inputs, degree)
	return out
}
