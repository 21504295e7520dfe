package scoring

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
)

// Quadratic is the kind with a mean and a covariance's Cholesky factor for each class.
var Quadratic = &Kind{
	Shape:   func(classes int) Shape { return Shape{Intercepts: classes, Factors: classes} },
	logOdds: true,
	prepare: func(backend *micro.Backend, m *Model) {
		q := newQuadratic(backend, &m.Definition)
		m.scorer, m.rescorer = q, q
	},
}

const (
	// negligibleOffset is the share of a class's spread below which its centre's low word is left out.
	negligibleOffset = 1e-13
	// quadraticError is the relative error allowed for in a score from float64 factors.
	quadraticError = 1e-12
)

// quadratic scores rows for QDA: class k gets Intercept[k] − ½‖(z − μₖ)Uₖ⁻¹‖².
type quadratic struct {
	model   *Definition
	scaler  rescale.Scaler
	centres ddmat.Matrix // the means, in the units in which rows are stored
	// offCentre says for each class whether its centre's low words are any real part of its spread.
	offCentre []bool
	// preciseFactors returns the factors as the double-double solves need them.
	preciseFactors func() []ddmat.Matrix
}

func newQuadratic(backend *micro.Backend, model *Definition) *quadratic {
	size := model.Means.Hi.Cols
	q := &quadratic{
		model:     model,
		scaler:    rescale.New(backend, model.Features.Pending(), size),
		offCentre: make([]bool, len(model.Factors)),
	}
	q.centres = q.scaler.Undo(model.Means)
	for k, u := range model.Factors {
		for j, low := range q.centres.Lo.Row(k) {
			offset := math.Abs(low * q.scaler.Factors.Hi[j])
			if offset > negligibleOffset*u.Hi.At(j, j) {
				q.offCentre[k] = true
			}
		}
	}
	q.preciseFactors = sync.OnceValue(func() (factors []ddmat.Matrix) {
		for _, u := range model.Factors {
			padded := ddmat.New(size, size, true)
			padded.CopyFrom(u, false)
			factors = append(factors, padded)
		}
		return factors
	})
	return q
}

// score sets the float64 scores of the features x, whose scaling is still pending.
func (q *quadratic) score(e linalg.Engine, scores linalg.Dense, x linalg.View) {
	rows, size := scores.Rows, q.model.Means.Hi.Cols
	scratch := memory.Borrow(rows * size)
	defer scratch.Release()
	z := linalg.Dense{Rows: rows, Cols: size, Stride: size, Data: scratch.Data}
	x = x.RowMajor()
	for k, u := range q.model.Factors {
		z.CopyFrom(x.Shifted(q.centres.Hi.Row(k)))
		if q.offCentre[k] {
			for i := range rows {
				floats.Sub(z.Row(i), q.centres.Lo.Row(k))
			}
		}
		if q.scaler.Divisors != nil {
			for i := range rows {
				floats.Mul(z.Row(i), q.scaler.Factors.Hi)
			}
		}
		e.SolveRight(z, linalg.Triangular{Stored: u.Hi})
		for i := range rows {
			scores.Row(i)[k] = q.model.Intercept.Hi[k] - floats.Dot(z.Row(i), z.Row(i))/2
		}
	}
}

// errorBound implements [rescorer]. Factors that need their low words need them for every
// row. With the others, only a row that is far from every class has scores so large that
// their differences are lost.
func (q *quadratic) errorBound(float64) (fixed, relative float64) {
	if q.model.Factors[0].Precise() {
		return math.Inf(1), 0
	}
	return 0, quadraticError
}

// rescore implements [rescorer].
func (q *quadratic) rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int) {
	backend := workers.Kernels(e)
	n, size := len(listed), q.model.Means.Hi.Cols
	expanded := expandListed(e, q.model.Features, x, listed)
	centred := ddmat.New(n, size, true)
	z := ddmat.New(size, n, true) // U⁻ᵀ times each centred row, as a column
	byClass := ddmat.New(scores.Cols, n, true)
	ones := slices.Repeat([]float64{1}, n)
	for k, u := range q.preciseFactors() {
		for i := range n {
			row := centred.Row(i)
			backend.ScaleAddDD(row, expanded.Row(i), q.centres.Row(k), dd.Of(-1))
			backend.MulAddDD(row, ddvec.Vector{}, row, q.scaler.Factors)
		}
		z.CopyFrom(centred, true)
		ddmat.Forward(e, u, z)

		// The scores are intercept − ½‖z‖², for all the rows at once.
		sum := byClass.Row(k)
		for j := range size {
			backend.MulAddDD(sum, sum, z.Row(j), z.Row(j))
		}
		backend.ScaleAddDD(sum, ddvec.Vector{}, sum, dd.Of(-0.5))
		backend.ScaleAddDD(sum, sum, ddvec.Vector{Hi: ones}, dd.Of(q.model.Intercept.Hi[k]))
	}
	byRow := ddmat.New(n, scores.Cols, true)
	byRow.CopyFrom(byClass, true)
	for i, row := range listed {
		roundLogOdds(scores.Row(row), byRow.Row(i))
	}
}
