package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/kernels"
)

// Gram sets one half of C to XᵀX. For XXᵀ, pass x.T().
// If x holds bytes, the result is exact for up to 10¹¹ rows.
func (e Engine) Gram(c Dense, half Half, x View) {
	if !x.IsBytes() {
		e.GramAdd(c, half, 1, x, 0)
		return
	}
	c.scale(0, half.band())
	e.AddByteSums(c, half, NewDense(1, c.Cols), x, nil)
}

// GramAdd sets one half of C to alpha·XᵀX + beta·C, summing in float64.
// C is not read if beta is zero.
func (e Engine) GramAdd(c Dense, half Half, alpha float64, x View, beta float64) {
	p := product{c: c, a: x, b: x, alpha: alpha, beta: beta, band: half.band(), gram: true}
	if p.prepare(e) {
		p.run(e)
	}
}

// AddRows adds row i of X to row groups[i] of totals, or to row 0 if groups is
// nil. That is YᵀX for a one-hot Y. X must not be transposed.
func (e Engine) AddRows(totals Dense, x View, groups []int32) {
	rows, cols := checkGroups(totals, x, groups)
	if rows == 0 || cols == 0 {
		return
	}
	// Sharing out columns leaves each sum's order alone.
	backend, team := e.Kernels(), e.team(8*float64(rows)*float64(cols))
	width := max(share(cols, team.Workers, 8), 64)
	team.For(ceilDiv(cols, width), func(task int) {
		from, to := task*width, min((task+1)*width, cols)
		sums := newRowSums(backend, totals, groups, to-from)
		defer sums.scratch.Release()
		part := x.stored.Slice(0, rows, from, to)
		backend.AddRows(sums.panel, &part, groups)
		sums.drain(totals, from, to)
	})
}

func checkGroups(totals Dense, x View, groups []int32) (rows, cols int) {
	rows, cols = x.Dims()
	if x.transposed || totals.Cols != cols || groups != nil && len(groups) != rows {
		panic(errShape)
	}
	return rows, cols
}

// rowSums is one worker's totals, with rows padded to whole vectors.
type rowSums struct {
	backend *kernels.Backend
	scratch *memory.Scratch
	panel   kernels.Panel
	copies  int // of each row of the totals
}

func newRowSums(backend *kernels.Backend, totals Dense, groups []int32, cols int) rowSums {
	rows, copies, stride := totals.Rows, 1, roundUp(cols, 8)|8
	if groups == nil {
		rows, copies = 1, backend.Sizes().Strip
	}
	scratch := memory.Borrow(rows * copies * stride)
	clear(scratch.Data)
	return rowSums{backend, scratch, backend.Strided(scratch.Data, stride, 1), copies}
}

// drain moves the sums to columns [from, to) of totals.
func (s rowSums) drain(totals Dense, from, to int) {
	b := block{0, totals.Rows, from, to}
	if s.copies > 1 {
		b.i1 = 1
	}
	for i := range s.copies {
		unpacking := totals.unpacking(s.panel.From(i, 0), b, kernels.Everything(), false)
		unpacking.Add = true
		s.backend.Unpack(&unpacking)
	}
	clear(s.scratch.Data)
}
