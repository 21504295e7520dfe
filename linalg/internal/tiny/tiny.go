// Package tiny has plain loops for the adapters' small or thin problems, which are
// over before a kernel has been set up. They follow the kernels' rules: no term is
// skipped for being zero, and a sum is scaled only once it is complete.
package tiny

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// minVector is the least length at which gonum's vector routines beat a product's plain loops.
const minVector = 12

// A Matrix has element (i, j) at Data[i·Down + j·Across].
type Matrix struct {
	Data         []float64
	Down, Across int
}

// Of returns row-major data as a matrix, or as its transpose.
func Of(data []float64, stride int, transposed bool) (m Matrix) {
	m.Set(data, stride, transposed)
	return m
}

// Set is [Of] in place, which spares the smallest problems a copy.
func (m *Matrix) Set(data []float64, stride int, transposed bool) {
	m.Data, m.Down, m.Across = data, stride, 1
	if transposed {
		m.Down, m.Across = 1, stride
	}
}

// Fits reports whether data holds a row-major matrix of that size, and not empty.
func Fits(rows, cols int, data []float64, stride int) bool {
	return rows > 0 && cols > 0 && stride >= cols && len(data) >= (rows-1)*stride+cols
}

// Row returns, for [dot], the elements of row i.
func (m *Matrix) Row(i int) []float64 { return m.Data[i*m.Down:] }

// dot returns the dot product of the first n elements of two strided vectors.
func dot(x []float64, xStep int, y []float64, yStep, n int) (sum float64) {
	for i, j := 0, 0; n > 0; i, j, n = i+xStep, j+yStep, n-1 {
		sum += x[i] * y[j]
	}
	return sum
}

// A Product is ABᵀ, where A is M × K and B is N × K.
type Product struct {
	M, N, K int
	A, B    Matrix
	Half    bool // only one triangle is wanted
	Lower   bool // it is the lower one
}

// Span returns the columns that are wanted in row i.
func (p *Product) Span(i int) (from, to int) {
	switch {
	case !p.Half:
		return 0, p.N
	case p.Lower:
		return 0, i + 1
	}
	return i, p.N
}

// MulAdd sets C = alpha·ABᵀ + beta·C. C is not read if beta is zero.
func (p *Product) MulAdd(c []float64, ldc int, alpha, beta float64) {
	switch {
	case p.B.Down == 1 && p.N >= minVector && math.Abs(alpha) == 1:
		p.combineRows(c, ldc, alpha, beta)
	case p.A.Across == 1 && p.B.Across == 1 && p.K >= minVector:
		p.vectorDots(c, ldc, alpha, beta)
	default:
		p.stridedDots(c, ldc, alpha, beta)
	}
}

// combineRows adds multiples of Bᵀ's rows. It applies alpha before the sum, which is exact for ±1.
func (p *Product) combineRows(c []float64, ldc int, alpha, beta float64) {
	for i := range p.M {
		from, to := p.Span(i)
		a, row := p.A.Row(i), c[i*ldc:][from:to]
		if beta == 0 {
			clear(row)
		} else if beta != 1 {
			floats.Scale(beta, row)
		}
		for k := range p.K {
			floats.AddScaled(row, alpha*a[k*p.A.Across], p.B.Data[k*p.B.Across:][from:to])
		}
	}
}

func (p *Product) vectorDots(c []float64, ldc int, alpha, beta float64) {
	for i := range p.M {
		from, to := p.Span(i)
		a, row := p.A.Row(i)[:p.K], c[i*ldc:]
		for j := from; j < to; j++ {
			store(&row[j], alpha*floats.Dot(a, p.B.Row(j)[:p.K]), beta)
		}
	}
}

// stridedDots sums four columns at a time, which share the loads of A, and then the rest one by one.
func (p *Product) stridedDots(c []float64, ldc int, alpha, beta float64) {
	for i := range p.M {
		j, to := p.Span(i)
		a, row := p.A.Row(i), c[i*ldc:][:to]
		for ; j+4 <= to; j += 4 {
			s0, s1, s2, s3 := fourDots(a, p.A.Across, p.B.Row(j), p.B.Across, p.B.Down, p.K)
			store(&row[j], alpha*s0, beta)
			store(&row[j+1], alpha*s1, beta)
			store(&row[j+2], alpha*s2, beta)
			store(&row[j+3], alpha*s3, beta)
		}
		for ; j < to; j++ {
			store(&row[j], alpha*dot(a, p.A.Across, p.B.Row(j), p.B.Across, p.K), beta)
		}
	}
}

// fourDots is [dot] for four vectors y that start so many elements apart.
func fourDots(x []float64, xStep int, y []float64, yStep, apart, n int) (s0, s1, s2, s3 float64) {
	for i, j := 0, 0; n > 0; i, j, n = i+xStep, j+yStep, n-1 {
		s0 += x[i] * y[j]
		s1 += x[i] * y[j+apart]
		s2 += x[i] * y[j+2*apart]
		s3 += x[i] * y[j+3*apart]
	}
	return s0, s1, s2, s3
}

// store sets c = term + beta·c, without reading c if beta is zero.
func store(c *float64, term, beta float64) {
	if beta != 0 {
		term += beta * *c
	}
	*c = term
}

// Solve replaces the n × cols matrix B with T⁻¹B, for a lower or upper triangle.
func Solve(t, b *Matrix, n, cols int, lower, unit bool) {
	byRows := b.Across == 1 && cols >= 3
	for step := range n {
		i, first := step, 0
		if !lower {
			i, first = n-1-step, n-step
		}
		pivot := 1.0
		if !unit {
			pivot = t.Data[i*(t.Down+t.Across)]
		}
		// Multiplying is quicker than dividing, but the reciprocal of a subnormal number may overflow.
		inverse := 1 / pivot
		invertible := math.Abs(inverse) <= math.MaxFloat64
		if byRows && invertible {
			row := b.Row(i)[:cols]
			for k := first; k < first+step; k++ {
				floats.AddScaled(row, -t.Data[i*t.Down+k*t.Across], b.Row(k)[:cols])
			}
			if !unit {
				floats.Scale(inverse, row)
			}
			continue
		}
		for j := range cols {
			x := &b.Data[i*b.Down+j*b.Across]
			if step > 0 {
				*x -= dot(t.Row(i)[first*t.Across:], t.Across, b.Row(first)[j*b.Across:], b.Down, step)
			}
			if invertible {
				*x *= inverse
			} else {
				*x /= pivot
			}
		}
	}
}

// Cholesky replaces the lower triangle of A with its factor, and reports whether
// A is positive definite.
func Cholesky(a *Matrix, n int) bool {
	for j := range n {
		own := a.Row(j)
		pivot := own[j*a.Across] - dot(own, a.Across, own, a.Across, j)
		if !(pivot > 0) {
			return false
		}
		root := math.Sqrt(pivot)
		own[j*a.Across] = root
		for i := j + 1; i < n; i++ {
			row := a.Row(i)
			row[j*a.Across] = (row[j*a.Across] - dot(row, a.Across, own, a.Across, j)) / root
		}
	}
	return true
}
