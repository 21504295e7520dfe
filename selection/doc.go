// Package selection chooses among settings: the order of a polynomial by a sweep,
// and anything else by cross-validation.
package selection
