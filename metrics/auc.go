package metrics

import (
	"iter"
	"math"
	"sync"
)

// A Cut is what a threshold on the margin takes for the second of two classes.
type Cut struct {
	TruePositives  int // rows of the second class
	FalsePositives int // rows of the first
}

// Cuts returns the cut at each distinct margin, from the highest to the lowest, which takes every row. The margin is
// the second class's score less the first's. These are the points of the ROC and precision-recall curves.
// There are none without [KeepAUC]. Each use sorts the rows.
func (c *Counts) Cuts() iter.Seq[Cut] {
	return func(yield func(Cut) bool) {
		if c == nil {
			return
		}
		var negatives, positives []float64
		var sorting sync.WaitGroup
		sorting.Go(func() { negatives = descending(c.margins[0]) })
		positives = descending(c.margins[1])
		sorting.Wait()

		var cut Cut
		for cut.FalsePositives < len(negatives) || cut.TruePositives < len(positives) {
			highest := max(at(negatives, cut.FalsePositives), at(positives, cut.TruePositives))
			least := leastEqual(highest, c.leastSize)
			for cut.FalsePositives < len(negatives) && !(negatives[cut.FalsePositives] < least) {
				cut.FalsePositives++
			}
			for cut.TruePositives < len(positives) && !(positives[cut.TruePositives] < least) {
				cut.TruePositives++
			}
			if !yield(cut) {
				return
			}
		}
	}
}

func at(margins []float64, i int) float64 {
	if i < len(margins) {
		return margins[i]
	}
	return math.Inf(-1)
}

// leastEqual returns the least margin that ties with a given one. Equal rows are summed in different orders at
// different places in a product's tiles, and so their margins may differ in the last few bits: their own, or
// their scores' if those cancel.
func leastEqual(margin, leastSize float64) float64 {
	const rounding = 0x1p-46
	if math.IsInf(margin, 0) {
		return margin
	}
	return margin - rounding*max(math.Abs(margin), leastSize)
}

// AUC returns the area under the ROC curve: the chance that a row of the second class has a higher margin than
// a row of the first, with a tie counting half. It is NaN without [KeepAUC], or unless both classes have rows.
// Each call sorts the rows.
func (c *Counts) AUC() float64 {
	var last Cut
	var twiceArea int // by trapezoids, in pairs of rows
	for cut := range c.Cuts() {
		twiceArea += (cut.FalsePositives - last.FalsePositives) * (cut.TruePositives + last.TruePositives)
		last = cut
	}
	return float64(twiceArea) / (2 * float64(last.TruePositives) * float64(last.FalsePositives))
}
