package metrics

import (
	"math"
	"strconv"
)

// A Score is the result on one set of rows.
// It has Counts for a classifier, and Errors for a regression.
type Score struct {
	Total int
	*Counts
	*Errors
}

// Keep is a set of the details that cost a classifier's [Score] time or memory.
type Keep uint8

// The details. Those that do not apply to so many classes are ignored.
const (
	// KeepConfusion keeps the confusion matrix, which for K classes takes 8K² bytes.
	KeepConfusion Keep = 1 << iota
	// KeepAUC keeps a number for each row, if there are two classes.
	KeepAUC
	// KeepTop5 ranks each row's class, if there are more than ten.
	KeepTop5
	// KeepScores keeps each row's score for every class; see [Counts.Rows].
	KeepScores

	// KeepUsual is all that a full report shows.
	KeepUsual = KeepConfusion | KeepAUC | KeepTop5
)

// New returns the score on no rows, for the named classes or else for so many targets.
func New(classes []string, targets int, keep Keep) Score {
	if len(classes) == 0 {
		return Score{Errors: &Errors{Targets: make([]TargetErrors, targets)}}
	}
	return Score{Counts: newCounts(classes, keep)}
}

// Empty is [New] for classes that are named by their numbers, with a confusion matrix.
func Empty(classes, targets int) Score {
	names := make([]string, classes)
	for k := range names {
		names[k] = strconv.Itoa(k)
	}
	return New(names, targets, KeepConfusion)
}

// Part returns an empty score like s, for one part of the rows, such as a fold. To save memory, it adds straight to
// the confusion matrix of s. [Score.Merge] adds the rest.
func (s Score) Part() Score {
	if s.Counts == nil {
		return New(nil, len(s.Targets), 0)
	}
	part := Score{Counts: newCounts(s.Names(), s.keep&^KeepConfusion)}
	part.pooled = s.pooled
	return part
}

// Merge adds a finished [Score.Part] to s, or another score with the same classes or targets and the same details.
func (s *Score) Merge(part Score) {
	if part.Total == 0 {
		return
	}
	s.Total += part.Total
	if s.Counts != nil {
		s.merge(part.Counts)
		return
	}
	for j, target := range part.Targets {
		s.Targets[j].merge(target)
	}
}

// Beats reports whether s has more rows right than other, or a lower RMSE.
// A NaN beats nothing, and anything else beats it.
func (s Score) Beats(other Score) bool {
	if s.Counts != nil {
		return other.Counts == nil || s.Correct > other.Correct
	}
	return RMSE.Beats(s.RMSE(), other.RMSE())
}

// Accuracy returns the share of rows that a classifier got right. It is NaN for a regression.
func (s Score) Accuracy() float64 {
	if s.Counts == nil {
		return math.NaN()
	}
	return float64(s.Correct) / float64(s.Total)
}
