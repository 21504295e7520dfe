// Package logistic fits softmax and sigmoid regression.
//
// An objective is a loss over rows in memory (objective.go), which is evaluated in batches (pass.go).
// Given a step, both models use gradient descent (descent.go). Otherwise softmax is minimized
// (minimize.go) by whichever of these costs less (costs.go), and in the row space if the data is
// wide (rowspace.go):
//
//   - Newton's method (newton.go, hessian.go), which copes with dependent columns (dependent.go) and
//     with a minimum that is only a limit (limit.go).
//   - L-BFGS (lbfgs.go, direction.go), which has a preconditioner (preconditioner.go, renewal.go) and
//     lets outliers out in stages (outliers.go). It stops (stopping.go) once the duality gap is small
//     (gap.go, subspace.go).
package logistic
