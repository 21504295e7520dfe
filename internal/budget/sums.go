package budget

// Accumulator returns the cost of summing rows one at a time: a Gram matrix for bytes and one for
// other numbers, each with low words, and a snapshot's copy of both.
func Accumulator(features int) float64 { return 8 * word * square(features) }
