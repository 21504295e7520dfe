package ridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// CrossValidate returns, for each λ, what refitting for each fold in turn would score on that fold.
// The error is [errors.ErrUnsupported] if no route is quicker than refitting.
func (r Settings) CrossValidate(
	ctx context.Context, data datasets.Source, plan folding.Plan, lambdas []float64,
) ([]HeldOut, error) {
	if plan.Of == nil {
		if r.LearnsFromRows(data.Schema()) {
			return nil, errors.ErrUnsupported
		}
		return r.leaveOut(ctx, data, plan, lambdas)
	}
	m, err := r.Features.Fixed(data.Schema())
	if err != nil {
		return nil, err
	}
	v := &folds{data: data, Plan: plan, count: plan.Count()}
	if r.suitsSums(v, m) {
		fits, err := v.fitFromSums(ctx, r, m, lambdas)
		if err != nil {
			return nil, err
		}
		v.results = emptyResults(len(lambdas), plan, data.Schema())
		return v.results, v.scoreTogether(ctx, r.Engine, fits)
	}

	isWide := r.Form != Primal && m.IsLinear() && len(plan.Of) < m.Size()
	if !isWide || plan.Ordered || r.LearnsFromRows(data.Schema()) || slices.Min(lambdas) == 0 {
		return nil, errors.ErrUnsupported
	}
	weightless, err := v.hasWeightless(ctx)
	if err != nil {
		return nil, err
	}
	if weightless {
		return nil, errors.ErrUnsupported
	}
	return r.leaveOut(ctx, data, plan, lambdas)
}

// folds is a cross-validation in which one pass sums each fold, a fold's models come from the
// merge of other folds' sums, and one more pass scores them all.
type folds struct {
	folding.Plan
	data    datasets.Source
	count   int
	results []HeldOut
}

// suitsSums reports whether the folds can be fitted from their sums.
func (r Settings) suitsSums(v *folds, m features.Map) bool {
	const maxFolds = 32
	// Of what is learned from rows, sums can give only an encoding and a scaling that no stage follows.
	sumsSuffice := !r.BalanceClasses && (m.IsLinear() || !r.Features.Learned() && m.Encoding.IsPlain())
	leastRows, _ := v.Sizes()
	isPrimal := r.Form == Primal || r.Form != Dual && leastRows > m.Size()+1
	return sumsSuffice && isPrimal && v.count <= maxFolds && budget.FoldSums(m.Size(), v.count) <= r.MemoryLimit()
}

// hasWeightless reports whether any row has a weight of zero.
func (v *folds) hasWeightless(ctx context.Context) (found bool, err error) {
	err = datasets.Each(ctx, v.data, func(block datasets.Block, _ int) error {
		found = found || slices.Contains(block.Weights, 0)
		return nil
	})
	return found, err
}

// byFold returns the rows of a block that are in each fold.
func (v *folds) byFold(block datasets.Block, firstRow int) (map[int][]int, error) {
	if firstRow+block.Len() > len(v.Of) {
		return nil, stream.Changed(v.data.Schema())
	}
	rows := make([][]int, v.count) // quicker than a map, for each row
	for fold := range rows {
		rows[fold] = make([]int, 0, block.Len()/v.count+1)
	}
	for i, fold := range v.Of[firstRow:][:block.Len()] {
		rows[fold] = append(rows[fold], i)
	}
	return maps.Collect(slices.All(rows)), nil
}

// foldSums has, for each precision, the pass that sums every fold. Each runs once, when it is first needed.
type foldSums map[sums.Precision]func() (map[int]*sums.Sums, error)

func (v *folds) newFoldSums(ctx context.Context, e linalg.Engine, m features.Map) foldSums {
	passes := foldSums{}
	for _, precision := range []sums.Precision{sums.Float64, sums.DoubleDouble} {
		options := sums.Options{Engine: e, Features: &m, Precision: precision}
		passes[precision] = parallel.OnceValues(func() (map[int]*sums.Sums, error) {
			return sums.Grouped(ctx, v.data, options, v.byFold)
		})
	}
	return passes
}

