package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// LDA is linear discriminant analysis: [QDA] with one covariance, pooled over the
// classes, which leaves the scores linear.
//
// With no Reg, it first drops the columns that are constant over all rows or depend on
// those before them, to within the rounding of their stored values; [Summary] names them.
//
// It works in float64 if that promises six digits, and otherwise in double-double, for
// which it may read the rows again. Failing both, the error is a [*SingularError], or
// one that names a class that lies too far from the others.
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
	model, err := (&ldaFit{training: t, reg: l.Reg}).climb(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return model, nil
}

// An ldaFit holds the latest, and most precise, of the statistics that LDA has tried.
type ldaFit struct {
	*training
	reg float64

	classes       []string
	rows          int
	means         classMeans
	total, within scatter // about the mean of all rows, and about each row's class's
}

// climb tries ever more precise statistics, until some give a model.
func (f *ldaFit) climb(ctx context.Context) (*Model, error) {
	if err := f.sumTogether(ctx, sums.Float64); err != nil {
		return nil, err
	}
	// A refusal from float64 sums may be their own fault.
	if model, err := f.solveQuickly(ctx); model != nil || err != nil && f.total.precision > sums.Float64 {
		return model, err
	}

	if f.total.precision == sums.Float64 {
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
func (f *ldaFit) solveQuickly(ctx context.Context) (*Model, error) {
	if f.reg > 0 {
		return f.solve(indices.Sequence(f.m.Size()), false)
	}
	kept := f.total.varying()
	if model, err := f.solve(kept, false); model != nil || err != nil {
		return model, err
	}
	dependent, err := f.dependentAmong(ctx, f.total.suspects(f.Engine, kept))
	if dependent == nil {
		return nil, err
	}
	return f.solve(without(kept, dependent), false)
}

// dependentAmong returns those of the listed columns that depend on others in the list. If the
// sums are too coarse to tell, it sums those columns again, unless they are most of them.
func (f *ldaFit) dependentAmong(ctx context.Context, listed []int) (dependent []int, err error) {
	part := f.total.pick(listed, true)
	if !part.showsNoise() {
		if f.m.Expands() || 2*len(listed) > f.m.Size() {
			return nil, nil
		}
		options := sums.Options{Engine: f.Engine, Precision: sums.DoubleDouble}
		s, err := sums.Of(ctx, stream.SelectColumns(f.data, listed), options)
		if err != nil {
			return nil, err
		}
		part = newScatter(f.Engine, s, part.matrix)
	}
	for _, i := range without(indices.Sequence(len(listed)), part.independent(f.Engine)) {
		dependent = append(dependent, listed[i])
	}
	return dependent, nil
}

// without returns the numbers of a list that are not in another, which ascends.
func without(list, others []int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(j int) bool {
		_, found := slices.BinarySearch(others, j)
		return found
	})
}

// sumTogether finds the scatter within the classes as the total less that between
// them, which keeps memory from growing with the classes.
func (f *ldaFit) sumTogether(ctx context.Context, precision sums.Precision) error {
	size, bytesEach := f.m.Size(), 48.0
	if precision > sums.Float64 {
		bytesEach = 80
	}
	work := fmt.Sprintf("lda on %d features in %v", size, precision)
	if err := f.CheckMemory(bytesEach*float64(size)*float64(size), work); err != nil {
		return err
	}
	s, err := f.sum(ctx, precision)
	if err != nil {
		return err
	}
	f.classes, f.rows, f.means = s.Classes, s.Schema.Rows, meansOf(workers.Kernels(f.Engine), s)
	f.total = newScatter(f.Engine, s, f.borrowSquare(size))
	f.within = f.total
	f.within.matrix = f.borrowSquare(size)
	f.within.matrix.CopyFrom(f.total.matrix, false)
	f.means.addBetween(f.Engine, f.within.matrix, -1)
	return needClasses(s.Schema, s.Classes)
}

// cancelled reports whether the classes lie so far apart that summing them together
// cost the scatter within them many of its digits.
func (f *ldaFit) cancelled() bool {
	for j, column := range f.within.columns {
		if column.summed > 1e6*f.within.matrix.Hi.At(j, j) {
			return true
		}
	}
	return false
}

// sumApart sums each class about its own mean, so that the scatter within them loses nothing.
func (f *ldaFit) sumApart(ctx context.Context) error {
	_, parts, err := f.sumByClass(ctx, sums.DoubleDouble, nil)
	if err != nil {
		return err
	}
	f.means = meansOf(workers.Kernels(f.Engine), parts...)
	f.within.columns = slices.Clone(f.within.columns)
	for j := range f.within.columns {
		f.within.columns[j].summed = 0
	}
	for k, s := range parts {
		s.GramAbout(f.Engine, f.within.matrix, s.Mean(0), k > 0)
		for j := range f.within.columns {
			f.within.columns[j].summed += s.Gram.Hi.At(j, j)
		}
	}
	return nil
}

// solvePrecisely drops the dependent columns, and solves for the rest: in float64 if
// they were all that stood in its way, and otherwise in double-double.
func (f *ldaFit) solvePrecisely() (*Model, error) {
	kept := indices.Sequence(f.m.Size())
	if f.reg == 0 && f.total.overflowed() < 0 {
		kept = f.total.independent(f.Engine)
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
func (f *ldaFit) solve(kept []int, precise bool) (*Model, error) {
	e, backend, size, classes := f.Engine, workers.Kernels(f.Engine), f.m.Size(), len(f.classes)
	factor, err := f.factorCovariance(e, f.within.pick(kept, precise), f.reg, "")
	if factor == nil {
		return nil, err
	}
	scaler := newScaler(backend, f.m.Pending(), size)
	scaled := f.means.scaled(scaler)
	centre := scaled.centre(backend)
	solved := ddmat.New(len(kept), classes, precise)
	for i, j := range kept {
		row := solved.Row(i)
		for k := range classes {
			row.Set(k, scaled.means.At(k, j).Sub(centre.At(j)))
		}
	}
	factor.forward(e, solved)
	whitened := ddmat.New(classes, len(kept), precise)
	whitened.CopyFrom(solved, true)
	factor.backward(e, solved)

	weights, intercept := ddmat.New(classes, size, true), newPairs(classes)
	deviations, total := make([]float64, size), scaled.total()
	for i, j := range kept {
		deviations[j] = factor.deviations[i]
		for k := range classes {
			weights.Set(k, j, solved.At(i, k))
		}
	}
	for k, weight := range scaled.weights {
		logPrior := dd.Of(math.Log(weight.Div(total).Hi))
		intercept.Set(k, logPrior.Add(midpointScore(backend, weights.Row(k), scaled.means.Row(k), centre)))
	}

	// Each class's solve is rounded apart, and its error is then multiplied by a row's
	// distance from the centre. Scoring adds its own, which grows with any offset.
	distance, farthest := farthestRow(whitened.Hi)
	solveGrowth := largestAbsoluteDot(weights.Hi, deviations) * distance
	scoreGrowth := largestAbsoluteDot(weights.Hi, floats.AddTo(deviations, deviations, scaler.extents(scaled.means.Hi)))
	if !precise && !(solveGrowth*float64Unit <= tolerance/10) {
		return nil, nil
	}
	if lost := (solveGrowth + scoreGrowth) * doubleUnit; lost > tolerance && lost > tolerance*leastSeparation(backend, whitened) {
		return nil, fmt.Errorf("class %q lies so far from the others, or from zero, beside the spread within the classes, "+
			"that not even double-double can tell the closest two apart; look for a wrong cell, or subtract an offset", f.classes[farthest])
	}

	p := parameters(LDAName, f.data.Schema(), f.m, f.classes)
	p.setWeights(weights, intercept, precise || scoresMayCancel(scoreGrowth, size))
	summary := Summary{Rows: f.rows, Precision: precisionName(precise), Dropped: size - len(kept)}
	if summary.Dropped > 0 {
		names := f.m.Names(p.Schema.Columns)
		for _, j := range without(indices.Sequence(size), kept) {
			summary.DroppedNames = append(summary.DroppedNames, names[j])
		}
	}
	return newModel(p, f.Engine, summary)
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
	least, difference := math.Inf(1), newPairs(rows.Hi.Cols)
	for k := range rows.Hi.Rows {
		for other := range k {
			backend.ScaleAddPairs(difference, rows.Row(k), rows.Row(other), dd.Of(-1))
			least = min(least, floats.Dot(difference.Hi, difference.Hi))
		}
	}
	return least
}
