package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
)

// Mul sets C = AB.
func (e Engine) Mul(c Dense, a, b View) { e.MulAdd(c, 1, a, b, 0) }

// MulAdd sets C = alpha·AB + beta·C. C is not read if beta is zero. If A holds
// bytes, its zeros may be skipped, and so hide a NaN or an infinity in B.
func (e Engine) MulAdd(c Dense, alpha float64, a, b View, beta float64) {
	p := product{c: c.result(), a: a.T(), b: b, alpha: alpha, beta: beta, kind: micro.Float64}
	p.multiply(e)
}

// multiply computes a general product, in the way that suits its shape. One that is too thin
// for tiles is bound by memory, so it is summed in float64 whatever its kind.
func (p *product) multiply(e Engine) {
	p.band = micro.Everything()
	if !p.prepare(e) {
		return
	}
	c := &p.c
	switch {
	case p.suitsDots(&p.a, &p.b):
		p.dots(e, p.a, p.b, c.Panel())
	case p.suitsDots(&p.b, &p.a):
		p.dots(e, p.b, p.a, c.Panel().T())
	case c.Rows == 1 && suitsCombining(p.b):
		p.combine(e, p.b, p.a, c.Panel())
	case c.Cols == 1 && suitsCombining(p.a):
		p.combine(e, p.a, p.b, c.Panel().T())
	case c.Cols < 8 && c.Rows >= 256 && !p.a.transposed && p.a.isPlain(p.kind):
		p.multiplyFlipped(e)
	default:
		p.run(e)
	}
}

// multiplyFlipped is for a product too narrow to repay packing A. As Cᵀ = BᵀA, it streams past in place.
func (p *product) multiplyFlipped(e Engine) {
	flipped := *p
	flipped.a, flipped.b = p.b, p.a
	flipped.c.Rows, flipped.c.Cols, flipped.c.Stride = p.c.Cols, p.c.Rows, p.c.Rows
	flipped.c.Data = memory.Aligned[uint8](p.c.Rows * p.c.Cols * p.c.Kind.Size())
	flipped.c.copyFrom(p.c.view().T())
	flipped.multiply(e)
	p.c.copyFrom(flipped.c.view().T())
}
