package budget

import (
	"fmt"
	"math"
)

// This file has the bytes that each method needs, beyond its data.

const (
	word = 8 // a float64

	// systemElement is the bytes for each element of a symmetric system, in its float64 sums, their
	// copy and their factor. Double-double takes twice as many.
	systemElement = 20
	// outputElement is the bytes for each of ridge's weights: in the sums, the right-hand side, the
	// solution and the model, each with low words.
	outputElement = 12 * word
)

func square(n int) float64 { return float64(n) * float64(n) }

// LDA returns the cost of the total and pooled scatters of so many features, with their sums and a factor.
func LDA(features int, precise bool) float64 {
	if precise {
		return 10 * word * square(features)
	}
	return 6 * word * square(features)
}

// QDA returns the cost of a covariance for each class, and of two more to work in. In double-double,
// a model holds float64 factors, their low words, and a copy to score with.
func QDA(features, classes int, precise bool) float64 {
	each := word * square(features)
	if precise {
		each *= 5
	}
	return each * float64(classes+2)
}

// System returns the cost of a symmetric system of order n, in float64.
func System(n int) float64 { return systemElement * square(n) }

// PreciseSystem is [System] in double-double.
func PreciseSystem(n int) float64 { return 2 * System(n) }

// Primal returns the cost of ridge's primal form, with its weights for so many outputs.
func Primal(features, outputs int) float64 {
	return System(features) + outputElement*float64(features)*float64(outputs)
}

// Dual returns the cost of ridge's dual form, if it keeps so many features of each row in double-double.
func Dual(rows, keptFeatures int) float64 {
	return System(rows) + 2*Dense(rows, keptFeatures)
}

// DualFolds returns the cost of cross-validating the dual form, which solves for the system's inverse too.
func DualFolds(rows int) float64 { return 4 * System(rows) }

// Dense returns the cost of one float64 matrix.
func Dense(rows, cols int) float64 { return word * float64(rows) * float64(cols) }

// HeldConvolution returns the cost of keeping so many images' convolution features, which are bytes, with an
// allowance of four bytes a pixel for the images themselves.
func HeldConvolution(images, features, inputs int) float64 {
	return float64(images) * float64(features+4*inputs)
}

// maxCount keeps a count within an int on any platform.
const maxCount = 1 << 30

// MaxOrder returns the largest n for which a float64 [System] is within the limit.
func (l Limit) MaxOrder() int { return int(min(math.Sqrt(l.Bytes()/systemElement), maxCount)) }

// MaxRows returns the most rows for which a [Dense] of so many columns is within the limit.
func (l Limit) MaxRows(columns int) int { return int(min(l.Bytes()/word/float64(columns), maxCount)) }

// FoldSums returns the cost of cross-validating ridge from sums. Each fold may come to hold its
// sums and a merge of the others', in both precisions.
func FoldSums(features, folds int) float64 { return 6 * word * square(features) * float64(folds+2) }

// Margins returns the bytes that AUC takes for so many rows and models: a number for each, and two copies of
// one model's while they are sorted.
func Margins(rows, models int) float64 { return Dense(rows, models+2) }

// CheckScores is [Limit.Check] for the confusion matrices of so many scores.
func (l Limit) CheckScores(scores, classes int) error {
	work := fmt.Sprintf("comparing %d settings on %d classes", scores, classes)
	return l.Check(Confusion(scores, classes), work)
}
