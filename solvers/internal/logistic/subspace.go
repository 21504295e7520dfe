package logistic

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// A subspace is the intercept, and the columns on which the penalty is slight beside the
// loss's curvature, such as timestamps. Their gradient can never be made small beside λ.
type subspace struct {
	columns []int
	// The basis is orthogonal, so that columns which are nearly alike lose no digits.
	values       linalg.Dense // a row for each vector, with its value on each row of the data
	coefficients linalg.Dense // a row for each vector, with its part in each of the columns
}

func (s subspace) rank() int { return s.values.Rows }

// newSubspace finds the basis by Gram–Schmidt, under the inner product that counts the penalty.
func (m *minimization) newSubspace() subspace {
	n, columns := m.rows.Len(), m.hugeColumns()
	s := subspace{
		columns:      columns,
		values:       linalg.NewDense(1+len(columns), n),
		coefficients: linalg.NewDense(1+len(columns), len(columns)),
	}
	inner := func(a, b int) float64 {
		sum := 2 * m.lambda * floats.Dot(s.coefficients.Row(a), s.coefficients.Row(b))
		for i, x := range s.values.Row(a) {
			sum += m.rows.Weight(i) * x * s.values.At(b, i)
		}
		return sum
	}
	floats.AddConst(1, s.values.Row(0)) // the intercept
	var squares []float64               // of each finished vector's length
	for c, j := range columns {
		squares = append(squares, inner(c, c))
		a := 1 + c
		for i := range n {
			s.values.Row(a)[i] = (m.stored.X.At(i, j) - m.origin[j]) / m.divisors[j]
		}
		s.coefficients.Row(a)[c] = 1
		for b := range a {
			share := inner(a, b) / squares[b]
			floats.AddScaled(s.values.Row(a), -share, s.values.Row(b))
			floats.AddScaled(s.coefficients.Row(a), -share, s.coefficients.Row(b))
		}
	}
	return s
}

// hugeColumns returns the columns of the subspace. It returns none if they are too many, or if
// Newton's method is there to finish.
func (m *minimization) hugeColumns() (columns []int) {
	const leastRatio = 1e12 // of a column's scatter to λ
	if m.affordsNewton() || m.stored.X.IsBytes() {
		return nil
	}
	for j, inverse := range m.inverseSpreads() {
		spread := 1 / inverse / m.divisors[j]
		if m.totalWeight()*spread*spread >= leastRatio*m.lambda {
			columns = append(columns, j)
		}
	}
	// The subspace's Hessian has an unknown for each column and class, and must stay quick to factor.
	const fewColumns, maxUnknowns = 8, 1024
	if len(columns) > max(fewColumns, maxUnknowns/m.rows.Outputs()) {
		return nil
	}
	return columns
}

// squaresOutside returns the sum of the squares of a class's gradient, over the other columns.
// It clears the subspace's own.
func (s subspace) squaresOutside(gradient []float64) float64 {
	for _, j := range s.columns {
		gradient[j] = 0
	}
	return floats.Dot(gradient, gradient)
}

// valuesIn returns basis vector a on the rows of a batch.
func (s subspace) valuesIn(b batch, a int) []float64 {
	return s.values.Row(a)[b.first:][:len(b.classes)]
}

// correct turns a batch's w·p into w·q, and returns how many of those are negative.
func (s subspace) correct(b batch, step linalg.Dense) (negatives float64) {
	mean, change := b.spare[0][:len(b.classes)], b.spare[1][:len(b.classes)]
	findChange := func(k int) {
		clear(change)
		for a, d := range step.Row(k) {
			floats.AddScaled(change, d, s.valuesIn(b, a))
		}
	}
	clear(mean)
	for k := range step.Rows {
		findChange(k)
		floats.Mul(change, b.scores.Row(k))
		floats.Add(mean, change)
	}
	floats.Div(mean, b.weights)
	for k := range step.Rows {
		findChange(k)
		row := b.scores.Row(k)
		for i := range row {
			row[i] *= 1 + change[i] - mean[i]
			if !(row[i] >= -negligibleProbability*b.weights[i]) {
				negatives++
			}
		}
	}
	return negatives
}

