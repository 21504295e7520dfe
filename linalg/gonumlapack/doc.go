// Package gonumlapack runs gonum's Cholesky factorization on the kernels of
// package linalg. One line, before any other use of gonum, is enough:
//
//	lapack64.Use(gonumlapack.Implementation{})
package gonumlapack
