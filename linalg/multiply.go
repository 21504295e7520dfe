package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/kernels"
)

// Mul sets C = AB.
func (e Engine) Mul(c Dense, a, b View) { e.MulAdd(c, 1, a, b, 0) }

// MulAdd sets C = alpha·AB + beta·C. C is not read if beta is zero. If A holds
// bytes, its zeros may be skipped, and so hide a NaN or an infinity in B.
func (e Engine) MulAdd(c Dense, alpha float64, a, b View, beta float64) {
	p := product{c: c, a: a.T(), b: b, alpha: alpha, beta: beta, band: kernels.Everything()}
	if !p.prepare(e) {
		return
	}
	whole := c.Cols &^ (p.backend.Sizes().Strip - 1)
	switch {
	case p.suitsDots():
		p.dots(e)
	case c.Rows == 1 && suitsCombining(p.b):
		p.combine(e, p.b, p.a, 1)
	case c.Cols == 1 && suitsCombining(p.a):
		p.combine(e, p.a, p.b, c.Stride)
	case p.suitsEdgeDots(whole):
		e.MulAdd(c.Slice(0, c.Rows, 0, whole), alpha, a, b.Slice(0, p.depth, 0, whole), beta)
		e.MulAdd(c.Slice(0, c.Rows, whole, c.Cols), alpha, a, b.Slice(0, p.depth, whole, c.Cols), beta)
	case c.Cols < 8 && c.Rows >= 256 && a.transposed && a.inPlace():
		// Too narrow to repay packing A. As Cᵀ = BᵀAᵀ, it streams past in place.
		flipped := c.View().T().Clone()
		e.MulAdd(flipped, alpha, b.T(), a.T(), beta)
		c.CopyFrom(flipped.View().T())
	default:
		p.run(e)
	}
}

func (p *product) allowsDots() bool {
	return p.a.transposed && p.a.stored.Plain() && p.depthParts() == 1
}

// suitsEdgeDots reports whether the columns past the whole strips are so few that
// dot products cost less than a strip. Only a product small enough to stay in the
// cache can afford to read A again.
func (p *product) suitsEdgeDots(whole int) bool {
	edge := p.c.Cols - whole
	return whole > 0 && edge > 0 && 4*edge <= p.backend.Sizes().Strip && min(p.c.Rows, p.depth) >= 64 && p.work() < 2*workPerThread && p.allowsDots()
}

// suitsDots reports whether the product is best done as dot products of A's
// rows, in place: B is too narrow to fill a tile, or A too short.
func (p *product) suitsDots() bool {
	if !p.allowsDots() {
		return false
	}
	if p.b.transposed && p.b.inPlace() && p.c.Rows <= 4 {
		return true
	}
	return p.c.Cols <= 12 && p.depth >= 3*p.c.Cols+4
}

func (p *product) dots(e Engine) {
	w := p.b.T()
	if w.transposed || !w.inPlace() {
		stride := roundUp(p.depth, 8)
		scratch := memory.Borrow(p.c.Cols * stride)
		defer scratch.Release()
		weights := Dense{Rows: p.c.Cols, Cols: p.depth, Stride: stride, Data: scratch.Data}
		weights.CopyFrom(w)
		w = weights.View()
	}
	team := e.TeamFor(p.work())
	if team.Workers == 1 {
		p.backend.Dots(p.c.Data, p.c.Stride, p.alpha, &p.a.stored, &w.stored, p.beta)
		return
	}
	shared, weights := *p, w // copies, so that a small product allocates nothing
	parts := 16 * team.Workers
	height, width := share(p.c.Rows, parts, 4), p.c.Cols
	if p.c.Cols > p.c.Rows {
		height, width = p.c.Rows, share(p.c.Cols, parts, 5)
	}
	blocks := tile(p.c.Rows, p.c.Cols, height, width, p.band)
	team.Spread(len(blocks), func(task int) {
		p, b := &shared, blocks[task]
		x, w := p.a.stored.Slice(b.i0, b.i1, 0, p.depth), weights.stored.Slice(b.j0, b.j1, 0, p.depth)
		p.backend.Dots(p.c.Data[b.i0*p.c.Stride+b.j0:], p.c.Stride, p.alpha, &x, &w, p.beta)
	})
}