// merge returns the sums of the rows that a fold's models are fitted to.
func (v *folds) merge(e linalg.Engine, passes foldSums, fold int, precision sums.Precision) (*sums.Sums, error) {
	parts, err := passes[precision]()
	if err != nil {
		return nil, err
	}
	var others []*sums.Sums
	for _, other := range slices.Sorted(maps.Keys(parts)) {
		if v.Trains(fold, other) && parts[other] != nil {
			others = append(others, parts[other])
		}
	}
	return sums.Merge(e, others...)
}

// summers returns for each fold the summer of those rows. The float64 sums are merged
// at once, side by side, since merging within a fit would keep the fold's other fits waiting.
func (v *folds) summers(e linalg.Engine, passes foldSums) []Summer {
	summers := make([]Summer, v.count)
	scored := v.count - v.First()
	workers.SideBySide(e, scored, float64(scored), func(share linalg.Engine, n int) {
		fold := v.First() + n
		summers[fold] = inOwnEncoding(share, func(precision sums.Precision) (*sums.Sums, error) {
			if precision == sums.Float64 {
				return v.merge(share, passes, fold, precision)
			}
			return v.merge(e, passes, fold, precision)
		})
		_, _ = summers[fold](sums.Float64) // any error is kept for the fits
	})
	return summers
}

// fitFromSums returns each fold's fit for each λ. The rows are summed again, in
// double-double, only if some λ needs that.
func (v *folds) fitFromSums(ctx context.Context, r Settings, m features.Map, lambdas []float64) ([][]Fit, error) {
	r.Engine.Cancel = ctx.Done()
	passes := v.newFoldSums(ctx, r.Engine, m)
	if _, err := passes[sums.Float64](); err != nil {
		return nil, err
	}
	summers := v.summers(r.Engine, passes)
	fits := make([][]Fit, v.count)
	for fold := range fits {
		fits[fold] = make([]Fit, len(lambdas))
	}

	team := parallel.Team{Workers: r.sideBySide(m.Size()), Cancel: ctx.Done()}
	tasks := (v.count - v.First()) * len(lambdas)
	team.For(tasks, func(task int) {
		fold, setting := v.First()+task/len(lambdas), task%len(lambdas) // a fold's sums stay in the cache
		one := r
		one.Lambda = &lambdas[setting]
		one.Engine = workers.Share(r.Engine, min(team.Size(), tasks))
		fit, err := one.FitSummer(ctx, summers[fold])
		if err == nil {
			fit.Model = fit.Model.On(r.Engine)
		}
		fit.Err = err
		fits[fold][setting] = fit
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, fit := range slices.Concat(fits...) {
		if fit.Err != nil && !isUnresolved(fit.Err) {
			return nil, fmt.Errorf("in a fold: %w", fit.Err)
		}
	}
	return fits, nil
}

// scoreTogether scores every fold and setting in one pass.
func (v *folds) scoreTogether(ctx context.Context, e linalg.Engine, fits [][]Fit) error {
	scores := make([][]*metrics.Score, v.count)
	models := make([][]*scoring.Model, v.count)
	for setting := range v.results {
		result := &v.results[setting]
		for fold := range fits {
			result.Err = cmp.Or(result.Err, fits[fold][setting].Err)
		}
		if result.Err != nil {
			continue // a setting needs all of its folds
		}
		for fold := v.First(); fold < v.count; fold++ {
			scores[fold] = append(scores[fold], result.Of(fold))
			models[fold] = append(models[fold], fits[fold][setting].Model)
		}
	}
	if scores[v.First()] == nil {
		return nil
	}
	e.Cancel = nil // every fold must get its evaluator
	evaluators := make([]*scoring.Evaluator, v.count)
	failures := make([]error, v.count)
	workers.Of(e).For(v.count, func(fold int) {
		if fold >= v.First() {
			evaluators[fold], failures[fold] = scoring.NewEvaluator(models[fold], v.data.Schema())
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	groups := scoring.Groups{Engine: e, Evaluators: evaluators, Scores: scores, Classes: v.Classes}
	return datasets.Each(ctx, v.data, func(block datasets.Block, firstRow int) error {
		rows, err := v.byFold(block, firstRow)
		if err != nil {
			return err
		}
		return groups.Add(ctx, block, rows)
	})
}
