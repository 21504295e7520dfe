package solvers

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// A metric stands in for each class's Hessian: UᵀU = curvature·XᵀX + 2λI, about the
// mean. Where XᵀX is not affordable, it has only the diagonal.
type metric struct {
	e        linalg.Engine
	divisors []float64
	sums     *sums.Sums
	spread   features.Scaling
	// A class's loss curves most on rows near its own, so its intercept is measured
	// there. Each has a row, which leads most of the way from the mean to the class's.
	pivots linalg.Dense

	u     linalg.Triangular
	roots []float64 // U, if it is diagonal
}

// newMetric sums the objective's rows, which are given with the weights to use.
func newMetric(ctx context.Context, o *objective, block datasets.Block) (m *metric, err error) {
	const towardsClass = 0.75
	size, rows := len(o.origin), datasets.InMemory(o.rows.schema, block)
	full := size <= block.Len() && o.affordsGram(size, bytesPerElement*float64(size)*float64(size))
	m = &metric{e: o.Engine, divisors: o.divisors, pivots: linalg.NewDense(o.raw.Rows, size)}
	if m.sums, err = sums.Of(ctx, rows, sums.Options{Engine: m.e, Precision: sums.Float64, NoGram: !full}); err != nil {
		return nil, err
	}
	if full {
		m.spread, m.u.Stored = m.sums.Standardization(), linalg.NewDense(size+1, size+1)
	} else if learned, err := (features.Spec{Standardize: true}).Learn(ctx, m.e, rows); err != nil {
		return nil, err
	} else {
		m.spread, m.roots = learned.Scaling, make([]float64, size+1)
	}
	for k := range m.pivots.Rows {
		for j, mean := range m.sums.Mean(1 + k) {
			m.pivots.Row(k)[j] = towardsClass * (mean.Hi - m.spread.Mean[j]) / m.divisors[j]
		}
	}
	return m, nil
}

// factor finds U.
func (m *metric) factor(curvature, lambda float64) (err error) {
	size, weight := len(m.divisors), m.sums.Weight().Hi
	if m.roots != nil {
		for j, deviation := range m.spread.Divisor {
			m.roots[j] = math.Sqrt(curvature*weight*(deviation/m.divisors[j])*(deviation/m.divisors[j]) + 2*lambda)
		}
		m.roots[size] = math.Sqrt(curvature * weight)
		return nil
	}
	hessian := m.u.Stored
	clear(hessian.Data)
	m.sums.GramAbout(m.e, linalg.DD{Hi: hessian.Slice(0, size, 0, size)}, m.sums.Mean(0), false)
	scaleSymmetric(m.e.Kernels(), linalg.DD{Hi: hessian.Slice(0, size, 0, size)}, features.Scaling{Divisor: m.divisors}, dd.Of(curvature))
	hessian.Row(size)[size] = curvature * weight
	for j := range size {
		diagonal := &hessian.Row(j)[j]
		*diagonal = cmp.Or(*diagonal*(1+1e-9)+2*lambda, 1) // definite, even with no penalty
	}
	m.u, err = m.e.Cholesky(hessian, linalg.Upper)
	return err
}

// toWeights turns a step in whitened variables into one in weights and intercepts.
func (m *metric) toWeights(step linalg.Dense) {
	m.divide(step, m.u.T())
	size, common := len(m.divisors), make([]float64, step.Cols)
	for k := range step.Rows {
		row := step.Row(k)
		row[size] -= floats.Dot(row[:size], m.pivots.Row(k))
		floats.AddScaled(common, 1/float64(step.Rows), row)
	}
	// What all classes share changes no probability, so the least penalty has none of it.
	for k := range step.Rows {
		floats.Sub(step.Row(k), common)
	}
}

// toWhitened takes a gradient, whose rows sum to zero, the other way.
func (m *metric) toWhitened(gradient linalg.Dense) {
	size := len(m.divisors)
	for k := range gradient.Rows {
		floats.AddScaled(gradient.Row(k)[:size], -gradient.At(k, size), m.pivots.Row(k))
	}
	m.divide(gradient, m.u)
}

// divide replaces rows with rows·T⁻¹, where T is U or its transpose.
func (m *metric) divide(rows linalg.Dense, t linalg.Triangular) {
	if m.roots == nil {
		m.e.SolveRight(rows, t)
	}
	for k := 0; m.roots != nil && k < rows.Rows; k++ {
		floats.Div(rows.Row(k), m.roots)
	}
}

// skewed reports whether outliers set the spread of some column of x: it is far
// beyond the geometric mean of the gaps in a sample.
func (m *metric) skewed(x linalg.View) bool {
	const pairs, far = 32, 50
	rows, _ := x.Dims()
	step := max(rows/(pairs+1), 1)
	for j, deviation := range m.spread.Divisor {
		var exponents, gaps float64
		for i := step; i < rows; i += step {
			if gap := x.At(i, j) - x.At(i-step, j); gap != 0 {
				exponents, gaps = exponents+math.Logb(gap), gaps+1
			}
		}
		if gaps > 0 && deviation > far*math.Exp2(exponents/gaps) {
			return true
		}
	}
	return false
}
