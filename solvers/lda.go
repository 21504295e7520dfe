package solvers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// LDA is linear discriminant analysis: [QDA] with one covariance, pooled over the
// classes, which leaves the scores linear.
//
// With no Reg, it first drops the columns that are constant over all rows or
// depend on those before them; [Summary] counts them.
type LDA struct {
	Setup
	// Reg makes the covariance (1 − Reg)·Σ + Reg·I.
	Reg float64
}

// Fit implements [Method].
func (l LDA) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	t, err := l.prepareClassifier(ctx, LDAName, data)
	if err = cmp.Or(checkReg(l.Reg), err); err != nil {
		return nil, err
	}
	defer t.release()
	size := t.m.Size()
	if err := l.CheckMemory(44*float64(size)*float64(size), fmt.Sprintf("lda on %d features", size)); err != nil {
		return nil, err
	}
	s, kept, within, err := l.pooledScatter(ctx, t)
	if err != nil {
		return nil, err
	}
	regularize(within, s.Weight().Hi, t.m.Pending(), l.Reg)
	u := submatrix(within, kept)
	if weak := weakPivots(t.Engine, u, singularShare); weak != nil {
		return nil, cmp.Or[error](ctx.Err(), &SingularError{Column: featureName(s.Schema, t.m, kept[weak[0]]), Reg: l.Reg})
	}

	// Measuring from the centre takes the same amount from every class's score.
	means, shares := classMeans(s, t.m.Pending()), classShares(s)
	centre, solved := weightedMean(means, shares), linalg.NewDense(len(kept), len(shares))
	for i, j := range kept {
		for k := range shares {
			solved.Row(i)[k] = means.At(k, j) - centre[j]
		}
	}
	t.Engine.SolveCholesky(linalg.Triangular{Stored: u}, solved)
	p := parameters(LDAName, s.Schema, t.m, s.Classes)
	p.Weights, p.Intercept = linalg.NewDense(len(shares), size), make([]float64, len(shares))
	for k, share := range shares {
		w := p.Weights.Row(k)
		for i, j := range kept {
			w[j] = solved.At(i, k)
		}
		p.Intercept[k] = math.Log(share) - (floats.Dot(w, means.Row(k))+floats.Dot(w, centre))/2
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return newModel(p, l.Engine, Summary{Rows: s.Schema.Rows, Dropped: size - len(kept)})
}

// pooledScatter returns the columns to keep, and the scatter about the classes'
// means. That is the scatter about the centre less the means' own, which keeps
// memory from growing with the classes. If it cancels, the rows are summed again.
func (l LDA) pooledScatter(ctx context.Context, t *training) (s *sums.Sums, kept []int, within linalg.Dense, err error) {
	e, size := t.Engine, t.m.Size()
	for _, precision := range []sums.Precision{sums.Float64, sums.DoubleDouble} {
		if s, err = t.sum(ctx, precision); err != nil {
			return nil, nil, within, err
		}
		centre, scatter := s.Mean(0), linalg.NewDD(size, size, true)
		s.GramAbout(e, scatter, centre, false)
		if kept = datasets.Sequence(size); l.Reg == 0 {
			kept = independentColumns(e, scatter.Hi)
		}

		cross, totals := s.CrossAbout(e, sums.Origin{Features: centre})
		classSums, offsets := cross.Slice(1, cross.Hi.Rows, 0, size), linalg.NewDD(len(s.Classes), size, true)
		for k := range s.Classes {
			e.Kernels().ScaleAddPairs(offsets.Row(k), kernels.Pairs{}, classSums.Row(k), totals.At(1+k, 0).Inverse())
		}
		e.MulAddDD(linalg.DDProduct{C: scatter, A: classSums, B: offsets, Sign: -1, Upper: true})
		within = scatter.Hi
		cancelled := func(limit float64) func(int) bool {
			return func(j int) bool { return within.At(j, j) < limit*s.Gram.Hi.At(j, j) }
		}
		if s.Precision == sums.Float64 && slices.ContainsFunc(kept, cancelled(1e-4)) {
			continue
		}
		for _, j := range kept {
			if cancelled(1e-24)(j) {
				within.Row(j)[j] = 0 // what is left is rounding
			}
		}
		break
	}
	return s, kept, within, needClasses(s.Schema, s.Classes)
}

// independentColumns returns the columns of a scatter matrix that are neither
// constant nor dependent on those before them.
func independentColumns(e linalg.Engine, scatter linalg.Dense) []int {
	kept := slices.DeleteFunc(datasets.Sequence(scatter.Rows), func(j int) bool { return !(scatter.At(j, j) > 0) })
	for !e.Cancelled() {
		// A trace of ridge lets the factorization pass over dependent columns, and
		// so find nearly all of them at once.
		part := submatrix(scatter, kept)
		for i := range kept {
			part.Row(i)[i] *= 1 + singularShare/1000
		}
		weak := weakPivots(e, part, 10*singularShare)
		if weak == nil {
			break
		}
		for _, i := range slices.Backward(weak) {
			kept = slices.Delete(kept, i, i+1)
		}
	}
	return kept
}

// submatrix copies the upper half of the listed rows and columns, which ascend.
func submatrix(a linalg.Dense, kept []int) linalg.Dense {
	part := linalg.NewDense(len(kept), len(kept))
	for i, from := range kept {
		row, source := part.Row(i)[i:], a.Row(from)
		for n, j := range kept[i:] {
			row[n] = source[j]
		}
	}
	return part
}
