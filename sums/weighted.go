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
	placeOf := func(i int) int {
		place, weight := &latest[0], block.Weights[i]
		if block.Labels != nil {
			place = &latest[block.Labels[i]]
		}
		if groups == nil || groups[*place].weight != weight {
			if _, seen := places[weight]; !seen {
				places[weight] = len(groups)
				groups = append(groups, weightGroup{weight: weight})
			}
			*place = places[weight]
		}
		return *place
	}

	// Counting first lets the lists share one buffer.
	counts := make([]int, mostGroups)
	for i, weight := range block.Weights {
		if weight == 0 {
			continue
		}
		place := placeOf(i)
		if place >= mostGroups {
			return nil
		}
		counts[place]++
	}
	free := memory.Aligned[int](block.Len())
	for place := range groups {
		groups[place].rows = free[:0:counts[place]]
		free = free[counts[place]:]
	}
	for i, weight := range block.Weights {
		if weight != 0 {
			group := &groups[placeOf(i)]
			group.rows = append(group.rows, i)
		}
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
	p := idlePickers.Get().(*picker)
	defer idlePickers.Put(p)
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
	if block.Labels != nil {
		return s.addClassGroups(e, block, groups, gram)
	}
	for _, group := range groups {
		if workers.Of(e).Cancelled() {
			break
		}
		if err := s.addTargetGroup(e, block, group, gram, p); err != nil {
			return err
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

// addClassGroups adds groups of rows that have classes. Each group's Gram matrix passes through gram, which is zero.
func (s *Sums) addClassGroups(e linalg.Engine, block datasets.Block, groups []weightGroup, gram ddmat.Matrix) error {
	backend, size := workers.Kernels(e), len(s.Shift)
	sh := s.newShare(block.Slice(0, 0))
	totals, counts := ddmat.New(len(block.Classes), size, false).Hi, make([]int, len(block.Classes))
	sum, shifted := make([]float64, size), ddmat.NewVector(size)
	// shift returns Σ(x − c), given Σx over so many rows.
	shift := func(total []float64, rows int) ddvec.Vector {
		backend.ScaleAddDD(shifted, ddvec.Vector{Hi: total}, ddvec.Vector{Hi: s.Shift}, dd.Of(-float64(rows)))
		return shifted
	}
	for _, group := range groups {
		if workers.Of(e).Cancelled() {
			break
		}
		labels := indices.Pick(block.Labels, group.rows)
		e.AddListedByteSums(gram.Hi, linalg.Upper, totals, block.X, group.rows, labels)
		clear(counts)
		for _, label := range labels {
			counts[label]++
		}
		clear(sum)
		for k, count := range counts {
			if count == 0 {
				continue
			}
			cross := sh.cross.Row(1 + k)
			backend.ScaleAddDD(cross, cross, shift(totals.Row(k), count), dd.Of(group.weight))
			sh.addClassWeight(k, dd.Product(group.weight, float64(count)))
			floats.Add(sum, totals.Row(k))
			clear(totals.Row(k))
		}
		s.absorbGram(e, gram, sum, shift(sum, len(labels)), group.weight)
	}
	return s.addShare(e, block, sh)
}

// addClassWeight counts rows of class k. Their outputs are ones, so Σ w·y and Σ w·y² are both their weight.
func (sh share) addClassWeight(k int, weight dd.Float) {
	for _, output := range []int{0, 1 + k} {
		total := sh.outputs.At(output, 0).Add(weight)
		sh.outputs.Set(output, 0, total)
		sh.outputs.Set(output, 1, total)
	}
}

// addTargetGroup adds a group of rows that have targets. Its Gram matrix passes through gram, which is zero.
func (s *Sums) addTargetGroup(
	e linalg.Engine, block datasets.Block, group weightGroup, gram ddmat.Matrix, p *picker,
) error {
	plain := newSums(s.Schema, s.Features, s.Precision, false) // with no weights, and no shift of the features
	plain.TargetShift = s.TargetShift
	plain.Gram = gram
	add := plain.addBytesPrecisely
	if s.Precision == Float64 {
		add = plain.add
	}
	// The product with the targets needs the rows side by side.
	batchRows := max(groupBatchBytes/len(s.Shift), 16*leastGroupRows)
	p.x.Expect(min(batchRows, block.Len()))
	for rows := range slices.Chunk(group.rows, tiling.EvenSize(len(group.rows), batchRows, 1)) {
		if err := add(e, p.pick(e, block, rows)); err != nil {
			return err
		}
	}

	cross, outputs := plain.CrossAbout(e, Origin{ddvec.Floats(s.Shift), ddvec.Floats(s.TargetShift)})
	s.absorbGram(e, gram, plain.Cross.Hi.Row(0), cross.Row(0), group.weight)
	backend, weight := workers.Kernels(e), dd.Of(group.weight)
	for k := range cross.Hi.Rows {
		backend.ScaleAddDD(cross.Row(k), ddvec.Vector{}, cross.Row(k), weight)
		backend.ScaleAddDD(outputs.Row(k), ddvec.Vector{}, outputs.Row(k), weight)
	}
	return s.addOutputs(e, nil, cross, outputs)
}

// absorbGram adds Σxxᵀ of unweighted bytes as if each row had the given weight, and then clears it.
// It needs Σx and, for the shift c, Σ(x − c).
func (s *Sums) absorbGram(e linalg.Engine, gram ddmat.Matrix, sum []float64, shiftedSum ddvec.Vector, weight float64) {
	backend, size := workers.Kernels(e), len(s.Shift)
	// Σ(x − c)(x − c)ᵀ = Σxxᵀ − (Σx)cᵀ − c·Σ(x − c)ᵀ. Float64 holds every term
	// exactly if c is bytes too. Otherwise they need double-double.
	isExact := !slices.ContainsFunc(s.Shift, func(c float64) bool { return c != math.Round(c) || math.Abs(c) > 255 })
	// With rows Σx, c and Σ(x − c), what is subtracted is the transpose of the first two times the last two.
	room := memory.Borrow(3 * size)
	defer room.Release()
	terms := linalg.Dense{Rows: 3, Cols: size, Stride: size, Data: room.Data}
	copy(terms.Row(0), sum)
	copy(terms.Row(1), s.Shift)
	copy(terms.Row(2), shiftedSum.Hi)
	workers.Of(e).Worth(32*float64(size)*float64(size)).Batches(size, max(1<<15/size, 16), func(first, end int) {
		var scratch ddvec.Vector
		if isExact {
			from := first &^ 7
			left, right := terms.Slice(0, 2, first, end).View().T(), terms.Slice(1, 3, from, size).View()
			workers.Alone(e).MulAdd(gram.Hi.Slice(first, end, from, size), -1, left, right, 1)
		} else {
			scratch = ddmat.NewVector(size)
		}
		for i := first; i < end; i++ {
			from := i &^ 7 // where a vector starts
			row, out := gram.Row(i).Slice(from, size), s.Gram.Row(i).Slice(from, size)
			if !isExact {
				moved := scratch.Slice(from, size)
				backend.ScaleAddDD(moved, row, ddvec.Vector{Hi: s.Shift[from:]}, dd.Of(-sum[i]))
				backend.ScaleAddDD(moved, moved, shiftedSum.Slice(from, size), dd.Of(-s.Shift[i]))
				row = moved
			}
			if s.Precision == Float64 {
				floats.AddScaled(out.Hi, weight, row.Hi)
			} else {
				backend.ScaleAddDD(out, out, row, dd.Of(weight))
			}
			clear(gram.Hi.Row(i)[from:]) // while it is in the cache
		}
	})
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
