// Package sums accumulates all that least squares needs to know about rows:
// XᵀX, XᵀY and the counts. Sums merge, so rows can be added later or elsewhere,
// and their size depends only on the columns. [Of] sums a source, and an
// [Accumulator] sums rows one at a time.
//
// Unweighted bytes with class labels are summed exactly. Other rows are summed in
// double-double, or on request in float64, about a shift near their mean, so that
// centring stays accurate when the mean dwarfs the spread. Sums are never
// subtracted: one huge cell would make that cancel unseen.
package sums
