// Package features maps a row's inputs to the features that a model is linear
// in. A [Map] is a list of stages: it encodes a table's categories and missing cells,
// scales the inputs, and may expand them into polynomials, or else it convolves them.
//
// A [Spec] asks for a map, and [Spec.Learn] makes one from training rows. Scaling
// that nothing follows is never applied to the rows. Solvers fold it into their
// sums and weights instead, so that bytes stay bytes.
package features
