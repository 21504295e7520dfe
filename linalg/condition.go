package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mnistridge/mnistridge/internal/tiling"
)

// SymmetricNorm returns ‖SAS‖₁, the largest sum of magnitudes in a column, for a
// symmetric A stored in one half. S is diagonal; a nil scale means ones.
func (e Engine) SymmetricNorm(a Dense, half Half, scale []float64) float64 {
	a.mustBeSquare()
	n := a.Cols
	if n == 0 {
		return 0
	}
	scale = onesIfNil(scale, n)
	// Each batch of rows has sums of its own. The cut decides how they round, so it ignores the thread count.
	height := max(tiling.CeilDiv(n, 16), 64)
	shares := NewDense(tiling.CeilDiv(n, height), n)
	e.team().Worth(32*float64(n)*float64(n)).Batches(n, height, func(first, end int) {
		sums := shares.Row(first / height)
		for i := first; i < end; i++ {
			from, to := half.band().Span(i, i+1, n)
			row := a.Row(i)[from:to]
			columns, scales := sums[from:][:len(row)], scale[from:][:len(row)]
			// An element counts in its own column, and by symmetry in column i.
			above, own := sums[i], scale[i]
			across := 0.0
			for j, x := range row {
				x = math.Abs(x) * own * scales[j]
				across += x
				columns[j] += x
			}
			sums[i] = above + across
		}
	})
	sums := shares.Row(0)
	for batch := 1; batch < shares.Rows; batch++ {
		floats.Add(sums, shares.Row(batch))
	}
	if floats.HasNaN(sums) {
		return math.NaN()
	}
	return floats.Max(sums)
}

// Condition estimates the 1-norm condition number of SAS, given U from
// [Engine.Cholesky], and the [Engine.SymmetricNorm] that A had before with the same
// scale. With scale[i] = 1/√A[i][i], it bounds the error of solving with U.
//
// It takes a few solves, by Higham's method. The estimate is never too high, and
// seldom low by more than a factor of three.
func (e Engine) Condition(u Triangular, norm float64, scale []float64) float64 {
	u.Stored.mustBeSquare()
	n := u.Stored.Rows
	if n == 0 {
		return 1
	}
	scale = onesIfNil(scale, n)
	x := NewDense(n, 1)
	work, signs := make([]float64, n), make([]int, n)
	var state [3]int
	estimate, request := 0.0, 0
	for {
		estimate, request = gonum.Implementation{}.Dlacn2(n, work, x.Data, signs, estimate, request, &state)
		if request == 0 {
			return estimate
		}
		floats.Div(x.Data, scale)
		e.SolveLeft(u.T(), x)
		floats.Scale(norm, x.Data) // between the solves, so that a tiny or huge A stays in range
		e.SolveLeft(u, x)
		floats.Div(x.Data, scale)
		if size := floats.Norm(x.Data, 1); !(size > 0 && size <= math.MaxFloat64) {
			return math.Inf(1)
		}
	}
}

func onesIfNil(scale []float64, n int) []float64 {
	if scale == nil {
		return slices.Repeat([]float64{1}, n)
	}
	if len(scale) < n {
		panic(errScale)
	}
	return scale[:n]
}
