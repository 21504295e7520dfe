package linalg

import (
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// Gram sets one half of C to XᵀX. For XXᵀ, pass x.T().
// If x holds bytes, the result is exact for up to 10¹¹ rows.
func (e Engine) Gram(c Dense, half Half, x View) {
	if !x.IsBytes() {
		e.GramAdd(c, half, 1, x, 0)
		return
	}
	c.mustBeSquare()
	if _, cols := x.Dims(); cols != c.Cols {
		panic(errResult)
	}
	sums := c.result()
	sums.scale(0, half.band())
	e.AddByteSums(c, half, NewDense(1, c.Cols), x, nil)
}

// GramAdd sets one half of C to alpha·XᵀX + beta·C, summing in float64.
// C is not read if beta is zero. The error of element (i, j) is in proportion to √(GᵢᵢGⱼⱼ),
// so on some back ends a sum of zeros may not be exactly zero: see [kernels.Lookup].
func (e Engine) GramAdd(c Dense, half Half, alpha float64, x View, beta float64) {
	p := product{c: c.result(), a: x, b: x, alpha: alpha, beta: beta, kind: micro.Float64}
	p.gram(e, half)
}

// gram computes one half of a product whose A is B.
func (p *product) gram(e Engine, half Half) {
	p.band, p.symmetric = half.band(), true
	if p.prepare(e) {
		p.paired = p.suitsPairing()
		p.run(e)
	}
}

// suitsPairing reports whether a Gram matrix is large enough to repay balancing its columns.
// Bytes do better by skipping their zeros.
func (p *product) suitsPairing() bool {
	isLarge := p.c.Rows >= 12*p.backend.Strip(p.kind) && p.depth >= 128
	return p.backend.HasPairedTiles() && isLarge && !p.isOftenZero()
}

// AddRows adds row i of X to row groups[i] of totals, or to row 0 if groups is
// nil. That is YᵀX for a one-hot Y. X must not be transposed.
func (e Engine) AddRows(totals Dense, x View, groups []int32) {
	rows, cols := checkGroups(totals, x, groups)
	if rows == 0 || cols == 0 {
		return
	}
	if x.IsBytes() {
		e.addByteRows(totals, &x.stored, groups)
		return
	}
	e.shareColumns(rows, cols, func(from, to int) {
		addColumns(e.micro(), totals.Slice(0, totals.Rows, from, to), x.stored.Slice(0, rows, from, to), groups)
	})
}

// AddRowsDD is [Engine.AddRows] in double-double: each total is hi + lo.
// X must not be shifted, and groups not nil.
func (e Engine) AddRowsDD(hi, lo Dense, x View, groups []int32) {
	rows, cols := checkGroups(hi, x, groups)
	lo.mustBeValid()
	switch {
	case lo.Rows != hi.Rows || lo.Cols != hi.Cols:
		panic(errLowWords)
	case x.stored.Shift != nil:
		panic(errShifted)
	case len(groups) != rows:
		panic(errGroups)
	}
	e.shareColumns(rows, cols, func(from, to int) {
		backend, part := e.micro(), x.stored.Slice(0, rows, from, to)
		// The kernel sums into padded rows: the high words of every group, then the low ones.
		stride := tiling.OddStride(part.Cols)
		scratch := memory.Borrow(2 * hi.Rows * stride)
		defer scratch.Release()
		clear(scratch.Data)
		backend.AddRowsDD(scratch.Data, stride, &part, groups)
		words := Dense{Rows: 2 * hi.Rows, Cols: part.Cols, Stride: stride, Data: scratch.Data}
		for group := range hi.Rows {
			total := ddvec.Vector{Hi: hi.Row(group), Lo: lo.Row(group)}
			sum := ddvec.Vector{Hi: words.Row(group), Lo: words.Row(hi.Rows + group)}
			backend.AddDD(total.Slice(from, to), sum)
		}
	})
}

// shareColumns shares out the columns of a sum over rows, which leaves each sum's order alone.
func (e Engine) shareColumns(rows, cols int, add func(from, to int)) {
	team := e.team().Worth(8 * float64(rows) * float64(cols))
	team.Batches(cols, max(tiling.PartSize(cols, team.Workers, 8), 64), add)
}

// addColumns sums into rows that are padded to whole vectors.
func addColumns(backend *micro.Backend, totals Dense, x micro.Matrix, groups []int32) {
	rows, stride := totals.Rows, tiling.OddStride(x.Cols)
	if groups == nil {
		rows = 1
	}
	scratch := memory.Borrow((rows + 1) * stride)
	defer scratch.Release()
	clear(scratch.Data)
	sums := micro.Strided(scratch.Data, stride, 1)
	backend.AddRows(sums, &x, groups)
	c := totals.result()
	unpacking := c.unpacking(sums, tiling.Block{I1: rows, J1: x.Cols}, micro.Everything(), false)
	unpacking.Add = true
	backend.Unpack(&unpacking)
}

func checkGroups(totals Dense, x View, groups []int32) (rows, cols int) {
	rows, cols = x.Dims()
	checkListedGroups(totals, x, rows, groups)
	return rows, cols
}

// checkListedGroups checks the groups of so many rows of x.
func checkListedGroups(totals Dense, x View, rows int, groups []int32) {
	totals.mustBeValid()
	_, cols := x.Dims()
	switch {
	case x.transposed:
		panic(errTransposed)
	case totals.Cols != cols:
		panic(errTotals)
	case groups != nil && len(groups) != rows:
		panic(errGroups)
	}
	// The kernels would find a bad group too, but on a goroutine whose panic no caller could recover.
	last := uint32(0)
	for _, group := range groups {
		last = max(last, uint32(group))
	}
	if rows > 0 && uint(last) >= uint(totals.Rows) {
		panic(errGroup)
	}
}
