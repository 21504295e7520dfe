package budget

// Confusion returns the cost of so many confusion matrices.
func Confusion(matrices, classes int) float64 { return word * float64(matrices) * square(classes) }

// ConfusionAsJSON returns the further cost of encoding them: a digit and a comma for each cell, in
// each of the encoder's growing buffers.
func ConfusionAsJSON(matrices, classes int) float64 { return 12 * float64(matrices) * square(classes) }

// Arrays returns the cost of exporting rows. Each has its features, with low words, and its one-hot
// label, and each array is copied on its way out.
func Arrays(rows, features, classes int) float64 {
	return 2 * word * float64(rows) * float64(2*features+classes)
}
