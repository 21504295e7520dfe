package linalg

import "github.com/mnistridge/mnistridge/internal/micro"

// Dense32 is [Dense] in float32. It has the fields of gonum's blas32.General.
type Dense32 struct {
	Rows, Cols int
	Data       []float32
	Stride     int
}

// View returns d as the input of an operation.
func (d Dense32) View() View {
	c := d.result()
	return c.view()
}

func (d Dense32) result() result {
	if fault := shapeFault(d.Rows, d.Cols, d.Stride, len(d.Data)); fault != "" {
		panic(fault)
	}
	return result{micro.MatrixOf(d.Data, d.Rows, d.Cols, d.Stride)}
}

// MulAdd32 is [Engine.MulAdd] with float32's range and rounding, at up to twice its speed.
// A and B may be stored in any type. A shift or a scale applies before they are rounded.
// Thin products, and a few columns at the edge of others, may be summed in float64.
func (e Engine) MulAdd32(c Dense32, alpha float32, a, b View, beta float32) {
	p := product{c: c.result(), a: a.T(), b: b, alpha: float64(alpha), beta: float64(beta), kind: micro.Float32}
	p.multiply(e)
}

// GramAdd32 is [Engine.GramAdd] with float32's range and rounding, as in [Engine.MulAdd32].
func (e Engine) GramAdd32(c Dense32, half Half, alpha float32, x View, beta float32) {
	p := product{c: c.result(), a: x, b: x, alpha: float64(alpha), beta: float64(beta), kind: micro.Float32}
	p.gram(e, half)
}

// MulAddMixed multiplies as [Engine.MulAdd32] does, but sums at most 384 terms in float32
// before it adds them to C. So its error does not grow with the inner dimension.
func (e Engine) MulAddMixed(c Dense, alpha float64, a, b View, beta float64) {
	p := product{c: c.result(), a: a.T(), b: b, alpha: alpha, beta: beta, kind: micro.Float32}
	p.multiply(e)
}

// GramAddMixed is [Engine.GramAdd] in the arithmetic of [Engine.MulAddMixed], with up to 768 terms in float32.
func (e Engine) GramAddMixed(c Dense, half Half, alpha float64, x View, beta float64) {
	p := product{c: c.result(), a: x, b: x, alpha: alpha, beta: beta, kind: micro.Float32}
	p.gram(e, half)
}
