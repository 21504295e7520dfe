package logistic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// An effort says what a new preconditioner may cost, in passes over the rows.
type effort struct {
	passes   float64 // so far
	toSave   float64 // of those to come, at a guess
	everyRow bool    // the iterations are stuck, so no cost is too high
}

// allows reports whether work that costs so many passes is worth doing.
func (e effort) allows(passes float64) bool {
	const timesSoFar = 4 // since the passes to be saved are only a guess
	return e.everyRow || passes <= min(timesSoFar*e.passes, e.toSave)
}

// renew takes the blocks from the probabilities at a point, if that is worth its cost: one for each
// class, or else one that they share.
func (p *preconditioner) renew(ctx context.Context, at linalg.Dense, effort effort) (renewed bool, err error) {
	n := p.rows.Len()
	sampleSize, passesForEach := p.planEach(effort)
	affordsEach := p.spread != nil && budget.Preconditioner(n, len(p.origin), at.Rows) <= p.MemoryLimit()
	if affordsEach && effort.allows(passesForEach) {
		p.renewed = true
		return true, p.renewEach(ctx, at, sampleSize, effort)
	}

	passesForShared := 3.0 // for the probabilities, the means and the deviations
	if p.spread != nil {
		passesForShared += p.gramCost(n) / p.passCost()
	}
	if len(p.blocks) > 1 || !effort.allows(passesForShared) {
		return false, nil
	}
	p.renewed = true
	return true, p.renewShared(ctx, at)
}

// planEach returns how many rows to sample for each class's block, and what all the blocks would cost
// in passes. The samples grow with the iterations.
func (p *preconditioner) planEach(effort effort) (sampleSize int, passes float64) {
	const (
		byteSpeedup    = 8  // of the integer kernels
		thrift         = 12 // the passes so far cost this many times the samples' sums
		rowsPerFeature = 4  // at least, and at most for each pass so far
	)
	n, size, classes := float64(p.rows.Len()), float64(len(p.origin)), float64(p.rows.Outputs())
	costOfRow := p.gramCost(1)
	if p.stored.X.IsBytes() {
		costOfRow /= byteSpeedup
	}
	affordable := effort.passes * p.passCost() / thrift / classes / costOfRow
	rows := min(affordable, rowsPerFeature*effort.passes*size, n/2)
	rows = max(rows, rowsPerFeature*size)
	if effort.everyRow || rows > n/2 {
		rows = n
		costOfRow = p.gramCost(1) // rows with weights are summed in float64
	}
	costOfEach := rows*costOfRow + size*size*size/6 + scalarExpCost*n
	return int(rows), 1 + classes*costOfEach/p.passCost()
}

// renewShared gives all classes the block of their mean curvature. Under those weights an outlier
// that is well classified adds nothing, however large it is.
func (p *preconditioner) renewShared(ctx context.Context, at linalg.Dense) error {
	weights := make([]float64, p.rows.Len())
	p.eachProbabilities(at, func(b batch) {
		own := weights[b.first:][:len(b.weights)]
		for k := range b.scores.Rows {
			for i, weighted := range b.scores.Row(k) {
				own[i] += curvature(weighted, b.weights[i])
			}
		}
	})
	p.outliers.pullInWeights(weights)
	_, err := p.share(ctx, weights, 1/float64(at.Rows))
	return err
}

// curvature returns w·p(1 − p), given w·p and w. It is never zero, so no class can vanish.
func curvature(weighted, weight float64) float64 {
	return max(weighted*(1-weighted/weight), negligibleProbability*weight)
}

// renewEach gives each class a block of its own, from a sample of so many rows.
func (p *preconditioner) renewEach(ctx context.Context, at linalg.Dense, sampleSize int, effort effort) error {
	n, classes := p.rows.Len(), at.Rows
	meanWeight := p.totalWeight() / float64(n)
	curvatures := make([]float32, classes*n) // in units of the mean weight, to stay within float32's range
	p.eachProbabilities(at, func(b batch) {
		for k := range classes {
			own := curvatures[k*n+b.first:]
			for i, weighted := range b.scores.Row(k) {
				own[i] = float32(curvature(weighted, b.weights[i]) / meanWeight)
			}
		}
	})

	// A rare feature may have no curvature until a step makes it matter, and a sample may miss it
	// altogether. So a share of all the rows' scatter damps the steps, less as they grow shorter.
	var all linalg.Dense
	if !effort.everyRow {
		const firstDamping, decay = 3, 1.5
		damping := firstDamping * math.Pow(effort.passes, -decay)
		all = p.scatterOf(p.Engine, p.spread, damping/p.totalWeight())
	}
	p.blocks = make([]hessianBlock, classes)
	failures := make([]error, classes)
	inner := workers.Share(p.Engine, classes)
	workers.Of(p.Engine).For(classes, func(k int) {
		rows, multiple := p.sample(curvatures[k*n:][:n], sampleSize)
		s, err := sums.Of(ctx, rows, sums.Options{Engine: inner, Precision: sums.Float64})
		if err != nil {
			failures[k] = err
			return
		}
		multiple *= meanWeight
		p.intercepts[k] = multiple * s.Weight().Hi
		for j, mean := range s.Mean(0) {
			p.centres.Row(k)[j] = mean.Sub(dd.Of(p.origin[j])).Hi / p.divisors[j]
		}
		scatter := p.scatterOf(inner, s, multiple)
		for i := range all.Rows {
			floats.AddScaled(scatter.Row(i)[i:], p.intercepts[k], all.Row(i)[i:])
		}
		p.blocks[k], failures[k] = p.factor(inner, scatter)
	})
	return cmp.Or(ctx.Err(), cmp.Or(failures...))
}

// sample returns rows whose sums, times a multiple, are about those of all the rows under the
// given weights. It takes a row at each equal step of the running total, so the rows that it
// takes need no weights, and bytes stay on the integer kernels. Outliers count for too much to
// leave to chance, so they keep their weights.
func (p *preconditioner) sample(given []float32, size int) (rows datasets.Source, multiple float64) {
	weights := make([]float64, len(given))
	for i, weight := range given {
		weights[i] = float64(weight)
	}
	p.outliers.pullInWeights(weights)
	block := datasets.Block{X: p.stored.X, Weights: weights}
	multiple = 1
	if size < len(weights) {
		multiple = floats.Sum(weights) / float64(size)
		block = p.sampleEvery(multiple, weights)
	}
	block.Labels = make([]int32, block.Len()) // sums need a class, and one will do
	block.Classes = []string{"any"}
	return datasets.InMemory(p.rows.Schema, block), multiple
}

// sampleEvery takes the outliers, and another row at each step of the running total of weights.
func (p *preconditioner) sampleEvery(step float64, weights []float64) (block datasets.Block) {
	listed := slices.Clone(p.outliers.rows)
	for _, i := range listed {
		block.Weights = append(block.Weights, weights[i]/step)
		weights[i] = 0
	}
	due := step / 2
	for i, weight := range weights {
		due -= weight
		for due < 0 {
			listed = append(listed, i)
			due += step
		}
	}
	if outliers := len(block.Weights); outliers > 0 {
		block.Weights = append(block.Weights, slices.Repeat([]float64{1}, len(listed)-outliers)...)
	}
	var taken linalg.RowBuffer
	taken.Append(p.stored.X, listed)
	block.X = taken.View()
	return block
}
