package sums

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// This file sums weighted bytes whose weights take few values, as class weights do. Rows of
// equal weight are summed exactly on the integer kernels, and their sums are then weighted.

const (
	// A group costs several passes over a Gram matrix, which so many rows repay.
	leastGroupRows = 192
	// With fewer columns, sorting the rows costs more than the float kernels do.
	leastGroupColumns = 48
	// groupBatchBytes is how much of a group is copied at a time.
	groupBatchBytes = 8 << 20
)

// A weightGroup lists the rows of a block that have one weight.
type weightGroup struct {
	weight float64
	rows   []int
}

// groupByWeight returns the groups that repay the integer kernels, and the other rows that have any
// weight. It returns no groups unless the block is weighted bytes, and they hold most of its rows.
func groupByWeight(block datasets.Block) (groups []weightGroup, rest []int) {
	rows, cols := block.X.Dims()
	if block.Weights == nil || !block.X.IsBytes() || rows < leastGroupRows || cols < leastGroupColumns {
		return nil, nil
	}
	for _, group := range sortByWeight(block) {
		if len(group.rows) >= leastGroupRows {
			groups = append(groups, group)
		} else {
			rest = append(rest, group.rows...)
		}
	}
	if 2*len(rest) > rows {
		return nil, nil
	}
	return groups, rest
}

// sortByWeight returns a group for each weight above zero, in the order that they first occur.
// It gives up if there are so many that the weights must be measurements.
func sortByWeight(block datasets.Block) (groups []weightGroup) {
	mostGroups := block.Len() / 32
	places := map[float64]int{}
	// A row usually has the weight of the last row of its class, which spares a look in the map.
	latest := make([]int, max(len(block.Classes), 1))
	for i, weight := range block.Weights {
		if weight == 0 {
			continue
		}
		place := &latest[0]
		if block.Labels != nil {
			place = &latest[block.Labels[i]]
		}
		if groups == nil || groups[*place].weight != weight {
			if _, seen := places[weight]; !seen {
				places[weight] = len(groups)
				groups = append(groups, weightGroup{weight: weight})
			}
			if len(groups) > mostGroups {
				return nil
			}
			*place = places[weight]
		}
		groups[*place].rows = append(groups[*place].rows, i)
	}
	return groups
}

// addGroups adds a block that [groupByWeight] has sorted, to sums with a Gram matrix.
func (s *Sums) addGroups(e linalg.Engine, block datasets.Block, groups []weightGroup, rest []int) error {
	if s.Weight().Hi == 0 {
		// About whole numbers, a group's sums stay exact. Bytes lie no nearer to their
		// mean than the nearest whole number does, so this at most doubles their squares.
		s.shiftTo(e, block, true)
		for j, shift := range s.Shift {
			s.Shift[j] = math.Round(shift)
		}
	}
	batchRows := max(groupBatchBytes/len(s.Shift), 16*leastGroupRows)
	p := idlePickers.Get().(*picker)
	defer idlePickers.Put(p)
	p.x.Expect(min(batchRows, block.Len()))
	if rest != nil { // first, since the first rows on the float kernels overwrite the matrix
		if err := s.addOnFloats(e, p.pickWeighted(e, block, rest)); err != nil {
			return err
		}
	}

	size := len(s.Shift)
	scratch := memory.Borrow(ddmat.Size(size, size, false))
	defer scratch.Release()
	gram := ddmat.Over(scratch.Data, size, size, false)
	gram.ClearUpper(e)
	for _, group := range groups {
		plain := newSums(s.Schema, s.Features, s.Precision, false)
		plain.TargetShift = s.TargetShift
		plain.Gram = gram
		for rows := range slices.Chunk(group.rows, tiling.EvenSize(len(group.rows), batchRows, 1)) {
			if err := plain.addOnIntegers(e, p.pick(e, block, rows)); err != nil {
				return err
			}
		}
		if err := s.absorbWeighted(e, plain, group.weight); err != nil {
			return err
		}
		if workers.Of(e).Cancelled() {
			break
		}
	}
	return nil
}

// addOnFloats adds any rows, in the precision of s.
func (s *Sums) addOnFloats(e linalg.Engine, block datasets.Block) error {
	if s.Precision == Float64 {
		return s.add(e, block)
	}
	return s.addPrecisely(e, block, stage.NewList(len(s.Shift), nil), s.hasGram())
}

