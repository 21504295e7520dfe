package gaussian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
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
	model, err := f.solveQuickly(ctx)
	// A refusal from float64 sums may be their own fault.
	refusalStands := err != nil && f.total.Precision > sums.Float64
	if model != nil || refusalStands {
		return model, err
	}

	if f.total.Precision == sums.Float64 {
		if err := f.sumTogether(ctx, sums.DoubleDouble); err != nil {
			return nil, err
		}
	}
	model, err = f.solvePrecisely()
	if errors.As(err, new(*SingularError)) && f.lostToCancellation() {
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
	f.classes = s.Classes
	f.rows = s.Schema.Rows
	f.means = moments.MeansOf(workers.Kernels(f.Engine), s)
	f.total = moments.NewScatter(f.Engine, s, f.BorrowSquare(size))
	f.within = f.total
	f.within.Matrix = f.BorrowSquare(size)
	f.within.Matrix.CopyFrom(f.total.Matrix, false)
	f.means.AddBetween(f.Engine, f.within.Matrix, -1)
	return training.NeedClasses(s.Schema, s.Classes)
}

// lostToCancellation reports whether the classes lie so far apart that summing them together
// cost the scatter within them many of its digits.
func (f *ldaFit) lostToCancellation() bool {
	const maxRatio = 1e6 // six digits
	for j, column := range f.within.Columns {
		if column.Summed > maxRatio*f.within.Matrix.Hi.At(j, j) {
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
