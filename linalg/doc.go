// Package linalg provides the dense linear algebra that least squares needs:
// Gram matrices, products, triangular solves and Cholesky factors, blocked for
// the CPU's caches and tiled over goroutines.
//
// Operations are methods of an [Engine], whose zero value uses the fastest back
// end and every core. Inputs are [View]s of data in its stored type; results
// are [Dense] and float64, or [Dense32]. A result must not overlap an input.
//
// On one back end, results have the same bits for any number of threads.
// Between back ends they differ by rounding, except that the Gram matrix of
// bytes is exact. As in gonum, misuse panics with a message that names it:
// mismatched shapes, say, or a [Dense] that fails [Dense.Check].
package linalg
