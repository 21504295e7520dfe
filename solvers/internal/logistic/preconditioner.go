package logistic

import (
	"cmp"
	"context"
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
	const shareOfStart = 0.03
	s, err := p.share(ctx, weights, shareOfStart/float64(classes))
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
	full := size <= block.Len() && p.affordsGram(size, budget.System(size))
	s, err := sums.Of(ctx, rows, sums.Options{Engine: p.Engine, Precision: sums.Float64, NoGram: !full})
	if err != nil {
		return nil, err
	}

	p.setCentres(s, multiple)
	if full {
		shared, err := p.factor(p.Engine, p.scatterOf(p.Engine, s, multiple))
		p.blocks = []hessianBlock{shared}
		return s, err
	}
	standard, err := features.Spec{Standardize: true}.Learn(ctx, p.Engine, rows)
	diagonal := make([]float64, size)
	for j, deviation := range standard.Scaling.Divisor {
		scaled := deviation / p.divisors[j]
		diagonal[j] = multiple*s.Weight().Hi*scaled*scaled + 2*p.lambda
	}
	p.blocks = []hessianBlock{{diagonal: diagonal}}
	return s, err
}

// setCentres sets each class's Σ h, and guesses its centre, for a block that all share.
func (p *preconditioner) setCentres(s *sums.Sums, multiple float64) {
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
		penalized := max(scatter.At(j, j), 0)*(1+definiteMargin) + 2*p.lambda
		diagonal[j] = cmp.Or(penalized, 1) // definite, even with no penalty
		scatter.Row(j)[j] = diagonal[j]
	}
	u, err := e.Cholesky(scatter, linalg.Upper)
	if err != nil && !workers.Of(e).Cancelled() {
		return hessianBlock{diagonal: diagonal}, nil // the sums cancelled
	}
	return hessianBlock{u: u}, err
}

// centred returns a copy of a gradient, as it is when each class's intercept lies at its centre.
func (p *preconditioner) centred(gradient linalg.Dense) linalg.Dense {
	size := len(p.origin)
	moved := p.point(slices.Clone(gradient.Data))
	for k := range moved.Rows {
		floats.AddScaled(moved.Row(k)[:size], -moved.At(k, size), p.centres.Row(k))
	}
	return moved
}

// solve returns M⁻¹g.
func (p *preconditioner) solve(gradient linalg.Dense) []float64 {
	size := len(p.origin)
	step := p.centred(gradient)
	each := step.Rows / len(p.blocks) // classes to a block
	inner := workers.Share(p.Engine, len(p.blocks))
	cost := 2 * moveCost * float64(len(p.blocks)*size*size)
	workers.Of(p.Engine).Worth(cost).For(len(p.blocks), func(n int) {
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
