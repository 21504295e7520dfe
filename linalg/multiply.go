package linalg

import (
	"github.com/mnistridge/mnistridge/internal/micro"
)

// Mul sets C = AB.
func (e Engine) Mul(c Dense, a, b View) { e.MulAdd(c, 1, a, b, 0) }

// MulAdd sets C = alpha·AB + beta·C. C is not read if beta is zero. If A holds
// bytes, its zeros may be skipped, and so hide a NaN or an infinity in B.
func (e Engine) MulAdd(c Dense, alpha float64, a, b View, beta float64) {
	p := product{c: c, a: a.T(), b: b, alpha: alpha, beta: beta, band: micro.Everything()}
	if !p.prepare(e) {
		return
	}
	whole := c.Cols &^ (p.backend.Sizes().Strip - 1)
	switch {
	case p.suitsDots(&p.a, &p.b):
		p.dots(e, p.a, p.b, p.backend.Strided(c.Data, c.Stride, 1))
	case p.suitsDots(&p.b, &p.a):
		p.dots(e, p.b, p.a, p.backend.Strided(c.Data, 1, c.Stride))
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
