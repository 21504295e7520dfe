package micro

import "math"

// A Band selects the elements (i, j) of a matrix with Lo ≤ j − i ≤ Hi.
type Band struct{ Lo, Hi int }

const far = math.MaxInt / 4

// Everything returns the band that selects every element.
func Everything() Band { return Band{-far, far} }

// UpperTriangle returns the band on and above the diagonal.
func UpperTriangle() Band { return Band{0, far} }

// LowerTriangle returns the band on and below the diagonal.
func LowerTriangle() Band { return Band{-far, 0} }

// From returns the same selection, for the submatrix that starts at (i, j).
func (b Band) From(i, j int) Band { return Band{b.Lo + i - j, b.Hi + i - j} }

// Span returns the columns, of the first n, that have a selected element in
// some of rows [i0, i1). There are none if from ≥ to.
func (b Band) Span(i0, i1, n int) (from, to int) {
	return min(max(i0+b.Lo, 0), n), max(min(i1+b.Hi, n), 0)
}

// core returns the columns that are selected in all of rows [i0, i1).
func (b Band) core(i0, i1, n int) (from, to int) { return b.Span(i1-1, i0+1, n) }
