// Package gonumblas runs gonum's matrix products and triangular solves on the
// kernels of package linalg. One line, before any other use of gonum, is enough:
//
//	blas64.Use(gonumblas.Implementation{})
//
// # NaN, infinities and range
//
// Dgemm, Dsyrk and Dtrsm follow the same rules at every size and on every back end.
//
//   - If beta is zero, C is not read. If alpha is zero, neither A nor B is.
//   - Otherwise every term counts, by IEEE arithmetic, and 0·Inf is NaN. So the
//     identity times a matrix with one Inf has NaN in the rest of that column.
//     Gonum's own routines skip zeros in some forms, and there give numbers.
//   - Dtrsm divides by its pivots, so they may be subnormal. A zero pivot gives an
//     infinity, or NaN for 0/0.
//   - Alpha does not make a result overflow or vanish on the way: with alpha 1e-200,
//     entries of 1e160 give products of 1e120.
package gonumblas
