package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// allowsDots reports whether the columns of an operand are stored as plain rows.
func (p *product) allowsDots(x *View) bool {
	return x.transposed && x.stored.Plain() && p.depthParts() == 1
}

// suitsDots reports whether XᵀW is best done as dot products with X in place: W is
// too narrow to fill a tile, or X is.
func (p *product) suitsDots(x, w *View) bool {
	if !p.allowsDots(x) {
		return false
	}
	_, outputs := w.Dims()
	narrowW := outputs <= 12 && p.depth >= 3*outputs+4
	narrowX := x.stored.Rows <= 4 && w.transposed && w.inPlace()
	return narrowW || narrowX
}

// dots computes the product as c = XᵀW, where c is C or its transpose.
func (p *product) dots(e Engine, x, w View, c micro.Panel) {
	depth, cols := w.Dims()
	backend, rows := p.backend, x.stored.Rows
	alpha, beta := p.alpha, p.beta
	w = w.T()
	if w.transposed || !w.inPlace() {
		stride := tiling.RoundUp(depth, 8)
		scratch := memory.Borrow(cols * stride)
		defer scratch.Release()
		weights := Dense{Rows: cols, Cols: depth, Stride: stride, Data: scratch.Data}
		weights.CopyFrom(w)
		w = weights.View()
	}
	team := e.team().Worth(p.work())
	if team.Workers == 1 {
		backend.Dots(c, alpha, &x.stored, &w.stored, beta)
		return
	}
	left, right, result := x.stored, w.stored, c // copies, so that a small product allocates nothing
	parts := 16 * team.Workers
	height, width := tiling.PartSize(rows, parts, 8), cols
	if cols > rows {
		height, width = rows, tiling.PartSize(cols, parts, 5)
	}
	blocks := tiling.Cut(rows, cols, height, width, p.band)
	team.Spread(len(blocks), func(task int) {
		b := blocks[task]
		x, w := left.Slice(b.I0, b.I1, 0, depth), right.Slice(b.J0, b.J1, 0, depth)
		backend.Dots(result.From(b.I0, b.J0), alpha, &x, &w, beta)
	})
}
