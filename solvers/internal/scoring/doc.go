// Package scoring turns rows into scores and classes. Each [Kind] of model is one file. Rows are scored
// in float64, and again in double-double wherever a bound says that rounding may have mattered.
package scoring
