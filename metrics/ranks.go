package metrics

import (
	"iter"
	"math"
)

// This file has what needs a classifier's scores, and not only its decisions.

const (
	// topRanks is how many of a row's best scores count for [Counts.Top5].
	topRanks = 5
	// fewClasses is the most classes for which that says too little to be worth finding.
	fewClasses = 10
)

type ranks struct {
	keep    Keep
	top5    int
	margins [2]series // for each class's rows, the second class's score less the first's
	// leastSize is the least size of any row's larger score, or 1 if that is less.
	leastSize float64
	rows      series // for each row, its class, its weight and its scores
}

func newRanks(classes int, keep Keep) ranks {
	if classes != 2 {
		keep &^= KeepAUC
	}
	if classes <= fewClasses {
		keep &^= KeepTop5
	}
	return ranks{keep: keep, leastSize: 1}
}

func (r *ranks) merge(part ranks) {
	r.top5 += part.top5
	r.leastSize = min(r.leastSize, part.leastSize)
	r.rows = append(r.rows, part.rows...)
	for class := range r.margins {
		r.margins[class] = append(r.margins[class], part.margins[class]...)
	}
}

// WantsScores reports whether [Counts.AddScores] has any effect.
func (c *Counts) WantsScores() bool { return c != nil && c.keep&^KeepConfusion != 0 }

// AddScores records one row's score for each class, beside its [Score.AddClass]. A class that could not have been
// predicted scores −Inf. The weight matters only to [Counts.Rows]. A row of an unknown class is left out.
func (c *Counts) AddScores(truth int, scores []float64, weight float64) {
	if !c.knows(truth) {
		return
	}
	if c.keep&KeepAUC != 0 {
		c.margins[truth].extend(1)[0] = scores[1] - scores[0]
		if size := c.leastSize; math.Abs(scores[0]) < size && math.Abs(scores[1]) < size {
			c.leastSize = max(math.Abs(scores[0]), math.Abs(scores[1]))
		}
	}
	if c.keep&KeepTop5 != 0 && isInTop(truth, scores) {
		c.top5++
	}
	if c.keep&KeepScores != 0 {
		row := c.rows.extend(2 + c.known)
		row[0], row[1] = float64(truth), weight
		copy(row[2:], scores)
	}
}

// isInTop reports whether a class has one of the best scores. As in scikit-learn, a tie goes to the later class.
func isInTop(class int, scores []float64) bool {
	own, ahead := scores[class], 0
	for _, score := range scores[:class] {
		if score > own {
			ahead++
		}
	}
	for _, score := range scores[class+1:] {
		if score >= own {
			ahead++
		}
	}
	return ahead < topRanks
}

// Top5 returns how many rows have their class among the five best scores, if that was kept.
func (c *Counts) Top5() (rows int, ok bool) {
	if c == nil {
		return 0, false
	}
	return c.top5, c.keep&KeepTop5 != 0
}

// A Row is what [KeepScores] keeps of one row.
type Row struct {
	Truth  int
	Weight float64
	Scores []float64
}

// Rows returns the rows that were kept, in no set order. Their scores must not be changed.
func (c *Counts) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if c == nil {
			return
		}
		width := 2 + c.known
		for _, chunk := range c.rows {
			for ; len(chunk) > 0; chunk = chunk[width:] {
				if !yield(Row{Truth: int(chunk[0]), Weight: chunk[1], Scores: chunk[2:width]}) {
					return
				}
			}
		}
	}
}

// A series is a list of numbers in chunks, so that it grows, and joins another, with no copying.
type series [][]float64

// extend adds room for so many numbers, side by side, and returns it.
func (s *series) extend(count int) []float64 {
	last := len(*s) - 1
	if last < 0 || len((*s)[last])+count > cap((*s)[last]) {
		s.grow(count)
		last++
	}
	used := len((*s)[last])
	(*s)[last] = (*s)[last][:used+count]
	return (*s)[last][used:]
}

// grow adds an empty chunk, with room for at least so many numbers.
func (s *series) grow(count int) {
	const mostInChunk = 1 << 14
	size := spare
	if len(*s) > 0 {
		size = min(2*cap((*s)[len(*s)-1]), mostInChunk)
	}
	*s = append(*s, make([]float64, 0, max(size, count)))
}

func (s series) len() (count int) {
	for _, chunk := range s {
		count += len(chunk)
	}
	return count
}
