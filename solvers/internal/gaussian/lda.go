package gaussian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// LDA fits linear discriminant analysis, with the covariance (1 − reg)·Σ + reg·I.
func LDA(ctx context.Context, t *training.Run, reg float64) (*Fitted, error) {
	defer t.Release()
	fitted, err := (&ldaFit{Run: t, reg: reg}).climb(ctx)
	return fitted, cmp.Or(ctx.Err(), err)
}

// An ldaFit holds the latest, and most precise, of the statistics that LDA has tried.
type ldaFit struct {
	*training.Run
	reg float64

	classes       []string
	rows          int
	means         moments.ClassMeans
	total, within moments.Scatter // about the mean of all rows, and about each row's class's
}

// climb tries ever more precise statistics, until some give a model.
func (f *ldaFit) climb(ctx context.Context) (*Fitted, error) {
	if err := f.sumTogether(ctx, sums.Float64); err != nil {
		return nil, err
	}
	// A refusal from float64 sums may be their own fault.
	if model, err := f.solveQuickly(ctx); model != nil || err != nil && f.total.Precision > sums.Float64 {
		return model, err
	}

	if f.total.Precision == sums.Float64 {
		if err := f.sumTogether(ctx, sums.DoubleDouble); err != nil {
			return nil, err
		}
	}
	model, err := f.solvePrecisely()
	if errors.As(err, new(*SingularError)) && f.cancelled() {
		if err := f.sumApart(ctx); err != nil {
			return nil, err
		}
		return f.solvePrecisely()
	}
	return model, err
}

// solveQuickly solves in float64, or else returns no model.
func (f *ldaFit) solveQuickly(ctx context.Context) (*Fitted, error) {
	if f.reg > 0 {
		return f.solve(indices.Sequence(f.Map.Size()), false)
	}
	kept := f.total.Varying()
	if model, err := f.solve(kept, false); model != nil || err != nil {
		return model, err
	}
	dependent, err := f.dependentAmong(ctx, f.total.Suspects(f.Engine, kept))
	if dependent == nil {
		return nil, err
	}
	return f.solve(moments.Without(kept, dependent), false)
}

// dependentAmong returns those of the listed columns that depend on others in the list. If the
// sums are too coarse to tell, it sums those columns again, unless they are most of them.
func (f *ldaFit) dependentAmong(ctx context.Context, listed []int) (dependent []int, err error) {
	part := f.total.Pick(listed, true)
	if !part.ShowsNoise() {
		if f.Map.Expands() || 2*len(listed) > f.Map.Size() {
			return nil, nil
		}
		options := sums.Options{Engine: f.Engine, Precision: sums.DoubleDouble}
		s, err := sums.Of(ctx, stream.SelectColumns(f.Data, listed), options)
		if err != nil {
			return nil, err
		}
		part = moments.NewScatter(f.Engine, s, part.Matrix)
	}
	for _, i := range moments.Without(indices.Sequence(len(listed)), part.Independent(f.Engine)) {
		dependent = append(dependent, listed[i])
	}
	return dependent, nil
}

// sumTogether finds the scatter within the classes as the total less that between
// them, which keeps memory from growing with the classes.
func (f *ldaFit) sumTogether(ctx context.Context, precision sums.Precision) error {
	size := f.Map.Size()
	work := fmt.Sprintf("lda on %d features in %v", size, precision)
	if err := f.CheckMemory(budget.LDA(size, precision > sums.Float64), work); err != nil {
		return err
	}
	s, err := f.Sum(ctx, precision)
	if err != nil {
		return err
	}
	f.classes, f.rows, f.means = s.Classes, s.Schema.Rows, moments.MeansOf(workers.Kernels(f.Engine), s)
	f.total = moments.NewScatter(f.Engine, s, f.BorrowSquare(size))
	f.within = f.total
	f.within.Matrix = f.BorrowSquare(size)
	f.within.Matrix.CopyFrom(f.total.Matrix, false)
	f.means.AddBetween(f.Engine, f.within.Matrix, -1)
	return training.NeedClasses(s.Schema, s.Classes)
}

// cancelled reports whether the classes lie so far apart that summing them together
// cost the scatter within them many of its digits.
func (f *ldaFit) cancelled() bool {
	for j, column := range f.within.Columns {
		if column.Summed > 1e6*f.within.Matrix.Hi.At(j, j) {
			return true
		}
	}
	return false
}

// sumApart sums each class about its own mean, so that the scatter within them loses nothing.
func (f *ldaFit) sumApart(ctx context.Context) error {
	_, parts, err := sumByClass(ctx, f.Run, sums.DoubleDouble, nil)
	if err != nil {
		return err
	}
	f.means = moments.MeansOf(workers.Kernels(f.Engine), parts...)
	f.within.Columns = slices.Clone(f.within.Columns)
	for j := range f.within.Columns {
		f.within.Columns[j].Summed = 0
	}
	for k, s := range parts {
		s.GramAbout(f.Engine, f.within.Matrix, s.Mean(0), k > 0)
		for j := range f.within.Columns {
			f.within.Columns[j].Summed += s.Gram.Hi.At(j, j)
		}
	}
	return nil
}

