package logistic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/sums"
)

// A preconditioner stands in for softmax's Hessian with its diagonal blocks. That of class k is
//
//	Σ hₖ·xxᵀ + 2λI,    hₖ = w·pₖ(1 − pₖ)
//
// and measuring x from its mean under those weights sets the intercept apart. At first, and
// where a block for each is too costly, the classes share one. Where even that is too costly,
// they share its diagonal.
type preconditioner struct {
	*objective
	lambda float64

	centres    linalg.Dense // a row for each class
	intercepts []float64    // each class's Σ h
	blocks     []hessianBlock

	spread  *sums.Sums // of all the rows under their own weights, if its Gram matrix is affordable
	renewed bool       // it is from the probabilities at some point, and no longer a guess
}

// A hessianBlock is a Cholesky factor, or else only a diagonal.
type hessianBlock struct {
	u        linalg.Triangular
	diagonal []float64
}

// firstPreconditioner guesses that every row has the same p(1 − p). That is 1/K or so at the
// start, but far less where most of the iterations will be spent.
func firstPreconditioner(ctx context.Context, o *objective, lambda float64) (*preconditioner, error) {
	classes := o.rows.Outputs()
	p := &preconditioner{
		objective: o, lambda: lambda,
		centres: linalg.NewDense(classes, len(o.origin)), intercepts: make([]float64, classes),
	}
	weights := o.rows.Weights
	if o.outliers.pulledIn() {
		weights = make([]float64, o.rows.Len())
		for i := range weights {
			weights[i] = o.rows.Weight(i)
		}
		o.outliers.pullInWeights(weights)
	}
	s, err := p.share(ctx, weights, 0.03/float64(classes))
	if err == nil && p.blocks[0].diagonal == nil {
		p.spread = s
	}
	return p, err
}

// share gives all classes the block in which h is a multiple of the given weights.
// It returns the sums of the rows under those.
func (p *preconditioner) share(ctx context.Context, weights []float64, multiple float64) (*sums.Sums, error) {
	size, block := len(p.origin), p.stored
	block.Weights = weights
	rows := datasets.InMemory(p.rows.Schema, block)
	full := size <= block.Len() && p.affordsGram(size, budget.SystemElement*float64(size)*float64(size))
	s, err := sums.Of(ctx, rows, sums.Options{Engine: p.Engine, Precision: sums.Float64, NoGram: !full})
	if err != nil {
		return nil, err
	}

	// A class's loss curves most on rows near its own, so its centre lies most of the way to their mean.
	const towardsClass = 0.75
	means := moments.MeansOf(workers.Kernels(p.Engine), s)
	centre := means.Centre(workers.Kernels(p.Engine)).Hi
	for k := range p.intercepts {
		p.intercepts[k] = multiple * s.Weight().Hi
		for j, mean := range means.Means.Hi.Row(k) {
			p.centres.Row(k)[j] = (centre[j] - p.origin[j] + towardsClass*(mean-centre[j])) / p.divisors[j]
		}
	}

	if full {
		shared, err := p.factor(p.Engine, p.scatterOf(p.Engine, s, multiple))
		p.blocks = []hessianBlock{shared}
		return s, err
	}
	standard, err := features.Spec{Standardize: true}.Learn(ctx, p.Engine, rows)
	diagonal := make([]float64, size)
	for j, deviation := range standard.Scaling.Divisor {
		diagonal[j] = multiple*s.Weight().Hi*(deviation/p.divisors[j])*(deviation/p.divisors[j]) + 2*p.lambda
	}
	p.blocks = []hessianBlock{{diagonal: diagonal}}
	return s, err
}

// scatterOf returns a multiple of the scaled features' scatter about their mean.
func (p *preconditioner) scatterOf(e linalg.Engine, s *sums.Sums, multiple float64) linalg.Dense {
	matrix := ddmat.New(len(p.origin), len(p.origin), false)
	s.GramAbout(e, matrix, s.Mean(0), false)
	rescale.Symmetric(workers.Kernels(e), matrix, features.Scaling{Divisor: p.divisors}, dd.Of(multiple))
	return matrix.Hi
}

// factor adds the penalty to a scatter matrix, and factors it in place.
func (p *preconditioner) factor(e linalg.Engine, scatter linalg.Dense) (hessianBlock, error) {
	diagonal := make([]float64, scatter.Rows)
	for j := range diagonal {
		diagonal[j] = cmp.Or(max(scatter.At(j, j), 0)*(1+1e-12)+2*p.lambda, 1) // definite, even with no penalty
		scatter.Row(j)[j] = diagonal[j]
	}
	u, err := e.Cholesky(scatter, linalg.Upper)
	if err != nil && !workers.Of(e).Cancelled() {
		return hessianBlock{diagonal: diagonal}, nil // the sums cancelled
	}
	return hessianBlock{u: u}, err
}

// An effort says what a new preconditioner may cost, in passes over the rows.
type effort struct {
	passes   float64 // so far
	toSave   float64 // of those to come, at a guess
	everyRow bool    // the iterations are stuck, so no cost is too high
}

