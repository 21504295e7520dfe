// Package ridge solves ridge regression in its primal and dual forms, and cross-validates it without refitting.
//
// A fit starts in fitting.go, which chooses the form, and each form builds a system for the ladder to solve.
// Cross-validation starts at [Settings.CrossValidate], and takes one of three routes: the sums of each fold
// (folds.go), the rows' leverages (leverage.go), or the inverse of the dual system (dualfolds.go).
package ridge
