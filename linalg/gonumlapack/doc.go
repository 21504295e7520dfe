// Package gonumlapack runs gonum's Cholesky factorization on the kernels of
// package linalg. One line, before any other use of gonum, is enough:
//
//	lapack64.Use(gonumlapack.Implementation{})
//
// # NaN, infinities and range
//
// The rules are the same at every size and on every back end. Dpotrf reports false
// if its triangle holds a NaN or an infinity, except for +Inf on the diagonal, and it
// factors subnormal numbers. Dpotrs is two triangular solves, by the rules of
// package gonumblas. Dpocon gives gonum's answer for a factor that is not finite,
// and where the norm of the inverse would overflow.
package gonumlapack