func (e effort) allows(passes float64) bool { return e.everyRow || passes <= min(4*e.passes, e.toSave) }

// renew takes the blocks from the probabilities at a point, if that is worth its cost. Its
// samples grow with the iterations.
func (p *preconditioner) renew(ctx context.Context, at linalg.Dense, effort effort) (renewed bool, err error) {
	n, size, classes := p.rows.Len(), float64(len(p.origin)), float64(at.Rows)
	costOfRow := p.gramCost(1)
	if p.stored.X.IsBytes() {
		costOfRow /= 8 // on the integer kernels
	}
	affordable := effort.passes * p.passCost() / 12 / classes / costOfRow
	sampleSize := max(min(affordable, 4*effort.passes*size, float64(n)/2), 4*size)
	if effort.everyRow || sampleSize > float64(n)/2 {
		sampleSize, costOfRow = float64(n), p.gramCost(1)
	}
	costOfEach := sampleSize*costOfRow + size*size*size/6 + 400*float64(n)
	bytes := 8*classes*size*size + 4*classes*float64(n) + 2*budget.SystemElement*size*size
	affordsEach := p.spread != nil && bytes <= p.MemoryLimit()
	if affordsEach && effort.allows(1+classes*costOfEach/p.passCost()) {
		p.renewed = true
		return true, p.renewEach(ctx, at, int(sampleSize), effort)
	}
	passesForShared := 3.0
	if p.spread != nil {
		passesForShared += p.gramCost(n) / p.passCost()
	}
	if len(p.blocks) > 1 || !effort.allows(passesForShared) {
		return false, nil
	}
	p.renewed = true

	// Under these weights an outlier that is well classified adds nothing, however large it is.
	weights := make([]float64, n)
	p.eachProbabilities(at, func(b batch) {
		own := weights[b.first:][:len(b.weights)]
		for k := range b.scores.Rows {
			for i, weighted := range b.scores.Row(k) {
				own[i] += curvature(weighted, b.weights[i])
			}
		}
	})
	p.outliers.pullInWeights(weights)
	_, err = p.share(ctx, weights, 1/classes)
	return true, err
}

// curvature returns w·p(1 − p), given w·p and w. It is never zero, so no class can vanish.
func curvature(weighted, weight float64) float64 {
	return max(weighted*(1-weighted/weight), 1e-30*weight)
}

// renewEach gives each class a block of its own, from a sample of so many rows.
func (p *preconditioner) renewEach(ctx context.Context, at linalg.Dense, sampleSize int, effort effort) error {
	n, classes := p.rows.Len(), at.Rows
	meanWeight, curvatures := p.totalWeight()/float64(n), make([]float32, classes*n)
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
		damping := 3 * math.Pow(effort.passes, -1.5)
		all = p.scatterOf(p.Engine, p.spread, damping/p.totalWeight())
	}
	p.blocks = make([]hessianBlock, classes)
	failures, inner := make([]error, classes), workers.Share(p.Engine, classes)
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
	block.Labels, block.Classes = make([]int32, block.Len()), []string{"any"}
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
		for due -= weight; due < 0; due += step {
			listed = append(listed, i)
		}
	}
	for block.Weights != nil && len(block.Weights) < len(listed) {
		block.Weights = append(block.Weights, 1)
	}
	var taken linalg.RowBuffer
	taken.Append(p.stored.X, listed)
	block.X = taken.View()
	return block
}

// centred returns a copy of a gradient, as it is when each class's intercept lies at its centre.
func (p *preconditioner) centred(gradient linalg.Dense) linalg.Dense {
	size, moved := len(p.origin), p.point(slices.Clone(gradient.Data))
	for k := range moved.Rows {
		floats.AddScaled(moved.Row(k)[:size], -moved.At(k, size), p.centres.Row(k))
	}
	return moved
}

// solve returns M⁻¹g.
func (p *preconditioner) solve(gradient linalg.Dense) []float64 {
	size, step := len(p.origin), p.centred(gradient)
	each, inner := step.Rows/len(p.blocks), workers.Share(p.Engine, len(p.blocks))
	workers.Of(p.Engine).Worth(16*float64(len(p.blocks)*size*size)).For(len(p.blocks), func(n int) {
		p.blocks[n].solve(inner, step.Slice(n*each, (n+1)*each, 0, size))
	})

	// What all classes share changes no probability, so the least penalty has none of it.
	common := make([]float64, step.Cols)
	for k := range step.Rows {
		row := step.Row(k)
		row[size] = row[size]/p.intercepts[k] - floats.Dot(row[:size], p.centres.Row(k))
		floats.AddScaled(common, 1/float64(step.Rows), row)
	}
	for k := range step.Rows {
		floats.Sub(step.Row(k), common)
	}
	return step.Data
}

// solve multiplies each row by the block's inverse.
func (b hessianBlock) solve(e linalg.Engine, rows linalg.Dense) {
	if b.diagonal == nil {
		e.SolveRight(rows, b.u)
		e.SolveRight(rows, b.u.T())
		return
	}
	for k := range rows.Rows {
		floats.Div(rows.Row(k), b.diagonal)
	}
}
