package budget

import "fmt"

// This file has the bytes that each method needs, beyond its data.

const (
	word = 8 // a float64

	// SystemElement is the bytes for each element of a symmetric system, in its float64 sums, their
	// copy and their factor. Double-double takes twice as many.
	SystemElement = 20
	// OutputElement is the bytes for each of ridge's weights: in the sums, the right-hand side, the
	// solution and the model, each with low words.
	OutputElement = 12 * word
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

// FoldSums returns the cost of cross-validating ridge from sums. Each fold may come to hold its
// sums and a merge of the others', in both precisions.
func FoldSums(features, folds int) float64 { return 6 * word * square(features) * float64(folds+2) }

// CheckScores is [Limit.Check] for the confusion matrices of so many scores.
func (l Limit) CheckScores(scores, classes int) error {
	work := fmt.Sprintf("comparing %d settings on %d classes", scores, classes)
	return l.Check(word*float64(scores)*square(classes), work)
}
