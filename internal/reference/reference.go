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
	centre := make([]float64, columns+len(p.Classes)+len(schema.Targets))
	if p.Free {
		if centre, err = p.mean(ctx, len(centre)); err != nil {
			return Solution{}, err
		}
	}
	var s Solution
	switch n, d := float64(rows), float64(columns); {
	case (n+d)*d*d <= maxQRWork:
		s, err = p.byQR(ctx, centre, rows, columns)
	case rows < columns:
		s, err = p.byDualCholesky(ctx, centre, rows, columns)
	default:
		s, err = p.byCholesky(ctx, centre, columns)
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

// each calls visit with batches of rows, less the centre, and their weights.
func (p Problem) each(ctx context.Context, centre []float64, visit func(rows *mat.Dense, weights []float64)) error {
	size, classes := p.Rows.Schema().Features, map[string]int{}
	for k, name := range p.Classes {
		classes[name] = k
	}
	batch := mat.NewDense(max(1<<19/len(centre), 1), len(centre), nil)
	return datasets.Each(ctx, p.Rows, func(block datasets.Block, _ int) error {
		for part := range block.Parts(batch.RawMatrix().Rows) {
			x, weights := part.X.Clone(), make([]float64, part.Len())
			for i := range weights {
				row := batch.RawRowView(i)
				clear(row[copy(row, x.Row(i)):])
				if p.Scaling.Mean != nil {
					floats.Sub(row[:size], p.Scaling.Mean)
				}
				if p.Scaling.Divisor != nil {
					floats.Div(row[:size], p.Scaling.Divisor)
				}
				if p.Penalized {
					row[size] = 1
				}
				if part.Labels != nil {
					row[size+1+classes[part.Classes[part.Labels[i]]]] = 1
				} else {
					copy(row[size+1:], part.Targets.Row(i))
				}
				floats.Sub(row, centre)
				weights[i] = part.Weight(i)
			}
			if visit(batch.Slice(0, len(weights), 0, len(centre)).(*mat.Dense), weights); ctx.Err() != nil {
				break
			}
		}
		return nil
	})
}

func (p Problem) mean(ctx context.Context, width int) ([]float64, error) {
	mean, total := make([]float64, width), 0.0
	err := p.each(ctx, make([]float64, width), func(rows *mat.Dense, weights []float64) {
		for i, weight := range weights {
			floats.AddScaled(mean, weight, rows.RawRowView(i))
			total += weight
		}
	})
	floats.Scale(1/total, mean)
	return mean, err
}

// eachWeighted is each, with every row multiplied by the root of its weight.
func (p Problem) eachWeighted(ctx context.Context, centre []float64, visit func(*mat.Dense)) error {
	return p.each(ctx, centre, func(rows *mat.Dense, weights []float64) {
		for i, weight := range weights {
			floats.Scale(math.Sqrt(weight), rows.RawRowView(i))
		}
		visit(rows)
	})
}

// all returns every weighted row, above spare rows of zeros.
func (p Problem) all(ctx context.Context, centre []float64, rows, spare int) (*mat.Dense, error) {
	all, top := mat.NewDense(rows+spare, len(centre), nil), 0
	return all, p.eachWeighted(ctx, centre, func(batch *mat.Dense) {
		copied, _ := all.Slice(top, rows+spare, 0, len(centre)).(*mat.Dense).Copy(batch)
		top += copied
	})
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

func (p Problem) byCholesky(ctx context.Context, centre []float64, columns int) (Solution, error) {
	// gonum's general product is parallel and blocked, and so beats its symmetric
	// one. It is used on the blocks of the upper half.
	const side = 128
	sums := mat.NewDense(columns, len(centre), nil)
	err := p.eachWeighted(ctx, centre, func(batch *mat.Dense) {
		part := func(m *mat.Dense, i0, i1, j0, j1 int) blas64.General {
			return m.Slice(i0, i1, j0, j1).(*mat.Dense).RawMatrix()
		}
		for n, i := batch.RawMatrix().Rows, 0; i < columns; i += side {
			end := min(i+side, columns)
			blas64.Gemm(blas.Trans, blas.NoTrans, 1, part(batch, 0, n, i, end), part(batch, 0, n, i, len(centre)), 1, part(sums, i, end, i, len(centre)))
		}
	})
	if err != nil {
		return Solution{}, err
	}
	penalty := func(j int) float64 { return p.penalty(j, columns) }
	return solveSymmetric(sums, penalty, sums.Slice(0, columns, columns, len(centre)))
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
	if w.Apply(divide, b); !cholesky.Factorize(scaled) || cholesky.SolveTo(&w, &w) != nil {
		return Solution{}, ErrUnresolved
	}
	w.Apply(divide, &w)
	return Solution{Weights: &w, Method: "Cholesky", Error: cholesky.Cond() * 0x1p-53}, nil
}
