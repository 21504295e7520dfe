package ridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// CrossValidate returns, for each λ, what refitting without each fold in turn would score on that
// fold. FoldOf has each row's fold, and classes has all the rows' classes, sorted. If foldOf is nil,
// each row is its own fold. The error is [errors.ErrUnsupported] if no route is quicker than refitting.
func (r Settings) CrossValidate(
	ctx context.Context, data datasets.Source, foldOf []int32, classes []string, lambdas []float64,
) ([]HeldOut, error) {
	if foldOf == nil {
		if r.LearnsFromRows() {
			return nil, errors.ErrUnsupported
		}
		return r.leaveOut(ctx, data, nil, lambdas)
	}
	m, err := r.Features.Fixed(data.Schema())
	if err != nil {
		return nil, err
	}
	v := &folds{data: data, of: foldOf, count: 1 + int(slices.Max(foldOf)), classes: classes}
	if r.suitsSums(v, m) {
		fits, err := v.fitFromSums(ctx, r, m, lambdas)
		if err != nil {
			return nil, err
		}
		v.results = emptyResults(len(lambdas), classes, data.Schema())
		return v.results, v.scoreTogether(ctx, fits)
	}

	isWide := r.Form != Primal && !m.Expands() && len(foldOf) < m.Size()
	if !isWide || r.LearnsFromRows() || slices.Min(lambdas) == 0 {
		return nil, errors.ErrUnsupported
	}
	weightless, err := v.hasWeightless(ctx)
	if weightless || err != nil {
		return nil, cmp.Or(err, errors.ErrUnsupported)
	}
	return r.leaveOut(ctx, data, foldOf, lambdas)
}

// folds is a cross-validation in which one pass sums each fold, a fold's models come from the
// merge of the other folds' sums, and one more pass scores them all.
type folds struct {
	data    datasets.Source
	of      []int32 // each row
	count   int
	classes []string
	results []HeldOut
}

// suitsSums reports whether the folds can be fitted from their sums.
func (r Settings) suitsSums(v *folds, m features.Map) bool {
	const maxFolds = 32
	// Plain standardization is the one thing learned from rows that sums can give.
	sumsSuffice := !r.BalanceClasses && (!m.Expands() || !r.Features.Learned())
	leastRows := len(v.of) - (len(v.of)+v.count-1)/v.count
	isPrimal := r.Form == Primal || r.Form != Dual && leastRows > m.Size()+1
	return sumsSuffice && isPrimal && v.count <= maxFolds && budget.FoldSums(m.Size(), v.count) <= r.MemoryLimit()
}

func (v *folds) hasWeightless(ctx context.Context) (found bool, err error) {
	err = datasets.Each(ctx, v.data, func(block datasets.Block, _ int) error {
		found = found || slices.Contains(block.Weights, 0)
		return nil
	})
	return found, err
}

// byFold returns the rows of a block that are in each fold.
func (v *folds) byFold(block datasets.Block, firstRow int) (map[int][]int, error) {
	if firstRow+block.Len() > len(v.of) {
		return nil, stream.Changed(v.data.Schema())
	}
	rows, groups := make([][]int, v.count), map[int][]int{}
	for i, fold := range v.of[firstRow:][:block.Len()] {
		rows[fold] = append(rows[fold], i)
	}
	for fold, members := range rows {
		groups[fold] = members
	}
	return groups, nil
}

// fitFromSums returns each fold's fit for each λ. The rows are summed again, in
// double-double, only if some λ needs that.
func (v *folds) fitFromSums(ctx context.Context, r Settings, m features.Map, lambdas []float64) ([][]Fit, error) {
	passes := map[sums.Precision]func() (map[int]*sums.Sums, error){}
	for _, precision := range []sums.Precision{sums.Float64, sums.DoubleDouble} {
		passes[precision] = sync.OnceValues(func() (map[int]*sums.Sums, error) {
			return sums.Grouped(ctx, v.data, sums.Options{Engine: r.Engine, Features: &m, Precision: precision}, v.byFold)
		})
	}
	if _, err := passes[sums.Float64](); err != nil {
		return nil, err
	}
	summers, fits := make([]Summer, v.count), make([][]Fit, v.count)
	for fold := range summers {
		merged := map[sums.Precision]func() (*sums.Sums, error){}
		for precision := range passes {
			merged[precision] = sync.OnceValues(func() (*sums.Sums, error) {
				parts, err := passes[precision]()
				var others []*sums.Sums
				for other := range v.count {
					if other != fold && parts[other] != nil {
						others = append(others, parts[other])
					}
				}
				if err != nil {
					return nil, err
				}
				return sums.Merge(r.Engine, others...)
			})
		}
		fits[fold], summers[fold] = make([]Fit, len(lambdas)), func(precision sums.Precision) (*sums.Sums, error) {
			if s, err := merged[sums.Float64](); err != nil || s.Precision >= precision {
				return s, err
			}
			return merged[precision]()
		}
	}

	r.Engine.Cancel = ctx.Done()
	team, tasks := parallel.Team{Workers: r.sideBySide(m.Size()), Cancel: ctx.Done()}, v.count*len(lambdas)
	team.For(tasks, func(task int) {
		fold, setting, one := task/len(lambdas), task%len(lambdas), r // a fold's sums stay in the cache
		one.Lambda, one.Engine = &lambdas[setting], workers.Share(r.Engine, min(team.Size(), tasks))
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
		if fit.Err != nil && !errors.As(fit.Err, new(*UnresolvedError)) {
			return nil, fmt.Errorf("in a fold: %w", fit.Err)
		}
	}
	return fits, nil
}

// scoreTogether scores every fold and setting in one pass.
func (v *folds) scoreTogether(ctx context.Context, fits [][]Fit) error {
	var scores []*metrics.Score
	models := make([][]*scoring.Model, v.count)
	for setting := range v.results {
		for fold := range fits {
			v.results[setting].Err = cmp.Or(v.results[setting].Err, fits[fold][setting].Err)
		}
		if v.results[setting].Err == nil {
			scores = append(scores, &v.results[setting].Score)
			for fold := range fits {
				models[fold] = append(models[fold], fits[fold][setting].Model)
			}
		}
	}
	if scores == nil {
		return nil
	}
	evaluators := make([]*scoring.Evaluator, v.count)
	for fold := range evaluators {
		var err error
		if evaluators[fold], err = scoring.NewEvaluator(models[fold], v.data.Schema()); err != nil {
			return err
		}
	}
	var buffer datasets.Buffer
	return datasets.Each(ctx, v.data, func(block datasets.Block, firstRow int) error {
		rows, err := v.byFold(block, firstRow)
		for fold := 0; err == nil && fold < v.count; fold++ {
			err = buffer.Batches(block, rows[fold], func(batch datasets.Block) error {
				return evaluators[fold].Add(ctx, scores, v.classes, batch, 0)
			})
		}
		return err
	})
}
