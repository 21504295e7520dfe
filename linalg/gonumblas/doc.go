// Package gonumblas runs gonum's matrix products and triangular solves on the
// kernels of package linalg. One line, before any other use of gonum, is enough:
//
//	blas64.Use(gonumblas.Implementation{})
package gonumblas
