package sums

import (
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// This file sums a table without forming its one-hot columns. The product of a level's column with another
// column is that one's total over the level's rows, and its product with another level's is a count.
// Only the dense features need a matrix product.

// levelSums sums the rows of a [stage.OneHot].
type levelSums struct {
	encoder stage.OneHot
	groups  []int
	width   int      // dense features
	dense   *builder // their sums, with those of the outputs
	classes classname.Index

	// Each matrix below has a row for each level, and one more for the rows that have none.
	// totals has Σ w·z for each category, where z is the dense features, a one and the targets.
	totals []ddmat.Matrix
	// byClass has Σ w for each category, with a column for each class.
	byClass []ddmat.Matrix
	pairs   []levelPair

	split     stage.Split // z and the levels, for the current rows
	high, low stage.Split // w·z in double-double, if the rows have weights
	labels    []int32     // as classes numbers them
}

// A levelPair has Σ w for each level of one category, and each level of a later one.
type levelPair struct {
	first, second int
	weights       ddmat.Matrix
}

func newLevelSums(b *builder) *levelSums {
	encoder := b.stages.OneHot()
	l := &levelSums{encoder: encoder, groups: encoder.Groups()}
	l.width = l.groups[0]

	// With no dense features, the column of ones stands in for them.
	schema := b.schema
	schema.Features = max(l.width, 1)
	schema.Columns = b.features.Names(b.schema.Columns)[:schema.Features]
	schema.Kinds = nil
	l.dense = newBuilder(schema, Options{Engine: b.e, Precision: b.options.Precision, NoGram: b.options.NoGram})

	for first := range len(l.groups) - 1 {
		l.totals = append(l.totals, ddmat.New(l.levels(first)+1, l.width+1+len(schema.Targets), true))
		l.byClass = append(l.byClass, ddmat.New(l.levels(first)+1, 0, true))
		for second := first + 1; second < len(l.groups)-1 && !b.options.NoGram; second++ {
			l.pairs = append(l.pairs, levelPair{first, second, ddmat.New(l.levels(first)+1, l.levels(second)+1, true)})
		}
	}
	return l
}

// levels returns how many a category has.
func (l *levelSums) levels(category int) int { return l.groups[category+1] - l.groups[category] }

func (l *levelSums) add(e linalg.Engine, block datasets.Block, firstRow int) error {
	const partCells, leastRows, mostRows = 1 << 19, 4096, 1 << 16
	l.dense.e = e
	for part := range block.Parts(min(max(partCells/(l.width+1), leastRows), mostRows)) {
		if err := l.numberLabels(part); err != nil {
			return err
		}
		l.encode(e, part)
		if err := l.addPart(e, part, firstRow); err != nil {
			return err
		}
		firstRow += part.Len()
	}
	return nil
}

// numberLabels sets the labels, and makes room for any new classes.
func (l *levelSums) numberLabels(part datasets.Block) (err error) {
	l.labels = l.labels[:0]
	numbers := make([]int32, len(part.Classes))
	for k, name := range part.Classes {
		if numbers[k], err = l.classes.Add(name); err != nil {
			return err
		}
	}
	for _, label := range part.Labels {
		l.labels = append(l.labels, numbers[label])
	}
	for n, old := range l.byClass {
		if classes := len(l.classes.Names()); classes > old.Hi.Cols {
			l.byClass[n] = ddmat.New(old.Hi.Rows, classes, true)
			l.byClass[n].Slice(0, old.Hi.Rows, 0, old.Hi.Cols).CopyFrom(old, false)
		}
	}
	return nil
}

// encode fills in the split for some rows, and its weighted copy.
func (l *levelSums) encode(e linalg.Engine, part datasets.Block) {
	rows, inputs := part.X.Dims()
	cols := l.width + 1 + part.Targets.Cols
	l.split.Resize(rows, cols, len(l.totals))
	if part.Weights != nil {
		l.high.Resize(rows, cols, 0)
		l.low.Resize(rows, cols, 0)
	}
	const batchCells = 16 << 10
	team := workers.Of(e).Worth(64 * float64(rows) * float64(inputs))
	team.Batches(rows, max(batchCells/inputs, 16), func(from, to int) {
		l.encoder.Split(l.split.Slice(from, to, nil), part.X.Slice(from, to, 0, inputs))
		for i := from; i < to; i++ {
			z := l.split.Dense.Data[i*cols:][:cols]
			z[l.width] = 1
			if part.Targets.Cols > 0 {
				copy(z[l.width+1:], part.Targets.Row(i))
			}
			if part.Weights == nil {
				continue
			}
			for j, cell := range z {
				product := dd.Product(part.Weights[i], cell)
				l.high.Dense.Data[i*cols+j], l.low.Dense.Data[i*cols+j] = product.Hi, product.Lo
			}
		}
	})
}

// addPart adds the rows that have been encoded. Each task has sums of its own, so threads change no bits.
func (l *levelSums) addPart(e linalg.Engine, part datasets.Block, firstRow int) (err error) {
	dense := part
	dense.X = l.split.Dense.Slice(0, part.Len(), 0, max(l.width, 1)).View()
	var tasks []func()
	const narrow = 32 // dense features, whose product is no more work than a category's totals
	if l.width > narrow {
		err = l.dense.add(dense, firstRow)
	} else {
		l.dense.e = workers.Alone(e)
		tasks = append(tasks, func() { err = l.dense.add(dense, firstRow) })
	}
	for n, levels := range l.split.Levels {
		tasks = append(tasks, func() { l.addTotals(workers.Alone(e), l.totals[n], levels, part.Weights != nil) })
		if part.Labels != nil {
			tasks = append(tasks, func() { addPairs(l.byClass[n], levels, l.labels, part.Weights) })
		}
	}
	for _, pair := range l.pairs {
		tasks = append(tasks, func() {
			addPairs(pair.weights, l.split.Levels[pair.first], l.split.Levels[pair.second], part.Weights)
		})
	}
	workers.Of(e).Worth(64*float64(part.Len()*len(tasks))).For(len(tasks), func(task int) { tasks[task]() })
	return err
}

func (l *levelSums) addTotals(e linalg.Engine, totals ddmat.Matrix, levels []int32, weighted bool) {
	if !weighted {
		e.AddRowsDD(totals.Hi, totals.Lo, l.split.Dense.View(), levels)
		return
	}
	e.AddRowsDD(totals.Hi, totals.Lo, l.high.Dense.View(), levels)
	e.AddRowsDD(totals.Hi, totals.Lo, l.low.Dense.View(), levels)
}

// addPairs adds each row's weight to the element of dst that its two numbers pick.
func addPairs(dst ddmat.Matrix, rows, cols []int32, weights []float64) {
	high, low, stride := dst.Hi.Data, dst.Lo.Data, dst.Hi.Stride
	cols = cols[:len(rows)]
	if weights == nil {
		for i, row := range rows {
			high[int(row)*stride+int(cols[i])]++
		}
		return
	}
	for i, row := range rows {
		at := int(row)*stride + int(cols[i])
		sum := dd.Sum(high[at], weights[i])
		high[at] = sum.Hi
		low[at] += sum.Lo
	}
}

// pairAt returns an element of what [addPairs] has summed, whose low word may have grown.
func pairAt(m ddmat.Matrix, i, j int) dd.Float {
	x := m.At(i, j)
	return dd.Sum(x.Hi, x.Lo)
}

// finish returns the sums of all the features. Those that are zeros and ones have no shift.
func (l *levelSums) finish(b *builder) (*Sums, error) {
	l.dense.e = b.e
	dense, err := l.dense.finish()
	if err != nil {
		return nil, err
	}
	s := b.start(&b.rounded, min(dense.Precision, DoubleDouble))
	s.Schema.Rows = dense.Schema.Rows
	s.Classes = dense.Classes
	s.TargetShift = dense.TargetShift
	s.resetOutputs(dense.Outputs.Hi.Rows)
	s.Outputs = dense.Outputs
	numbers := b.features.Encoding.Numbers(b.features.Inputs)
	copy(s.Shift, dense.Shift[:numbers])
	if l.width > 0 {
		origin := Origin{ddvec.Floats(s.Shift[:l.width]), ddvec.Floats(s.TargetShift)}
		cross, _ := dense.CrossAbout(b.e, origin)
		s.Cross.Slice(0, cross.Hi.Rows, 0, l.width).CopyFrom(cross, false)
		if s.hasGram() {
			dense.GramAbout(b.e, s.Gram.Slice(0, l.width, 0, l.width), origin.Features, false)
		}
	}
	for category := range l.totals {
		l.writeLevels(s, category)
	}
	for _, pair := range l.pairs {
		for i := range l.levels(pair.first) {
			row := s.Gram.Row(l.groups[pair.first] + i)
			for j := range l.levels(pair.second) {
				row.Set(l.groups[pair.second]+j, pairAt(pair.weights, i, j))
			}
		}
	}
	return s, nil
}

// writeLevels writes a category's products with the outputs, with the dense features and with itself.
// About a shift c, a level's Σ w·z becomes Σ w·z − c·Σ w.
func (l *levelSums) writeLevels(s *Sums, category int) {
	totals := l.totals[category]
	numbers := indices.Of(s.Classes, l.classes.Names())
	for level := range l.levels(category) {
		j := l.groups[category] + level
		weight := totals.At(level, l.width)
		shifted := func(column int, shift float64) dd.Float {
			return totals.At(level, column).Sub(weight.Mul(dd.Of(shift)))
		}
		s.Cross.Set(0, j, weight)
		for k, shift := range s.TargetShift {
			s.Cross.Set(1+k, j, shifted(l.width+1+k, shift))
		}
		for k, number := range numbers {
			s.Cross.Set(1+k, j, pairAt(l.byClass[category], level, number))
		}
		if !s.hasGram() {
			continue
		}
		s.Gram.Set(j, j, weight)
		for i := range l.width {
			s.Gram.Set(i, j, shifted(i, s.Shift[i]))
		}
	}
}
