package metrics

import (
	"math"
	"slices"
)

// Outcomes that are not a class's number.
const (
	// Indeterminate is the prediction for a row that the rule gives to no class.
	Indeterminate = -1
	// Unknown is the truth for a row whose class the model has never seen. See also [Counts.Unseen].
	Unknown = -1
)

// Counts tallies a classifier's predictions. A row that is indeterminate, or
// whose class is unknown, is wrong and in no cell of the confusion matrix.
type Counts struct {
	Correct       int
	Indeterminate int
	Unknown       int
	// Confusion has a row for each true class and a column for each predicted one. It is nil if it is not kept.
	Confusion [][]int
	// PerClass has the model's classes, and then any that only the rows have.
	PerClass []Class

	known  int            // the model's classes
	unseen map[string]int // the places of the others
	pooled [][]int        // where rows are counted: Confusion, or that of the score which this is a part of
	ranks
}

// A Class tallies the rows that are in one class, or were taken for it.
type Class struct {
	Name      string
	Support   int // rows that are truly in it
	Predicted int // rows that were given to it
	Found     int // rows that are both
}

// Precision returns the share of the rows given to the class that are truly in it, or 0 if there are none.
func (c Class) Precision() float64 { return share(c.Found, c.Predicted) }

// Recall returns the share of the class's rows that were found, or 0 if there are none.
func (c Class) Recall() float64 { return share(c.Found, c.Support) }

// F1 returns the harmonic mean of precision and recall.
func (c Class) F1() float64 { return share(2*c.Found, c.Support+c.Predicted) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// spare elements keep scores that are filled side by side off each other's cache lines.
const spare = 16

func newCounts(names []string, keep Keep) *Counts {
	count := len(names)
	c := &Counts{PerClass: make([]Class, count, count+spare/4), known: count, ranks: newRanks(count, keep)}
	for k, name := range names {
		c.PerClass[k].Name = name
	}
	if keep&KeepConfusion != 0 {
		cells := make([]int, count*count+spare)
		c.Confusion = slices.Collect(slices.Chunk(cells[:count*count], count))
		c.pooled = c.Confusion
	}
	return c
}

// Names returns the model's classes, as the score numbers them.
func (c *Counts) Names() []string {
	if c == nil {
		return nil
	}
	names := make([]string, c.known)
	for k := range names {
		names[k] = c.PerClass[k].Name
	}
	return names
}

// Unseen returns a number for a class that the model lacks. Its rows are [Unknown], but it has its own recall, of 0.
func (c *Counts) Unseen(name string) int {
	if c.unseen == nil {
		c.unseen = map[string]int{}
	}
	if _, found := c.unseen[name]; !found {
		c.unseen[name] = len(c.PerClass)
		c.PerClass = append(c.PerClass, Class{Name: name})
	}
	return c.unseen[name]
}

// AddClass records one row's true and predicted class.
func (s *Score) AddClass(truth, predicted int) {
	s.Total++
	s.add(truth, predicted)
}

// AddClasses records many rows. Row i is truly in class truths[labels[i]], and was
// given to class predictions[predicted[i]], unless that is [Indeterminate].
func (s *Score) AddClasses(labels []int32, truths, predicted, predictions []int) {
	counts := *s.Counts // a copy, since scores that are filled side by side share cache lines
	for i, label := range labels {
		class := predicted[i]
		if class != Indeterminate {
			class = predictions[class]
		}
		counts.add(truths[label], class)
	}
	s.Total += len(labels)
	*s.Counts = counts
}

func (c *Counts) add(truth, predicted int) {
	if truth != Unknown {
		c.PerClass[truth].Support++
	}
	if predicted != Indeterminate {
		c.PerClass[predicted].Predicted++
	}
	switch {
	case !c.knows(truth):
		c.Unknown++
	case predicted == Indeterminate:
		c.Indeterminate++
	default:
		if c.pooled != nil {
			c.pooled[truth][predicted]++
		}
		if truth == predicted {
			c.Correct++
			c.PerClass[truth].Found++
		}
	}
}

func (c *Counts) knows(class int) bool { return class >= 0 && class < c.known }

func (c *Counts) merge(part *Counts) {
	c.Correct += part.Correct
	c.Indeterminate += part.Indeterminate
	c.Unknown += part.Unknown
	for k, class := range part.PerClass {
		if !c.knows(k) {
			k = c.Unseen(class.Name)
		}
		c.PerClass[k].Support += class.Support
		c.PerClass[k].Predicted += class.Predicted
		c.PerClass[k].Found += class.Found
	}
	for truth, row := range part.Confusion[:min(len(part.Confusion), len(c.pooled))] {
		for predicted, count := range row {
			c.pooled[truth][predicted] += count
		}
	}
	c.ranks.merge(part.ranks)
}

// Majority returns the class with the most rows, or the first of several. Its Support is how many rows a constant
// guess gets right.
func (c *Counts) Majority() (commonest Class) {
	if c == nil {
		return Class{}
	}
	for _, class := range c.PerClass {
		if class.Support > commonest.Support {
			commonest = class
		}
	}
	return commonest
}

// BalancedAccuracy returns the mean recall of the classes that have rows.
func (c *Counts) BalancedAccuracy() float64 {
	return c.mean(Class.Recall, func(class Class) bool { return class.Support > 0 })
}

// MacroF1 returns the mean F1 of the classes that have rows, or were predicted.
func (c *Counts) MacroF1() float64 {
	return c.mean(Class.F1, func(class Class) bool { return class.Support+class.Predicted > 0 })
}

func (c *Counts) mean(of func(Class) float64, counts func(Class) bool) float64 {
	if c == nil {
		return math.NaN()
	}
	var sum, count float64
	for _, class := range c.PerClass {
		if counts(class) {
			sum += of(class)
			count++
		}
	}
	return sum / count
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
