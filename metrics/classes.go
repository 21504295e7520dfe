package metrics

import "math"

// Outcomes that are not a class's number.
const (
	// Indeterminate is the prediction for a row that the rule gives to no class.
	Indeterminate = -1
	// Unknown is the truth for a row whose class the model has never seen.
	Unknown = -1
)

// A Score is the result on one set of rows.
// It has Counts for a classifier, and Errors for a regression.
type Score struct {
	Total int
	*Counts
	*Errors
}

// Counts tallies a classifier's predictions. A row that is indeterminate, or
// whose class is unknown, is wrong and in no cell of the confusion matrix.
type Counts struct {
	Correct       int
	Indeterminate int
	Unknown       int
	// Confusion has a row for each true class and a column for each predicted one.
	// If it is nil, only the totals are kept.
	Confusion [][]int
}

// Empty returns the score on no rows, for so many classes or else so many targets.
func Empty(classes, targets int) Score {
	if classes == 0 {
		return Score{Errors: &Errors{Targets: make([]TargetErrors, targets)}}
	}
	const spare = 16 // keeps scores that are filled side by side off each other's cache lines
	cells := make([]int, classes*classes+spare)
	confusion := make([][]int, classes)
	for i := range confusion {
		confusion[i] = cells[i*classes:][:classes:classes]
	}
	return Score{Counts: &Counts{Confusion: confusion}}
}

// AddClass records one row's true and predicted class.
func (s *Score) AddClass(truth, predicted int) {
	s.Total++
	switch {
	case truth == Unknown:
		s.Unknown++
	case predicted == Indeterminate:
		s.Indeterminate++
	default:
		if s.Confusion != nil {
			s.Confusion[truth][predicted]++
		}
		if truth == predicted {
			s.Correct++
		}
	}
}

// AddClasses records many rows. Row i is truly in class truths[labels[i]], and was
// given to class predictions[predicted[i]], unless that is [Indeterminate].
func (s *Score) AddClasses(labels []int32, truths, predicted, predictions []int) {
	counts := *s.Counts // a copy, since scores that are filled side by side share cache lines
	own := Score{Total: s.Total, Counts: &counts}
	for i, label := range labels {
		class := predicted[i]
		if class != Indeterminate {
			class = predictions[class]
		}
		own.AddClass(truths[label], class)
	}
	s.Total, *s.Counts = own.Total, counts
}

// Accuracy returns the share of rows that a classifier got right. It is NaN for a regression.
func (s Score) Accuracy() float64 {
	if s.Counts == nil {
		return math.NaN()
	}
	return float64(s.Correct) / float64(s.Total)
}

// Beats reports whether s has more rows right than other, or a lower RMSE.
// A NaN beats nothing, and anything else beats it.
func (s Score) Beats(other Score) bool {
	if s.Counts != nil {
		return other.Counts == nil || s.Correct > other.Correct
	}
	own, rival := s.RMSE(), other.RMSE()
	if math.IsNaN(own) {
		return false
	}
	return math.IsNaN(rival) || own < rival
}

// MostConfused returns the two classes that are most often taken for each
// other, and how often. The count is zero if no two ever are.
func (c *Counts) MostConfused() (first, second, count int) {
	if c == nil {
		return 0, 0, 0
	}
	for i, row := range c.Confusion {
		for j := i + 1; j < len(row); j++ {
			if both := row[j] + c.Confusion[j][i]; both > count {
				first, second, count = i, j, both
			}
		}
	}
	return first, second, count
}
