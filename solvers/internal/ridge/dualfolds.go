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
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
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

func (f *fitting) leaveOutDual(ctx context.Context, folds []int32, lambdas []float64) ([]HeldOut, error) {
	d, err := f.newDual(ctx)
	if err != nil {
		return nil, err
	}
	all, n := f.rows.All(), d.rows.Len()
	if folds != nil && len(folds) != all.Len() {
		return nil, fmt.Errorf("there are %d rows, but folds for %d", all.Len(), len(folds))
	}
	if err := f.CheckMemory(4*budget.SystemElement*float64(n)*float64(n), fmt.Sprintf("cross-validation on %d rows", n)); err != nil {
		return nil, err
	}
	v := &dualFolds{dual: d}
	if v.tally, err = f.newTally(ctx, f.rows, d.rows.ClassNames, len(lambdas)); err != nil {
		return nil, err
	}
	v.labels = v.rowsOf(d.rows.Block, d.rows.ClassNames)
	members := map[int][]int{}
	for i := range n {
		if folds == nil {
			members[i] = []int{i}
		} else if n < all.Len() {
			return nil, errors.New("folds have no closed form when some rows have no weight")
		} else {
			members[int(folds[i])] = append(members[int(folds[i])], i)
		}
	}
	for _, fold := range slices.Sorted(maps.Keys(members)) {
		v.folds = append(v.folds, members[fold])
	}
	for i := 0; folds != nil && i < len(v.folds); i++ {
		if err := training.NeedClasses(d.rows.Schema, v.classesOutside(v.folds[i])); err != nil {
			return nil, fmt.Errorf("in a fold: %w", err)
		}
	}

	// Rows of no weight are held out already.
	weightless := stream.Filter(f.rows, all.Len(), func(i int) bool { return all.Weight(i) == 0 })
	for setting := 0; err == nil && setting < len(lambdas); setting++ {
		d.Lambda = &lambdas[setting]
		fit, result := f.fits[0], &v.results[setting]
		err = v.solve(ctx, &fit, setting, n < all.Len())
		result.Err = fit.Err
		if fit.Model != nil {
			err = scoring.AddScores(ctx, []*metrics.Score{&result.Score}, v.all, []*scoring.Model{fit.Model}, weightless)
		}
	}
	return v.results, err
}

// solve finds M beside A, as the solution for Y = I, centred as Y is.
func (v *dualFolds) solve(ctx context.Context, fit *Fit, setting int, wantModel bool) error {
	n, outputs, l := v.rows.Len(), v.rows.Outputs(), v.newLadder()
	l.Build = func(precise bool) (*ladder.System, error) {
		s, err := v.system(ctx, fit, precise)
		if err != nil {
			return nil, err
		}
		s.B = widen(s.B, n)
		identity, means := s.B.Slice(0, n, outputs, outputs+n), ddmat.New(1, n, true).Row(0)
		for j := 0; v.Intercept == FreeIntercept && j < n; j++ {
			means.Set(j, dd.Of(-v.rows.Weight(j)).Div(v.kernels[precise].weight))
		}
		for i := range n {
			identity.Row(i).CopyFrom(means)
			identity.Set(i, i, means.At(i).Add(dd.Of(1)))
			if len(v.folds) < n {
				s.Summed[i] = max(s.Summed[i], 1e4*s.A.Hi.At(i, i)) // a second solve follows
			}
		}
		if !wantModel {
			s.GrowthAfter = nil // the residuals need no weights
		}
		makeModel := s.Use
		s.Use = func(solved ladder.Solution) *ladder.Failure {
			a, m := solved.W.Slice(0, n, 0, outputs), solved.W.Slice(0, n, outputs, outputs+n)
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
	return v.climb(&l, fit)
}

// countsOutside returns how many of each class's rows are not in the fold.
func (v *dualFolds) countsOutside(fold []int) []int {
	counts := slices.Clone(v.counts)
	for i := 0; v.rows.ClassOf != nil && i < len(fold); i++ {
		counts[v.rows.ClassOf[fold[i]]]--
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

// addFold reports whether the other rows determine the fold's predictions.
func (v *dualFolds) addFold(setting int, fold []int, a, m ddmat.Matrix) bool {
	block, residuals := ddmat.New(len(fold), len(fold), a.Precise()), ddmat.New(len(fold), a.Hi.Cols, a.Precise())
	outside := v.countsOutside(fold)
	for i, row := range fold {
		residuals.Row(i).CopyFrom(a.Row(row))
		own, source := block.Row(i), m.Row(row)
		for j := i; j < len(fold); j++ {
			own.Set(j, source.At(fold[j]))
		}
	}
	if a.Precise() {
		if ddmat.Cholesky(v.Engine, block) != nil {
			return false
		}
		ddmat.Forward(v.Engine, block, residuals)
		ddmat.Backward(v.Engine, block, residuals)
	} else if u, err := v.Engine.Cholesky(block.Hi, linalg.Upper); err != nil {
		return false
	} else {
		v.Engine.SolveCholesky(u, residuals.Hi)
	}
	for i, row := range fold {
		scores := residuals.Hi.Row(i)
		for k, residual := range scores {
			if scores[k] = v.labels[row].output(k) - residual; v.rows.ClassOf != nil && outside[k] == 0 {
				scores[k] = math.Inf(-1) // without the fold, the class would not exist
			}
		}
		v.add(setting, v.labels[row], scores)
	}
	return true
}