// stepWithin solves Hd = −g in a subspace, with the last class fixed. The step has a row for each
// class. The decrement dᵀHd is infinite if there is no step.
func (m *minimization) stepWithin(s subspace) (step linalg.Dense, decrement float64) {
	e, classes, rank := m.Engine, m.at.Hi.Rows, s.rank()
	gradient, hessian := linalg.NewDense(classes, rank), linalg.NewDense(classes*rank, classes*rank)
	m.eachProbabilities(m.at.Hi, func(b batch) {
		s.addBetweenClasses(e, hessian, b)
		subtractLabels(b)
		basis := s.values.Slice(0, rank, b.first, b.first+len(b.classes))
		e.MulAdd(gradient, 1, b.scores.View(), basis.View().T(), 1)
	})
	for k := range classes {
		for c, j := range s.columns {
			for a := range rank {
				gradient.Row(k)[a] += 2 * m.lambda * s.coefficients.At(a, c) * m.at.Hi.At(k, j)
			}
		}
	}
	s.completeHessian(hessian, 2*m.lambda/float64(classes))

	free := (classes - 1) * rank
	u, err := e.Cholesky(hessian.Slice(0, free, 0, free), linalg.Upper)
	if err != nil {
		return step, math.Inf(1)
	}
	step = linalg.NewDense(classes, rank)
	floats.ScaleTo(step.Data[:free], -1, gradient.Data[:free])
	e.SolveCholesky(u, linalg.Dense{Rows: free, Cols: 1, Stride: 1, Data: step.Data})
	return step, math.Abs(floats.Dot(gradient.Data, step.Data))
}

// addBetweenClasses adds −Σ w·pₖpₗ·zzᵀ over a batch to each block of the Hessian's upper half,
// where z is a row in the basis.
func (s subspace) addBetweenClasses(e linalg.Engine, hessian linalg.Dense, b batch) {
	const chunk = 512 // rows, so that their products stay near the cache
	rows, roots := len(b.classes), b.spare[0]
	for i, weight := range b.weights {
		roots[i] = 1 / math.Sqrt(weight)
	}
	products := linalg.NewDense(hessian.Rows, min(chunk, rows))
	for from := 0; from < rows; from += chunk {
		to := min(from+chunk, rows)
		products.Cols = to - from
		for unknown := range products.Rows {
			k, a := unknown/s.rank(), unknown%s.rank()
			floats.MulTo(products.Row(unknown), b.scores.Row(k)[from:to], roots[from:to])
			floats.Mul(products.Row(unknown), s.valuesIn(b, a)[from:to])
		}
		e.GramAdd(hessian, linalg.Upper, -1, products.View().T(), 1)
	}
}

// completeHessian adds each pair of classes' share of the penalty, and sets the blocks on the
// diagonal so that each row of blocks sums to zero. Nothing cancels in that sum.
func (s subspace) completeHessian(hessian linalg.Dense, penalty float64) {
	rank := s.rank()
	classes := hessian.Rows / rank
	for a := range rank {
		for b := range rank {
			share := penalty * floats.Dot(s.coefficients.Row(a), s.coefficients.Row(b))
			diagonal := make([]float64, classes)
			for k := range classes {
				for l := k + 1; l < classes; l++ {
					between := &hessian.Row(k*rank + a)[l*rank+b]
					*between -= share
					diagonal[k] -= *between
					diagonal[l] -= *between
				}
				if a == b {
					diagonal[k] = diagonal[k]*(1+definiteMargin) + ladder.MinDiagonal
				}
				hessian.Row(k*rank + a)[k*rank+b] = diagonal[k]
			}
		}
	}
}
