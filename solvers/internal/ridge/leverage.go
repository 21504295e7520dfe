package ridge

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// leverages finds h = w·zᵀ(G + λI)⁻¹z for every λ at once, from G = VΛVᵀ: it is
// the sum of (zᵀv)² / (Λ + λ). Where the eigenvectors' error is not small beside
// 1 − h, the row goes to the ladder's double-double factor instead.
type leverages struct {
	*fitting
	*tally
	sums     *sums.Sums
	lambdas  []float64
	bank     *scoring.Batch
	setting  []int     // of each model in the bank
	decisive [][]int   // for each λ, rows whose 1 − h is lost even in double-double
	norms    []float64 // of each model's weights, relative to the outputs

	origin   []float64
	vectors  linalg.Dense // a row for each eigenvector, on the unscaled features
	constant []float64    // their parts on a penalized constant
	inverses linalg.Dense // for each model, a row of 1/(Λ + λ) and one of its square
	noise    float64      // the eigendecomposition's backward error
}

func (f *fitting) leaveOutPrimal(ctx context.Context, lambdas []float64) ([]HeldOut, error) {
	outcomes, err := f.eachLambda(ctx, lambdas)
	if err != nil {
		return nil, err
	}
	l := &leverages{fitting: f, lambdas: lambdas, decisive: make([][]int, len(lambdas))}
	if l.sums, err = f.t.Sum(ctx, sums.Float64); err != nil {
		return nil, err
	}
	if l.tally, err = f.newTally(ctx, f.t.Data, l.sums.Classes, len(lambdas)); err != nil {
		return nil, err
	}
	var models []*scoring.Model
	for i, o := range outcomes {
		if l.results[i].Err = o.Err; o.Err == nil {
			models, l.setting = append(models, o.Model), append(l.setting, i)
		}
	}
	if models == nil {
		return l.results, nil
	}
	l.bank = scoring.NewBatch(models)
	l.decompose(ctx)
	err = datasets.Each(ctx, f.t.Data, func(block datasets.Block, firstRow int) error {
		for part := range block.Parts(min(max(1<<22/l.bank.Width(), 1024), 1<<14)) {
			if err := l.addPart(ctx, part, firstRow); err != nil {
				return err
			}
			firstRow += part.Len()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return l.results, l.refit(ctx)
}

// decompose takes the eigenvectors of the scaled Gram matrix's columns that vary.
func (l *leverages) decompose(ctx context.Context) {
	p, c, size := l.primal(ctx, 0), l.constants(), l.t.Map.Size()
	s := p.system(l.sums, false, l.fits)
	defer s.Release()
	divisors := slices.Repeat([]float64{1}, c+size)
	copy(divisors[c:], l.t.Map.Pending().Divisor)
	rescale.Symmetric(workers.Kernels(l.Engine), s.A, features.Scaling{Divisor: divisors}, dd.Of(1))
	kept := slices.DeleteFunc(indices.Sequence(c+size), func(j int) bool { return s.A.Hi.At(j, j) == 0 })

	var eigen mat.EigenSym
	var vectors mat.Dense
	var values []float64
	gram := linalg.NewDense(len(kept), len(kept))
	moments.CopyUpper(gram, s.A.Hi, kept)
	if len(kept) > 0 && scoring.AllFinite(gram.View()) && eigen.Factorize(mat.NewSymDense(len(kept), gram.Data), true) {
		eigen.VectorsTo(&vectors)
		values = eigen.Values(nil)
		largest := floats.Max(values)
		for j, summed := range s.Summed {
			largest = max(largest, summed/divisors[j]/divisors[j])
		}
		l.noise = 8 * ladder.Float64Unit * largest
	} else if len(kept) > 0 {
		l.noise = math.Inf(1)
	}
	all := linalg.NewDense(len(values), c+size)
	l.vectors, l.constant = all.Slice(0, all.Rows, c, c+size), make([]float64, len(values))
	for v := range values {
		for i, j := range kept {
			all.Row(v)[j] = vectors.At(i, v) / divisors[j]
		}
		l.constant[v] = float64(c) * all.At(v, 0)
	}
	if l.origin = make([]float64, size); l.Intercept == FreeIntercept {
		l.origin = l.sums.Standardization().Mean
	}

	l.inverses = linalg.NewDense(2*len(l.setting), len(values))
	_, totals := l.sums.CrossAbout(l.Engine, l.sums.Centre())
	spread := math.Sqrt(floats.Sum(totals.Hi.Slice(1, totals.Hi.Rows, 1, 2).View().Clone().Data) / l.sums.Weight().Hi)
	for n, m := range l.bank.Models {
		lambda, norm := l.lambdas[l.setting[n]], mat.Norm(asGonum(m.Weights.Hi), 2)/max(spread, math.SmallestNonzeroFloat64)
		for v, value := range values {
			l.inverses.Row(2 * n)[v], l.inverses.Row(2*n + 1)[v] = 1/(value+lambda), 1/(value+lambda)/(value+lambda)
			if value+lambda < 100*l.noise {
				norm = math.Inf(1) // no row can be trusted to the eigenvectors
			}
		}
		l.norms = append(l.norms, norm)
	}
}

// quadraticForms returns, for each row and model, zᵀ(G + λI)⁻¹z and zᵀ(G + λI)⁻²z.
func (l *leverages) quadraticForms(x linalg.View) linalg.Dense {
	const chunk = 480
	rows, cols := x.Dims()
	forms, e := linalg.NewDense(rows, l.inverses.Rows), linalg.Engine{Backend: l.Engine.Backend, Threads: 1}
	workers.Of(l.Engine).Batches(rows, chunk, func(from, to int) {
		scratch := memory.Borrow((to - from) * l.vectors.Rows)
		defer scratch.Release()
		projected := linalg.Dense{Rows: to - from, Cols: l.vectors.Rows, Stride: l.vectors.Rows, Data: scratch.Data}
		scoring.Affine(e, projected, l.t.Map.Expand(e, x.Slice(from, to, 0, cols), nil).Shifted(l.origin), l.vectors.View(), l.constant)
		floats.Mul(projected.Data, projected.Data)
		e.Mul(forms.Slice(from, to, 0, forms.Cols), projected.View(), l.inverses.View().T())
	})
	return forms
}

// share returns the leverage that a free intercept gives to each unit of weight.
func (l *leverages) share() dd.Float {
	if l.Intercept == FreeIntercept {
		return l.sums.Weight().Inverse()
	}
	return dd.Float{}
}

func (l *leverages) addPart(ctx context.Context, part datasets.Block, firstRow int) error {
	scratch := memory.Borrow(part.Len() * l.bank.Width())
	defer scratch.Release()
	scores := linalg.Dense{Rows: part.Len(), Cols: l.bank.Width(), Stride: l.bank.Width(), Data: scratch.Data}
	if !l.bank.Score(l.Engine, part.X, scores, nil) {
		return l.bank.Models[0].ExplainNonFinite(part.X, l.t.Data.Schema(), 0)
	}
	forms, rows, share := l.quadraticForms(part.X), l.rowsOf(part, l.sums.Classes), l.share().Hi
	failures := make([]error, len(l.setting))
	workers.Of(l.Engine).For(len(l.setting), func(n int) {
		var doubtful []int
		for i, row := range rows {
			slack, squared := 1-row.weight*(forms.At(i, 2*n)+share), forms.At(i, 2*n+1)
			// To first order, these are the errors in h and in the fitted value.
			if doubt := l.noise*(row.weight*squared+math.Sqrt(squared)*l.norms[n]) + 8*ladder.Float64Unit; row.weight > 0 && !(doubt <= ladder.Tolerance*slack) {
				doubtful = append(doubtful, i)
				continue
			}
			// The held-out scores are y − (y − ŷ)/(1 − h), or (ŷ − h·y)/(1 − h).
			own := scores.Row(i)[l.bank.Starts[n]:l.bank.Starts[n+1]]
			for k, y := range row.targets {
				own[k] = y - (y-own[k])/slack
			}
			if row.targets == nil && row.weight > 0 {
				own[row.class] -= 1 - slack
			}
			l.add(l.setting[n], row, own)
		}
		for batch := range slices.Chunk(doubtful, 2048) {
			if failures[n] == nil && l.results[l.setting[n]].Err == nil {
				failures[n] = l.addPrecisely(ctx, l.setting[n], part, firstRow, rows, batch)
			}
		}
	})
	return errors.Join(failures...)
}

func asGonum(d linalg.Dense) *mat.Dense {
	var m mat.Dense
	m.SetRawMatrix(blas64.General(d))
	return &m
}
