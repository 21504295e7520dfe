// Package reference solves ridge with gonum alone, as a check on the engine and
// as a peer for its benchmarks.
package reference

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
)

// A Problem is ridge on rows of features, whose scaling is still to be applied.
type Problem struct {
	Rows    datasets.Source
	Scaling features.Scaling
	Classes []string // nil for targets
	Lambda  float64
	// An intercept is free, penalized or, if neither is set, absent.
	Free, Penalized bool
}

// A Solution has a row for each feature, then one for the intercept.
type Solution struct {
	Weights *mat.Dense
	Method  string
	// Error is about the relative error that rounding may have left in it.
	Error float64
}

// ErrUnresolved means that float64 is not enough for gonum to solve the problem.
var ErrUnresolved = errors.New("the problem is too ill-conditioned for gonum's float64")

// maxQRWork is the multiply-adds up to which the slower, more accurate QR is used.
const maxQRWork = 2e9

// Solve solves the problem, by QR if it is small and by Cholesky otherwise.
func (p Problem) Solve(ctx context.Context) (Solution, error) {
	schema := p.Rows.Schema()
	rows, err := datasets.Count(ctx, p.Rows)
	if err != nil {
		return Solution{}, err
	}
	// Each row becomes [features, constant, outputs], less the centre.
	columns := schema.Features + 1
	m, err := p.moments(ctx, columns+len(p.Classes)+len(schema.Targets))
	if err != nil {
		return Solution{}, err
	}
	var s Solution
	centre := m.mean
	switch n, d := float64(rows), float64(columns); {
	case (n+d)*d*d <= maxQRWork:
		s, err = p.byQR(ctx, centre, rows, columns)
	case rows < columns:
		s, err = p.byDualCholesky(ctx, centre, rows, columns)
	default:
		s, err = p.byCholesky(ctx, m, columns)
	}
	if err != nil {
		return Solution{}, err
	}
	for k, mean := range centre[columns:] {
		if p.Free {
			s.Weights.Set(columns-1, k, mean-floats.Dot(centre[:columns-1], mat.Col(nil, k, s.Weights)[:columns-1]))
		}
	}
	return s, nil
}

// penalty returns a column's λ. An unused constant is all zeros, so any will do.
func (p Problem) penalty(column, columns int) float64 {
	if column == columns-1 && !p.Penalized {
		return 1
	}
	return p.Lambda
}

// byQR solves [X; √λ·I]·W = [Y; 0] by least squares, with columns of unit length.
func (p Problem) byQR(ctx context.Context, centre []float64, rows, columns int) (Solution, error) {
	all, err := p.all(ctx, centre, rows, columns)
	if err != nil {
		return Solution{}, err
	}
	a, lengths := all.Slice(0, rows+columns, 0, columns).(*mat.Dense), make([]float64, columns)
	for j := range lengths {
		a.Set(rows+j, j, math.Sqrt(p.penalty(j, columns)))
		lengths[j] = mat.Norm(a.ColView(j), 2)
	}
	a.Apply(func(_, j int, x float64) float64 { return x / lengths[j] }, a)
	var qr mat.QR
	var w mat.Dense
	qr.Factorize(a)
	if qr.SolveTo(&w, false, all.Slice(0, rows+columns, columns, len(centre))) != nil {
		return Solution{}, ErrUnresolved
	}
	w.Apply(func(j, _ int, x float64) float64 { return x / lengths[j] }, &w)
	return Solution{Weights: &w, Method: "QR", Error: qr.Cond() * qr.Cond() * 0x1p-53}, nil
}

// byCholesky centres the sums, not the rows, since gonum skips zeros. Only a
// column whose mean would cancel is centred first.
func (p Problem) byCholesky(ctx context.Context, m moments, columns int) (Solution, error) {
	shift, rest := make([]float64, len(m.mean)), mat.NewVecDense(len(m.mean), nil)
	for j, mean := range m.mean {
		if mean*mean > 0.99*m.meanSquare[j] {
			shift[j] = mean
		}
		rest.SetVec(j, mean-shift[j])
	}
	sums := mat.NewSymDense(len(shift), nil)
	err := p.eachWeighted(ctx, shift, func(batch *mat.Dense) {
		blas64.Syrk(blas.Trans, 1, batch.RawMatrix(), 1, sums.RawSymmetric())
	})
	if err != nil {
		return Solution{}, err
	}
	sums.SymRankOne(sums, -m.weight, rest)
	all := mat.NewDense(len(shift), len(shift), sums.RawSymmetric().Data)
	penalty := func(j int) float64 { return p.penalty(j, columns) }
	gram := all.Slice(0, columns, 0, columns).(*mat.Dense)
	cross := all.Slice(0, columns, columns, len(shift))
	return solveSymmetric(gram, penalty, cross)
}

func (p Problem) byDualCholesky(ctx context.Context, centre []float64, rows, columns int) (Solution, error) {
	all, err := p.all(ctx, centre, rows, 0)
	if err != nil {
		return Solution{}, err
	}
	var kernel, w mat.Dense
	x := all.Slice(0, rows, 0, columns)
	kernel.Mul(x, x.T())
	s, err := solveSymmetric(&kernel, func(int) float64 { return p.Lambda }, all.Slice(0, rows, columns, len(centre)))
	if err == nil {
		w.Mul(x.T(), s.Weights)
		s.Weights = &w
	}
	return s, err
}

// solveSymmetric solves with the upper half of a's first columns, scaled to a unit diagonal.
func solveSymmetric(a *mat.Dense, penalty func(int) float64, b mat.Matrix) (Solution, error) {
	n, _ := a.Dims()
	scaled, roots := mat.NewSymDense(n, nil), make([]float64, n)
	for j := range roots {
		roots[j] = math.Sqrt(a.At(j, j) + penalty(j))
		for i := range j {
			scaled.SetSym(i, j, a.At(i, j)/roots[i]/roots[j])
		}
		scaled.SetSym(j, j, 1)
	}
	var cholesky mat.Cholesky
	var w mat.Dense
	divide := func(i, _ int, x float64) float64 { return x / roots[i] }
	w.Apply(divide, b)
	if !cholesky.Factorize(scaled) || cholesky.SolveTo(&w, &w) != nil {
		return Solution{}, ErrUnresolved
	}
	w.Apply(divide, &w)
	return Solution{Weights: &w, Method: "Cholesky", Error: cholesky.Cond() * 0x1p-53}, nil
}
