package kernels

import "math"

// Substitute solves TᵀX = B for one row of tiles. T is rows × rows and upper
// triangular, with rows at most one strip's width; its diagonal is taken as
// ones if unit is set. X replaces B in the packed panel x.
func (b *Backend) Substitute(x, t *Panel, rows, cols int, unit bool) {
	if cols <= 0 {
		return
	}
	w := b.floats.width
	x.checkVectors(w, roundUp(cols, w), w)
	args := onStack(&solveArgs{x: x.pointer(0, 0), xStep: 8 * x.step, xStrip: 8 * x.strip, strips: roundUp(cols, w) >> x.log})
	for r := range args.l[:w][:rows:w] {
		l, column := &args.l[r], t.offset+r*t.lane
		for s := range l[:r] {
			l[s] = t.data[column+s*t.step]
		}
		l[r] = 1
		if !unit {
			l[r] /= t.data[column+r*t.step]
		}
	}
	b.floats.solve(args)
}

// FactorSquare replaces the upper triangle of the n × n matrix at the start of
// a, at most one strip wide, with U such that UᵀU equals it. It returns the
// index of the first pivot that is not positive, or n.
func FactorSquare(a *Panel, n int) int {
	for i := range n {
		row := a.data[a.offset+i*a.step:][:n]
		pivot := row[i]
		if !(pivot > 0) {
			return i
		}
		root := math.Sqrt(pivot)
		row[i] = root
		inverse := 1 / root
		for j := i + 1; j < n; j++ {
			row[j] *= inverse
		}
		for r := i + 1; r < n; r++ {
			below, factor := a.data[a.offset+r*a.step:][:n], row[r]
			for j := r; j < n; j++ {
				below[j] -= factor * row[j]
			}
		}
	}
	return n
}
