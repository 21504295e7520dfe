package logistic

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// A rowSpace is an objective on wide data, in as many variables as it has rows.
// Penalized weights are a mix of the centred rows X, and so depend on them only
// through XXᵀ = LLᵀ. The rows of L pose the same problem.
type rowSpace struct {
	*objective // on L
	wide       *objective
	mean       []float64
	x          linalg.View // X is this times factor
	factor     float64
	l          linalg.Triangular
	jitter     []float64 // was added to XXᵀ's diagonal, to make it definite
}

const (
	jitterShare    = 1e-11 // of each diagonal element of XXᵀ, which centring makes singular
	maxJitterScore = 1e-6  // the most that the jitter may add to a score
)

// newRowSpace returns nil unless the row space is the cheaper place to iterate.
func newRowSpace(o *objective, lambda float64) *rowSpace {
	n, size, e := o.rows.Len(), len(o.origin), o.Engine
	scaledApart := floats.Min(o.divisors) != floats.Max(o.divisors)
	if n >= size || lambda == 0 || o.isSmall() || !o.affordsGram(n, budget.RowSpace(n, size, scaledApart)) {
		return nil
	}
	r := &rowSpace{wide: o, mean: make([]float64, size), jitter: make([]float64, n)}
	factors := make([]float64, size)
	for j, mean := range o.rows.Sums.Mean(0) {
		r.mean[j] = mean.Hi
		factors[j] = 1 / o.divisors[j]
	}
	r.x, r.factor = rescale.Columns(o.stored.X.Shifted(r.mean), factors)
	l := linalg.NewDense(n, n)
	e.GramAdd(l, linalg.Lower, r.factor*r.factor, r.x.T(), 0)
	for i := range n {
		r.jitter[i] = cmp.Or(jitterShare*l.At(i, i), ladder.MinDiagonal)
		l.Row(i)[i] += r.jitter[i]
	}
	u, err := e.Cholesky(l, linalg.Lower)
	if err != nil || !scoring.AllFinite(l.View()) {
		return nil
	}
	rows := *o.rows
	rows.X = l.View()
	rows.Schema = datasets.Schema{Name: rows.Schema.Name, Features: n}
	r.l = u.T()
	r.objective = &objective{
		Run: o.Run, rows: &rows, stored: rows.Block, loss: o.loss,
		origin: make([]float64, n), divisors: slices.Repeat([]float64{1}, n),
	}
	return r
}

// lift returns a point of the row space as one of the wide objective, whose origin
// it moves to the mean. It fails if the jitter had any real part in the scores, as
// it can when a few columns dwarf the rest.
func (r *rowSpace) lift(at linalg.Dense) (wide linalg.Dense, ok bool) {
	n, size := len(r.origin), len(r.mean)
	mix := at.Slice(0, at.Rows, 0, n).View().Clone()
	r.Engine.SolveRight(mix, r.l)
	wide = linalg.NewDense(at.Rows, size+1)
	for k := range at.Rows {
		for i, amount := range mix.Row(k) {
			if !(math.Abs(amount*r.jitter[i]) <= maxJitterScore) {
				return wide, false
			}
		}
		wide.Row(k)[size] = at.At(k, n) - floats.Dot(at.Row(k)[:n], r.origin)
	}
	r.Engine.MulAdd(wide.Slice(0, at.Rows, 0, size), r.factor, mix.View(), r.x, 0)
	r.wide.origin = r.mean
	return wide, true
}
