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
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

const (
	// A block is taken in parts of about partScores scores, to bound their memory.
	partScores  = 1 << 22
	minPartRows = 1 << 10
	maxPartRows = 1 << 14
	// projectedRows is how many rows a thread projects on the eigenvectors at a time.
	projectedRows = 480
	// preciseRows is the most doubtful rows in one double-double solve.
	preciseRows = 2048

	// float64Noise bounds the relative error of a short float64 computation.
	float64Noise = 8 * ladder.Float64Unit
	// leastEigenvalue is how far Λ + λ must exceed the spectrum's noise for a first-order error bound to hold.
	leastEigenvalue = 100
)

// leverages finds h = w·zᵀ(G + λI)⁻¹z for every λ at once, from G = VΛVᵀ: it is
// the sum of (zᵀv)² / (Λ + λ). Where the eigenvectors' error is not small beside
// 1 − h, the row goes to the ladder's double-double factor instead.
type leverages struct {
	*fitting
	*tally
	sums     *sums.Sums
	lambdas  []float64
	decisive [][]int // for each λ, rows whose 1 − h is lost even in double-double
	spectrum spectrum

	// Each λ that could be solved has a model in the batch.
	batch    *scoring.Batch
	setting  []int        // each model's place among the lambdas
	norms    []float64    // of each model's weights, relative to the outputs
	inverses linalg.Dense // for each model, a row of 1/(Λ + λ) and one of its square
}

// leaveOutPrimal is [Settings.leaveOut] for single rows, in the primal form.
func (f *fitting) leaveOutPrimal(ctx context.Context, plan folding.Plan, lambdas []float64) ([]HeldOut, error) {
	fits, err := f.eachLambda(ctx, lambdas)
	if err != nil {
		return nil, err
	}
	s, err := f.run.Sum(ctx, sums.Float64)
	if err != nil {
		return nil, err
	}
	t, err := f.newTally(ctx, f.run.Data, plan, s.Classes, len(lambdas))
	if err != nil {
		return nil, err
	}
	l := &leverages{fitting: f, tally: t, sums: s, lambdas: lambdas, decisive: make([][]int, len(lambdas))}
	var models []*scoring.Model
	for setting, fit := range fits {
		l.results[setting].Err = fit.Err
		if fit.Err == nil {
			models = append(models, fit.Model)
			l.setting = append(l.setting, setting)
		}
	}
	if models == nil {
		return l.results, nil
	}
	l.batch = scoring.NewBatch(models)
	l.spectrum = f.decompose(ctx, s)
	l.invertEigenvalues()
	l.findNorms()
	if err := l.addRows(ctx); err != nil {
		return nil, err
	}
	return l.results, l.refit(ctx)
}

// invertEigenvalues sets the inverses.
func (l *leverages) invertEigenvalues() {
	l.inverses = linalg.NewDense(2*len(l.setting), len(l.spectrum.values))
	for n, setting := range l.setting {
		inverses := l.inverses.Row(2 * n)
		squares := l.inverses.Row(2*n + 1)
		for v, value := range l.spectrum.values {
			penalized := value + l.lambdas[setting]
			inverses[v] = 1 / penalized
			squares[v] = 1 / penalized / penalized
		}
	}
}

// findNorms sets the norms. One is infinite if, at its λ, no row can be trusted to the eigenvectors.
func (l *leverages) findNorms() {
	_, totals := l.sums.CrossAbout(l.Engine, l.sums.Centre())
	squares := totals.Hi.Slice(1, totals.Hi.Rows, 1, 2).View().Clone().Data // of each output, about its mean
	spread := math.Sqrt(floats.Sum(squares) / l.sums.Weight().Hi)
	for n, m := range l.batch.Models {
		lambda := l.lambdas[l.setting[n]]
		isLost := func(value float64) bool { return value+lambda < leastEigenvalue*l.spectrum.noise }
		norm := frobeniusNorm(m.Weights.Hi) / max(spread, math.SmallestNonzeroFloat64)
		if slices.ContainsFunc(l.spectrum.values, isLost) {
			norm = math.Inf(1)
		}
		l.norms = append(l.norms, norm)
	}
}

func frobeniusNorm(d linalg.Dense) float64 {
	var m mat.Dense
	m.SetRawMatrix(blas64.General(d))
	return mat.Norm(&m, 2)
}

