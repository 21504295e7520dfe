// Package tiny has plain loops for the adapters' smallest problems, which are over
// before a kernel, or gonum, has been set up.
package tiny

import "math"

// A Matrix has element (i, j) at Data[i·Down + j·Across].
type Matrix struct {
	Data         []float64
	Down, Across int
}

// Of returns row-major data as a matrix, or as its transpose.
func Of(data []float64, stride int, transposed bool) Matrix {
	if transposed {
		return Matrix{data, 1, stride}
	}
	return Matrix{data, stride, 1}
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

// MulAdd sets columns [from, to) of one row of C to alpha·a·Bᵀ + beta·C.
func MulAdd(c []float64, from, to int, alpha float64, a []float64, aStep int, b *Matrix, depth int, beta float64) {
	for j := from; j < to; j++ {
		sum := alpha * dot(a, aStep, b.Row(j), b.Across, depth)
		if beta != 0 {
			sum += beta * c[j]
		}
		c[j] = sum
	}
}

// Solve replaces the n × cols matrix B with T⁻¹B, for a lower or upper triangle.
func Solve(t, b *Matrix, n, cols int, lower, unit bool) {
	for step := range n {
		i, first := step, 0
		if !lower {
			i, first = n-1-step, n-step
		}
		inverse := 1.0
		if !unit {
			inverse /= t.Data[i*(t.Down+t.Across)]
		}
		for j := range cols {
			x := &b.Data[i*b.Down+j*b.Across]
			if step > 0 {
				*x -= dot(t.Row(i)[first*t.Across:], t.Across, b.Row(first)[j*b.Across:], b.Down, step)
			}
			*x *= inverse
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
