// Package onnx writes a model as an ONNX graph, which other runtimes can score.
//
// The graph holds the model's categories, missing cells, scaling and polynomial, so it takes a table's cells as they
// are. It computes in float64, with opset 13 and ai.onnx.ml 2. Its inputs are
//
//	X  float64, rows × numeric columns, with NaN for a missing cell
//	C  strings, rows × categorical columns
//
// and each is absent if the model has no such columns. A classifier's outputs are
//
//	label          strings, one for each row
//	scores         float64, rows × classes
//	probabilities  float64, rows × classes, if the model has them
//
// A regression's is prediction: float64, rows × targets. The file's metadata names the columns of each.
//
// A model with convolution features is refused, and so is one whose scores would have fewer than about nine
// digits in float64. That estimate, and the point about which the graph centres the features, are best
// for a model from [solvers.Model.Measured].
package onnx
