package ridge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// dualFolds leaves folds out of the dual form. If A = M·Y solves the system, then
// without fold F, that fold's residuals R solve M[F, F]·R = A[F].
type dualFolds struct {
	*dual
	*tally
	labels []heldRow
	folds  [][]int // of the rows that have weight
}

// leaveOutDual is [Settings.leaveOut] in the dual form.
func (f *fitting) leaveOutDual(ctx context.Context, plan folding.Plan, lambdas []float64) ([]HeldOut, error) {
	v, err := f.newDualFolds(ctx, plan, len(lambdas))
	if err != nil {
		return nil, err
	}
	// Rows of no weight are held out already, so the model of all the rows scores them.
	all := f.rows.All()
	weightless := stream.Filter(f.rows, all.Len(), func(i int) bool { return all.Weight(i) == 0 })
	wantModel := v.rows.Len() < all.Len()
	solve := func(rung dualRung, setting int) (settled bool, err error) {
		own := *v
		own.dual = rung.dual
		fit := f.fits[0]
		settled, err = rung.try(&fit, func(precise bool) (*ladder.System, error) {
			return own.foldSystem(ctx, &fit, setting, precise, wantModel)
		})
		if !settled || err != nil {
			return false, err
		}
		v.results[setting].Err = fit.Err
		if fit.Model == nil {
			return true, nil
		}
		return true, v.addByModel(ctx, setting, fit.Model, weightless)
	}
	err = v.eachLambda(ctx, lambdas, budget.DualFolds(v.rows.Len()), solve)
	return v.results, err
}

// newDualFolds groups the rows into folds, and checks that each can be left out.
func (f *fitting) newDualFolds(ctx context.Context, plan folding.Plan, settings int) (*dualFolds, error) {
	foldOf := plan.Of
	d, err := f.newDual(ctx)
	if err != nil {
		return nil, err
	}
	total := f.rows.All().Len()
	n := d.rows.Len() // of the rows that have weight
	if foldOf != nil && len(foldOf) != total {
		return nil, fmt.Errorf("there are %d rows, but folds for %d", total, len(foldOf))
	}
	if err := f.CheckMemory(budget.DualFolds(n), fmt.Sprintf("cross-validation on %d rows", n)); err != nil {
		return nil, err
	}
	t, err := f.newTally(ctx, f.rows, plan, d.rows.ClassNames, settings)
	if err != nil {
		return nil, err
	}
	v := &dualFolds{dual: d, tally: t, labels: t.rowsOf(d.rows.Block, d.rows.ClassNames)}
	if foldOf == nil {
		for i := range n {
			v.folds = append(v.folds, []int{i})
		}
		return v, nil
	}

	if n < total {
		return nil, errors.New("folds have no closed form when some rows have no weight")
	}
	members := map[int32][]int{}
	for i, fold := range foldOf {
		v.labels[i].fold = int(fold)
		members[fold] = append(members[fold], i)
	}
	for _, fold := range slices.Sorted(maps.Keys(members)) {
		if err := training.NeedClasses(d.rows.Schema, v.classesOutside(members[fold])); err != nil {
			return nil, fmt.Errorf("in a fold: %w", err)
		}
		v.folds = append(v.folds, members[fold])
	}
	return v, nil
}

// foldSystem returns the system whose solution tallies every fold. It finds M beside A, as the solution
// for Y = I, centred as Y is.
func (v *dualFolds) foldSystem(
	ctx context.Context, fit *Fit, setting int, precise, wantModel bool,
) (*ladder.System, error) {
	n, outputs := v.rows.Len(), v.rows.Outputs()
	s, err := v.system(ctx, fit, precise)
	if err != nil {
		return nil, err
	}
	s.B = widen(s.B, n)
	v.setCentredIdentity(s.B.Slice(0, n, outputs, outputs+n), v.kernels[precise].weight)
	if len(v.folds) < n {
		// A fold of several rows takes a second solve, so the first must have digits to spare.
		const spare = 1e4
		for i := range n {
			s.Summed[i] = max(s.Summed[i], spare*s.A.Hi.At(i, i))
		}
	}
	if !wantModel {
		s.GrowthAfter = nil // the residuals need no weights
	}
	makeModel := s.Use
	s.Use = func(solved ladder.Solution) *ladder.Failure {
		// An earlier rung may have tallied some folds before it failed.
		v.results[setting] = emptyResults(1, v.plan, v.rows.Schema)[0]
		a := solved.W.Slice(0, n, 0, outputs)
		m := solved.W.Slice(0, n, outputs, outputs+n)
		for _, fold := range v.folds {
			if !v.addFold(setting, fold, a, m) {
				return &ladder.Failure{Index: fold[0]}
			}
		}
		if !wantModel {
			return nil
		}
		solved.W = a
		return makeModel(solved)
	}
	return s, nil
}

// setCentredIdentity sets dst to I, less its columns' weighted means if the intercept is free.
func (v *dualFolds) setCentredIdentity(dst ddmat.Matrix, totalWeight dd.Float) {
	n := v.rows.Len()
	lessMeans := ddmat.NewVector(n)
	if v.Intercept == FreeIntercept {
		for j := range n {
			lessMeans.Set(j, dd.Of(-v.rows.Weight(j)).Div(totalWeight))
		}
	}
	for i := range n {
		dst.Row(i).CopyFrom(lessMeans)
		dst.Set(i, i, lessMeans.At(i).Add(dd.Of(1)))
	}
}

// countsOutside returns how many of each class's rows are not in the fold.
func (v *dualFolds) countsOutside(fold []int) []int {
	counts := slices.Clone(v.counts)
	if v.rows.ClassOf == nil {
		return counts
	}
	for _, row := range fold {
		counts[v.rows.ClassOf[row]]--
	}
	return counts
}

func (v *dualFolds) classesOutside(fold []int) (classes []string) {
	for k, count := range v.countsOutside(fold) {
		if count > 0 {
			classes = append(classes, v.rows.ClassNames[k])
		}
	}
	return classes
}

// addFold tallies a fold's held-out scores. It reports whether the other rows determine them.
func (v *dualFolds) addFold(setting int, fold []int, a, m ddmat.Matrix) bool {
	residuals, ok := v.residuals(fold, a, m)
	if !ok {
		return false
	}
	outside := v.countsOutside(fold)
	for i, row := range fold {
		scores := residuals.Row(i)
		for k, residual := range scores {
			scores[k] = v.labels[row].output(k) - residual
			if v.rows.ClassOf != nil && outside[k] == 0 {
				scores[k] = math.Inf(-1) // without the fold, the class would not exist
			}
		}
		v.add(setting, v.labels[row], scores)
	}
	return true
}

// residuals solves M[F, F]·R = A[F] for a fold F, unless M[F, F] has no Cholesky factor.
func (v *dualFolds) residuals(fold []int, a, m ddmat.Matrix) (r linalg.Dense, ok bool) {
	block := ddmat.New(len(fold), len(fold), a.Precise())
	residuals := ddmat.New(len(fold), a.Hi.Cols, a.Precise())
	for i, row := range fold {
		residuals.Row(i).CopyFrom(a.Row(row))
		dst, src := block.Row(i), m.Row(row)
		for j := i; j < len(fold); j++ {
			dst.Set(j, src.At(fold[j]))
		}
	}
	factor, err := ladder.NewFactor(v.Engine, block)
	if err != nil {
		return linalg.Dense{}, false
	}
	factor.Forward(v.Engine, residuals)
	factor.Backward(v.Engine, residuals)
	return residuals.Hi, true
}
