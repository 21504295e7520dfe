package dd

import "math"

// A Float is Hi + Lo, where Hi is that sum rounded to float64.
type Float struct{ Hi, Lo float64 }

// Of returns x as a Float.
func Of(x float64) Float { return Float{Hi: x} }

// Sum returns a + b exactly.
func Sum(a, b float64) Float {
	sum := a + b
	fromB := sum - a
	return Float{sum, (a - (sum - fromB)) + (b - fromB)}
}

// Product returns a·b exactly.
func Product(a, b float64) Float {
	product := float64(a * b) // the conversion stops Go from fusing it into a later sum
	return Float{product, math.FMA(a, b, -product)}
}

// Neg returns −x.
func (x Float) Neg() Float { return Float{-x.Hi, -x.Lo} }

// Add returns x + y, with an error near 2⁻¹⁰⁵ of the larger.
func (x Float) Add(y Float) Float {
	sum := Sum(x.Hi, y.Hi)
	return Sum(sum.Hi, sum.Lo+(x.Lo+y.Lo))
}

// Sub returns x − y.
func (x Float) Sub(y Float) Float { return x.Add(y.Neg()) }

// Mul returns x·y.
func (x Float) Mul(y Float) Float {
	product := Product(x.Hi, y.Hi)
	return Sum(product.Hi, product.Lo+(x.Hi*y.Lo+x.Lo*y.Hi))
}

// Div returns x/y.
func (x Float) Div(y Float) Float {
	quotient := x.Hi / y.Hi
	return Sum(quotient, x.Sub(y.Mul(Of(quotient))).Hi/y.Hi)
}

// Inverse returns 1/x.
func (x Float) Inverse() Float { return Of(1).Div(x) }

// Sqrt returns the square root of a positive x.
func (x Float) Sqrt() Float {
	root := math.Sqrt(x.Hi)
	return Sum(root, x.Sub(Product(root, root)).Hi/(2*root))
}