// solvePrecisely drops the dependent columns, and solves for the rest: in float64 if
// they were all that stood in its way, and otherwise in double-double.
func (f *ldaFit) solvePrecisely() (*Fitted, error) {
	kept := indices.Sequence(f.Map.Size())
	if f.reg == 0 && f.total.Overflowed() < 0 {
		kept = f.total.Independent(f.Engine)
	}
	if model, err := f.solve(kept, false); model != nil || err != nil {
		return model, err
	}
	return f.solve(kept, true)
}

// solve returns the model on the kept columns. In float64 it may return neither a model
// nor an error. The scores are measured from the centre μ, which takes the same amount
// from every class's:
//
//	wₖ = Σ⁻¹(μₖ − μ),    gₖ(x) = log πₖ + wₖᵀ(x − (μₖ + μ)/2)
func (f *ldaFit) solve(kept []int, precise bool) (*Fitted, error) {
	e, backend, size, classes := f.Engine, workers.Kernels(f.Engine), f.Map.Size(), len(f.classes)
	factor, err := factorCovariance(f.Run, e, f.within.Pick(kept, precise), f.reg, "")
	if factor == nil {
		return nil, err
	}
	scaler := rescale.New(backend, f.Map.Pending(), size)
	scaled := f.means.Scaled(scaler)
	centre := scaled.Centre(backend)
	solved := ddmat.New(len(kept), classes, precise)
	for i, j := range kept {
		row := solved.Row(i)
		for k := range classes {
			row.Set(k, scaled.Means.At(k, j).Sub(centre.At(j)))
		}
	}
	factor.Forward(e, solved)
	whitened := ddmat.New(classes, len(kept), precise)
	whitened.CopyFrom(solved, true)
	factor.Backward(e, solved)

	weights, intercept := ddmat.New(classes, size, true), ddmat.NewVector(classes)
	deviations, total := make([]float64, size), scaled.Total()
	for i, j := range kept {
		deviations[j] = factor.deviations[i]
		for k := range classes {
			weights.Set(k, j, solved.At(i, k))
		}
	}
	for k, weight := range scaled.Weights {
		logPrior := dd.Of(math.Log(weight.Div(total).Hi))
		intercept.Set(k, logPrior.Add(midpointScore(backend, weights.Row(k), scaled.Means.Row(k), centre)))
	}

	// Each class's solve is rounded apart, and its error is then multiplied by a row's
	// distance from the centre. Scoring adds its own, which grows with any offset.
	distance, farthest := farthestRow(whitened.Hi)
	solveGrowth := scoring.LargestAbsoluteDot(weights.Hi, deviations) * distance
	scoreGrowth := scoring.LargestAbsoluteDot(weights.Hi, floats.AddTo(deviations, deviations, scaler.Extents(scaled.Means.Hi)))
	if !precise && !(solveGrowth*ladder.Float64Unit <= ladder.Tolerance/10) {
		return nil, nil
	}
	if lost := (solveGrowth + scoreGrowth) * ladder.DoubleUnit; lost > ladder.Tolerance && lost > ladder.Tolerance*leastSeparation(backend, whitened) {
		return nil, fmt.Errorf("class %q lies so far from the others, or from zero, beside the spread within the classes, "+
			"that not even double-double can tell the closest two apart; look for a wrong cell, or subtract an offset", f.classes[farthest])
	}

	p := scoring.Define(scoring.LogOdds, f.Data.Schema(), f.Map, f.classes)
	p.SetWeights(weights, intercept, precise || scoring.ScoresMayCancel(scoreGrowth, size))
	fitted := &Fitted{Rows: f.rows, Precise: precise}
	if len(kept) < size {
		names := f.Map.Names(p.Schema.Columns)
		for _, j := range moments.Without(indices.Sequence(size), kept) {
			fitted.Dropped = append(fitted.Dropped, names[j])
		}
	}
	if fitted.Model, err = scoring.New(p, f.Engine); err != nil {
		return nil, err
	}
	return fitted, nil
}

// farthestRow returns the largest Euclidean norm of a row, and that row's number.
func farthestRow(rows linalg.Dense) (norm float64, row int) {
	for k := range rows.Rows {
		if own := floats.Norm(rows.Row(k), 2); own > norm {
			norm, row = own, k
		}
	}
	return norm, row
}

// leastSeparation returns the least squared distance between two rows. For whitened means,
// that is the size of the log odds between the two closest classes.
func leastSeparation(backend *micro.Backend, rows ddmat.Matrix) float64 {
	least, difference := math.Inf(1), ddmat.NewVector(rows.Hi.Cols)
	for k := range rows.Hi.Rows {
		for other := range k {
			backend.ScaleAddPairs(difference, rows.Row(k), rows.Row(other), dd.Of(-1))
			least = min(least, floats.Dot(difference.Hi, difference.Hi))
		}
	}
	return least
}
