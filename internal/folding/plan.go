// Package folding says which rows each fold of a cross-validation is fitted to, and gathers the folds' scores.
package folding

import (
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/metrics"
)

// A Plan is a solvers.Folds, which describes the fields.
type Plan struct {
	Of      []int32
	Ordered bool
	Classes []string
	Keep    metrics.Keep
}

// Count returns the number of folds, with any that is never scored.
func (p Plan) Count() int { return 1 + int(slices.Max(p.Of)) }

// First returns the first fold that is scored.
func (p Plan) First() int {
	if p.Ordered {
		return 1
	}
	return 0
}

// Trains reports whether the model that scores a fold is fitted to another fold's rows.
func (p Plan) Trains(fold, other int) bool { return other < fold || other > fold && !p.Ordered }

// Sizes returns the fewest rows that a fold's model is fitted to, and how many rows are scored in all.
func (p Plan) Sizes() (leastFitted, scored int) {
	sizes := make([]int, p.Count())
	for _, fold := range p.Of {
		sizes[fold]++
	}
	if p.Ordered {
		return sizes[0], len(p.Of) - sizes[0]
	}
	return len(p.Of) - slices.Max(sizes), len(p.Of)
}

// CheckMemory refuses the scores of so many settings on so many rows, if they do not fit.
func (p Plan) CheckMemory(limit budget.Limit, settings, rows int) error {
	classes := len(p.Classes)
	var need float64
	if p.Keep&metrics.KeepConfusion != 0 {
		need = budget.Confusion(settings, classes)
	}
	if p.Keep&metrics.KeepAUC != 0 && classes == 2 {
		need += budget.Margins(rows, settings)
	}
	if p.Keep&metrics.KeepScores != 0 {
		const copies = 2 // as they are kept, and as the log loss needs them
		need += copies * budget.Dense(rows, settings*(classes+2))
		return limit.Check(need, fmt.Sprintf("keeping the held-out scores of %d rows for %d classes", rows, classes))
	}
	return limit.Check(need, fmt.Sprintf("comparing %d settings on %d classes", settings, classes))
}

// Scores are those of one setting.
type Scores struct {
	pooled metrics.Score
	folds  []metrics.Score // nil if they are not kept apart
	first  int
}

// mostApart is the most folds that have scores of their own.
const mostApart = 100

// NewScores returns empty scores for each of some settings. Folds of one row each are not kept apart.
func (p Plan) NewScores(settings, targets int) []Scores {
	var apart int
	if p.Of != nil && p.Count() <= mostApart && p.Count() < len(p.Of) {
		apart = p.Count() - p.First()
	}
	all := make([]Scores, settings)
	for i := range all {
		s := &all[i]
		s.pooled, s.first = metrics.New(p.Classes, targets, p.Keep), p.First()
		for range apart {
			s.folds = append(s.folds, s.pooled.Part())
		}
	}
	return all
}

// Of returns the score that a fold's rows add to. All of them may share memory.
func (s *Scores) Of(fold int) *metrics.Score {
	if s.folds == nil {
		return &s.pooled
	}
	return &s.folds[fold-s.first]
}

// Finish returns the score on all the folds, and on each. It must be called only once.
func (s *Scores) Finish() (pooled metrics.Score, folds []metrics.Score) {
	for _, fold := range s.folds {
		s.pooled.Merge(fold)
	}
	return s.pooled, s.folds
}
