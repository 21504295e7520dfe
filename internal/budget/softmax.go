package budget

// This file has the bytes that the parts of softmax need.

// Newton returns the cost of Newton's method: the design matrix, five matrices with an element for
// each row and class, and the Hessian, in which one class's weights are fixed.
func Newton(rows, features, classes int, precise bool) float64 {
	const padding = 8 // about what each row of a matrix is lengthened by
	unknowns := float64(classes-1) * float64(features+1)
	bytes := Dense(rows, features+padding) + 5*Dense(rows, classes+padding) + systemElement*unknowns*unknowns
	if precise {
		return 2 * bytes
	}
	return bytes
}

// Preconditioner returns the cost of a block of the Hessian for each class: their factors, a float32
// curvature for each row and class, and two systems to work in.
func Preconditioner(rows, features, classes int) float64 {
	factors := float64(classes) * Dense(features, features)
	curvatures := Dense(rows, classes) / 2
	return factors + curvatures + 2*System(features)
}

// RowSpace returns the cost of iterating on the factor of XXᵀ: that factor, a system of its order,
// and a copy of X if its columns are scaled apart.
func RowSpace(rows, features int, copied bool) float64 {
	bytes := Dense(rows, rows) + System(rows)
	if copied {
		bytes += Dense(rows, features)
	}
	return bytes
}

// DualityGap returns the cost of the Hessian in a subspace of some rank, and half as much to work in.
func DualityGap(rank, classes int) float64 { return 1.5 * word * square(rank*classes) }