// quadraticForms returns, for each row and model, zᵀ(G + λI)⁻¹z and zᵀ(G + λI)⁻²z.
func (l *leverages) quadraticForms(x linalg.View) linalg.Dense {
	rows, cols := x.Dims()
	count := len(l.spectrum.values)
	forms := linalg.NewDense(rows, l.inverses.Rows)
	serial := linalg.Engine{Backend: l.Engine.Backend, Threads: 1}
	workers.Of(l.Engine).Batches(rows, projectedRows, func(from, to int) {
		scratch := memory.Borrow((to - from) * count)
		defer scratch.Release()
		z := l.run.Map.Expand(serial, x.Slice(from, to, 0, cols), nil).Shifted(l.spectrum.origin)
		projected := linalg.Dense{Rows: to - from, Cols: count, Stride: count, Data: scratch.Data}
		scoring.Affine(serial, projected, z, l.spectrum.vectors.View(), l.spectrum.constant)
		floats.Mul(projected.Data, projected.Data)
		serial.Mul(forms.Slice(from, to, 0, forms.Cols), projected.View(), l.inverses.View().T())
	})
	return forms
}

// interceptLeverage returns the leverage that a free intercept gives to each unit of weight.
func (l *leverages) interceptLeverage() dd.Float {
	if l.Intercept == FreeIntercept {
		return l.sums.Weight().Inverse()
	}
	return dd.Float{}
}

// A heldPart is some consecutive rows, each of which is to be left out.
type heldPart struct {
	x        linalg.View
	firstRow int
	labels   []heldRow
	scores   linalg.Dense // by the models that were fitted to all the rows
	forms    linalg.Dense // from [leverages.quadraticForms]
}

// addRows tallies every row's held-out scores, in one pass.
func (l *leverages) addRows(ctx context.Context) error {
	partRows := min(max(partScores/l.batch.Width(), minPartRows), maxPartRows)
	return datasets.Each(ctx, l.run.Data, func(block datasets.Block, firstRow int) error {
		for part := range block.Parts(partRows) {
			if err := l.addPart(ctx, part, firstRow); err != nil {
				return err
			}
			firstRow += part.Len()
		}
		return nil
	})
}

// addPart tallies some rows, with the models side by side.
func (l *leverages) addPart(ctx context.Context, block datasets.Block, firstRow int) error {
	width := l.batch.Width()
	scratch := memory.Borrow(block.Len() * width)
	defer scratch.Release()
	scores := linalg.Dense{Rows: block.Len(), Cols: width, Stride: width, Data: scratch.Data}
	if !l.batch.Score(l.Engine, block.X, scores, nil) {
		return l.batch.Models[0].ExplainNonFinite(block.X, l.run.Data.Schema(), 0)
	}
	part := &heldPart{
		x:        block.X,
		firstRow: firstRow,
		labels:   l.rowsOf(block, l.sums.Classes),
		scores:   scores,
		forms:    l.quadraticForms(block.X),
	}
	failures := make([]error, len(l.setting))
	workers.Of(l.Engine).For(len(l.setting), func(n int) {
		setting := l.setting[n]
		doubtful := l.addInFloat64(n, part)
		for listed := range slices.Chunk(doubtful, preciseRows) {
			if failures[n] != nil || l.results[setting].Err != nil {
				break
			}
			failures[n] = l.addPrecisely(ctx, setting, part, listed)
		}
	})
	return errors.Join(failures...)
}

// addInFloat64 tallies, for model n, the rows that the eigenvectors settle. It returns the others.
func (l *leverages) addInFloat64(n int, part *heldPart) (doubtful []int) {
	fromIntercept := l.interceptLeverage().Hi
	wantsScores := l.results[l.setting[n]].Of(0).WantsScores()
	for i, row := range part.labels {
		form, squaredForm := part.forms.At(i, 2*n), part.forms.At(i, 2*n+1)
		slack := 1 - row.weight*(form+fromIntercept) // 1 − h
		// To first order, the two terms are the errors in h and in the fitted value.
		doubt := l.spectrum.noise*(row.weight*squaredForm+math.Sqrt(squaredForm)*l.norms[n]) + float64Noise
		settled := doubt <= ladder.Tolerance*slack
		if row.weight > 0 && !settled {
			doubtful = append(doubtful, i)
			continue
		}
		// The held-out scores are y − (y − ŷ)/(1 − h), or (ŷ − h·y)/(1 − h).
		scores := part.scores.Row(i)[l.batch.Starts[n]:l.batch.Starts[n+1]]
		for k, y := range row.targets {
			scores[k] = y - (y-scores[k])/slack
		}
		if row.targets == nil && row.weight > 0 {
			scores[row.class] -= 1 - slack
			if wantsScores { // the best class alone needs no division
				floats.Scale(1/slack, scores)
			}
		}
		l.add(l.setting[n], row, scores)
	}
	return doubtful
}