// addOnIntegers adds unweighted bytes to sums with no shift. Only targets' sums have the precision of s.
func (s *Sums) addOnIntegers(e linalg.Engine, block datasets.Block) error {
	if block.Labels != nil || s.Precision == Float64 {
		return s.add(e, block)
	}
	return s.addBytesPrecisely(e, block)
}

// absorbWeighted adds the sums of unweighted bytes as if each row had the given weight,
// and clears their Gram matrix. It does not count their rows.
func (s *Sums) absorbWeighted(e linalg.Engine, plain *Sums, weight float64) error {
	backend, size := workers.Kernels(e), len(s.Shift)
	origin := Origin{ddvec.Floats(s.Shift), ddvec.Floats(s.TargetShift)}
	cross, outputs := plain.CrossAbout(e, origin)

	// With the shift c, Σ(x − c)(x − c)ᵀ = Σxxᵀ − (Σx)cᵀ − c·Σ(x − c)ᵀ. Float64 holds every term
	// exactly if c is bytes too. Otherwise they need double-double.
	sum, shiftedSum := plain.Cross.Row(0), cross.Row(0)
	isExact := !slices.ContainsFunc(s.Shift, func(c float64) bool { return c != math.Round(c) || math.Abs(c) > 255 })
	// With rows Σx, c and Σ(x − c), what is subtracted is the transpose of the first two times the last two.
	terms := linalg.NewDense(3, size)
	copy(terms.Row(0), sum.Hi)
	copy(terms.Row(1), s.Shift)
	copy(terms.Row(2), shiftedSum.Hi)
	workers.Of(e).Worth(32*float64(size)*float64(size)).Batches(size, max(1<<15/size, 16), func(first, end int) {
		var scratch ddvec.Vector
		if isExact {
			from := first &^ 7
			left, right := terms.Slice(0, 2, first, end).View().T(), terms.Slice(1, 3, from, size).View()
			workers.Alone(e).MulAdd(plain.Gram.Hi.Slice(first, end, from, size), -1, left, right, 1)
		} else {
			scratch = ddmat.NewVector(size)
		}
		for i := first; i < end; i++ {
			from := i &^ 7 // where a vector starts
			row, out := plain.Gram.Row(i).Slice(from, size), s.Gram.Row(i).Slice(from, size)
			if !isExact {
				moved := scratch.Slice(from, size)
				backend.ScaleAddDD(moved, row, ddvec.Vector{Hi: s.Shift[from:]}, dd.Of(-sum.Hi[i]))
				backend.ScaleAddDD(moved, moved, shiftedSum.Slice(from, size), dd.Of(-s.Shift[i]))
				row = moved
			}
			if s.Precision == Float64 {
				floats.AddScaled(out.Hi, weight, row.Hi)
			} else {
				backend.ScaleAddDD(out, out, row, dd.Of(weight))
			}
			clear(plain.Gram.Hi.Row(i)[from:]) // while it is in the cache
		}
	})

	for k := range cross.Hi.Rows {
		backend.ScaleAddDD(cross.Row(k), ddvec.Vector{}, cross.Row(k), dd.Of(weight))
		backend.ScaleAddDD(outputs.Row(k), ddvec.Vector{}, outputs.Row(k), dd.Of(weight))
	}
	return s.addOutputs(e, plain.Classes, cross, outputs)
}

// A picker copies some of a block's rows. Each copy is valid until the next.
type picker struct{ x linalg.RowBuffer }

var idlePickers = sync.Pool{New: func() any { return new(picker) }}

// pick returns the listed rows, without their weights.
func (p *picker) pick(e linalg.Engine, block datasets.Block, rows []int) datasets.Block {
	p.x.Reset()
	p.x.AppendWith(e, block.X, rows)
	picked := datasets.Block{X: p.x.View(), Classes: block.Classes}
	if block.Labels != nil {
		picked.Labels = indices.Pick(block.Labels, rows)
		return picked
	}
	picked.Targets = linalg.NewDense(len(rows), block.Targets.Cols)
	for n, i := range rows {
		copy(picked.Targets.Row(n), block.Targets.Row(i))
	}
	return picked
}

// pickWeighted returns the listed rows, with their weights.
func (p *picker) pickWeighted(e linalg.Engine, block datasets.Block, rows []int) datasets.Block {
	picked := p.pick(e, block, rows)
	picked.Weights = indices.Pick(block.Weights, rows)
	return picked
}
