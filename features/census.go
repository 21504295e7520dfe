package features

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/renumber"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// LearnEncoding returns the encoding of a table, from one pass. Only rows with some weight count. A column
// whose numbers are all missing becomes a category with that one level. Rows that are no table need no pass.
func LearnEncoding(ctx context.Context, e linalg.Engine, data datasets.Source) (Encoding, error) {
	if data == nil {
		return Encoding{}, datasets.ErrNoData
	}
	schema := data.Schema()
	if schema.Kinds == nil {
		return Encoding{}, nil
	}
	e.Cancel = ctx.Done()
	total := newCensus(schema.Kinds)
	err := datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		total.addBlock(e, block)
		if j := slices.IndexFunc(total.sums.Hi.Row(0), finite.Not); j >= 0 {
			return stream.Overflow(block, schema, firstRow, j)
		}
		return nil
	})
	if err != nil {
		return Encoding{}, err
	}
	return total.encoding(), nil
}

// A census is what some rows show of a table's inputs.
type census struct {
	kinds     []datasets.Kind
	irregular []int // the inputs that are categories, or may have gaps

	weight  dd.Float
	sums    ddmat.Matrix // Σ w·x over the cells that are numbers, in one row
	present []dd.Float   // Σ w over those cells, for an input that may have gaps
	// met says for each irregular input whether a row had each level, or else whether one had a gap.
	met [][]bool

	oneGroup []int32 // zeros
}

func newCensus(kinds []datasets.Kind) *census {
	c := &census{kinds: kinds, sums: ddmat.New(1, len(kinds), true)}
	for j, kind := range kinds {
		if kind.Category || kind.Gaps {
			c.irregular = append(c.irregular, j)
			c.met = append(c.met, make([]bool, len(kind.Levels)+1))
		}
	}
	c.present = make([]dd.Float, len(c.irregular))
	return c
}

// addBlock shares out a block's rows. The tasks and the order of their sums do not depend on the threads.
func (c *census) addBlock(e linalg.Engine, block datasets.Block) {
	const taskCells = 128 << 10
	taskRows := max(taskCells/len(c.kinds), 256)
	var turns parallel.Turns
	var merging parallel.Mutex
	team := workers.Of(e).Worth(16 * float64(block.Len()) * float64(len(c.kinds)))
	team.Run(tiling.CeilDiv(block.Len(), taskRows), func(tasks iter.Seq[int]) {
		own := newCensus(c.kinds)
		for task := range tasks {
			own.addRows(workers.Alone(e), block.Slice(task*taskRows, min((task+1)*taskRows, block.Len())))
			turns.Take(task, func() { own.drain(e, c) })
		}
		merging.Lock()
		defer merging.Unlock()
		for n, met := range own.met {
			for level, isMet := range met {
				c.met[n][level] = c.met[n][level] || isMet
			}
		}
	})
}

func (c *census) addRows(e linalg.Engine, rows datasets.Block) {
	c.weight = c.weight.Add(weightOf(rows))
	if len(c.irregular) == 0 {
		c.addNumbers(e, rows.X, rows.Weights)
		return
	}
	stream.EachBatch(rows.X, func(batch linalg.Dense, first int) {
		part := rows.Slice(first, first+batch.Rows)
		for n, j := range c.irregular {
			if c.kinds[j].Category {
				c.meetLevels(n, batch, &part)
			} else {
				c.clearGaps(n, batch, &part)
			}
		}
		c.addNumbers(e, batch.View(), part.Weights)
	})
}

func weightOf(rows datasets.Block) (total dd.Float) {
	if rows.Weights == nil {
		return dd.Of(float64(rows.Len()))
	}
	for _, weight := range rows.Weights {
		total = total.Add(dd.Of(weight))
	}
	return total
}

func (c *census) addNumbers(e linalg.Engine, x linalg.View, weights []float64) {
	rows, _ := x.Dims()
	if weights != nil {
		x = x.Scaled(weights)
	}
	if x.IsBytes() {
		e.AddRows(c.sums.Hi, x, nil) // which is exact
		return
	}
	if len(c.oneGroup) < rows {
		c.oneGroup = make([]int32, rows)
	}
	e.AddRowsDD(c.sums.Hi, c.sums.Lo, x, c.oneGroup[:rows])
}

// meetLevels records the levels of irregular input n, and clears its cells so that they add nothing.
func (c *census) meetLevels(n int, batch linalg.Dense, rows *datasets.Block) {
	j, met := c.irregular[n], c.met[n]
	levels := len(met) - 1
	for i := range batch.Rows {
		cell := &batch.Data[i*batch.Cols+j]
		if rows.Weights == nil || rows.Weights[i] > 0 {
			if level, ok := renumber.Level(*cell, levels); ok {
				met[level] = true
			} else if math.IsNaN(*cell) {
				met[levels] = true
			}
		}
		*cell = 0
	}
}

// clearGaps records the missing cells of irregular input n, and clears them so that they add nothing.
func (c *census) clearGaps(n int, batch linalg.Dense, rows *datasets.Block) {
	j, present := c.irregular[n], 0.0
	for i := range batch.Rows {
		weight := 1.0
		if rows.Weights != nil {
			weight = rows.Weights[i]
		}
		cell := &batch.Data[i*batch.Cols+j]
		if !math.IsNaN(*cell) {
			sum := dd.Sum(present, weight)
			present = sum.Hi
			c.present[n].Lo += sum.Lo
			continue
		}
		*cell = 0
		c.met[n][0] = c.met[n][0] || weight > 0
	}
	c.present[n] = dd.Sum(c.present[n].Hi, c.present[n].Lo).Add(dd.Of(present))
}

// drain moves the sums to another census.
func (c *census) drain(e linalg.Engine, to *census) {
	workers.Kernels(e).AddDD(to.sums.Row(0), c.sums.Row(0))
	to.weight = to.weight.Add(c.weight)
	for n, present := range c.present {
		to.present[n] = to.present[n].Add(present)
	}
	c.weight = dd.Float{}
	clear(c.sums.Hi.Data)
	clear(c.sums.Lo.Data)
	clear(c.present)
}

func (c *census) encoding() Encoding {
	learned := Encoding{Means: make([]float64, len(c.kinds))}
	setMean := func(j int, weight dd.Float) {
		if mean := c.sums.At(0, j).Div(weight).Hi; finite.Is(mean) {
			learned.Means[j] = mean
		}
	}
	for j := range c.kinds {
		setMean(j, c.weight)
	}
	for n, j := range c.irregular {
		switch {
		case c.kinds[j].Category:
			learned.Categories = append(learned.Categories, Category{Input: j, Levels: c.levelsMet(n)})
		case !c.met[n][0]:
		case c.present[n].Hi == 0:
			learned.Categories = append(learned.Categories, Category{Input: j, Levels: []string{""}})
		default:
			learned.Gaps = append(learned.Gaps, j)
			setMean(j, c.present[n])
		}
	}
	if c.weight.Hi == 0 { // the fit will say that there are no rows
		learned.Categories = EncodingOf(c.kinds).Categories
	}
	return learned
}

// levelsMet returns those of irregular input n that some row had.
func (c *census) levelsMet(n int) (levels []string) {
	all, met := c.kinds[c.irregular[n]].Levels, c.met[n]
	for level, name := range all {
		if met[level] {
			levels = append(levels, name)
		}
	}
	if hadNaN := met[len(all)]; hadNaN && !slices.Contains(levels, "") {
		levels = append(levels, "")
	}
	return levels
}
