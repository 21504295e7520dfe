package selection

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// Ridge is [CrossValidation.Run] for ridge at each λ, at little more than the cost
// of one fit. One pass sums each fold, a fold's models come from the merge of the
// other folds' sums, and one more pass scores them all. [LeaveOneOut] and the
// folds of wide data have closed forms.
func (c CrossValidation) Ridge(ctx context.Context, data datasets.Source, ridge solvers.Ridge, lambdas []float64) ([]Run, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	leaveOut := func(folds []int32) ([]Run, error) {
		results, err := ridge.LeaveOut(ctx, data, folds, lambdas)
		runs := make([]Run, len(results))
		for i, result := range results {
			runs[i].HeldOut = result
		}
		return runs, err
	}
	if c.Folds == LeaveOneOut && !ridge.LearnsFromRows() && len(lambdas) > 0 {
		return leaveOut(nil)
	}
	m, err := ridge.Features.Fixed(data.Schema())
	if err != nil {
		return nil, err
	}
	v, err := c.begin(ctx, ridge.Setup, data, len(lambdas))
	if err != nil {
		return nil, err
	}
	data = v.data

	// Plain standardization is the one thing learned from rows that sums can give.
	// Each fold may come to hold its sums and a merge, in both precisions.
	size, training := float64(m.Size()), len(v.fold)-(len(v.fold)+v.folds-1)/v.folds
	fromSums := !ridge.BalanceClasses && (!m.Expands() || !ridge.Features.Learned()) &&
		(ridge.Form == solvers.Primal || ridge.Form != solvers.Dual && training > m.Size()+1) &&
		v.folds <= 32 && ridge.CheckMemory(48*size*size*float64(v.folds+2), "") == nil
	if !fromSums && !ridge.LearnsFromRows() && !m.Expands() && ridge.Form != solvers.Primal && len(v.fold) < m.Size() && slices.Min(lambdas) > 0 {
		if weightless, err := v.hasWeightless(ctx); err != nil {
			return nil, err
		} else if !weightless {
			return leaveOut(v.fold)
		}
	}
	if !fromSums {
		return v.eachFold(ctx, ridge.Engine, func(train datasets.Source) ([]solvers.Fit, error) {
			return ridge.FitLambdas(ctx, train, lambdas)
		})
	}
	fits, err := v.fitFromSums(ctx, ridge, m, lambdas)
	if err != nil {
		return nil, err
	}
	return v.runs, v.scoreTogether(ctx, fits)
}

func (v *validation) hasWeightless(ctx context.Context) (found bool, err error) {
	err = datasets.Each(ctx, v.data, func(block datasets.Block, _ int) error {
		found = found || slices.Contains(block.Weights, 0)
		return nil
	})
	return found, err
}

// byFold returns the rows of a block that are in each fold.
func (v *validation) byFold(block datasets.Block, firstRow int) (map[int][]int, error) {
	if firstRow+block.Len() > len(v.fold) {
		return nil, stream.Changed(v.data.Schema())
	}
	rows, groups := make([][]int, v.folds), map[int][]int{}
	for i, fold := range v.fold[firstRow:][:block.Len()] {
		rows[fold] = append(rows[fold], i)
	}
	for fold, members := range rows {
		groups[fold] = members
	}
	return groups, nil
}

// fitFromSums returns each fold's fit for each λ. The rows are summed again, in
// double-double, only if some λ needs that.
func (v *validation) fitFromSums(ctx context.Context, ridge solvers.Ridge, m features.Map, lambdas []float64) ([][]solvers.Fit, error) {
	passes := map[sums.Precision]func() (map[int]*sums.Sums, error){}
	for _, precision := range []sums.Precision{sums.Float64, sums.DoubleDouble} {
		passes[precision] = sync.OnceValues(func() (map[int]*sums.Sums, error) {
			return sums.Grouped(ctx, v.data, sums.Options{Engine: ridge.Engine, Features: &m, Precision: precision}, v.byFold)
		})
	}
	if _, err := passes[sums.Float64](); err != nil {
		return nil, err
	}
	summers, fits := make([]solvers.Summer, v.folds), make([][]solvers.Fit, v.folds)
	for fold := range summers {
		merged := map[sums.Precision]func() (*sums.Sums, error){}
		for precision := range passes {
			merged[precision] = sync.OnceValues(func() (*sums.Sums, error) {
				parts, err := passes[precision]()
				var others []*sums.Sums
				for other := range v.folds {
					if other != fold && parts[other] != nil {
						others = append(others, parts[other])
					}
				}
				if err != nil {
					return nil, err
				}
				return sums.Merge(ridge.Engine, others...)
			})
		}
		fits[fold], summers[fold] = make([]solvers.Fit, len(lambdas)), func(precision sums.Precision) (*sums.Sums, error) {
			if s, err := merged[sums.Float64](); err != nil || s.Precision >= precision {
				return s, err
			}
			return merged[precision]()
		}
	}

	ridge.Engine.Cancel = ctx.Done()
	team, tasks := parallel.Team{Workers: ridge.SideBySide(m.Size()), Cancel: ctx.Done()}, v.folds*len(lambdas)
	team.For(tasks, func(task int) {
		fold, setting, one := task/len(lambdas), task%len(lambdas), ridge // a fold's sums stay in the cache
		one.Lambda, one.Engine = &lambdas[setting], workers.Share(ridge.Engine, min(team.Size(), tasks))
		fit := &fits[fold][setting]
		if fit.Model, fit.Err = one.FitSummer(ctx, summers[fold]); fit.Err == nil {
			fit.Model = fit.Model.On(ridge.Engine)
		}
	})
	for _, fit := range slices.Concat(fits...) {
		if ctx.Err() != nil || fit.Err != nil && !ofOneSetting(fit.Err) {
			return nil, v.explain(ctx, fit.Err)
		}
	}
	return fits, nil
}

// scoreTogether scores every fold and setting in one pass.
func (v *validation) scoreTogether(ctx context.Context, fits [][]solvers.Fit) error {
	var scores []*metrics.Score
	models := make([][]*solvers.Model, v.folds)
	for setting := range v.runs {
		for fold := range fits {
			v.record(setting, fits[fold][setting])
		}
		if v.runs[setting].Err == nil {
			scores = append(scores, &v.runs[setting].Score)
			for fold := range fits {
				models[fold] = append(models[fold], fits[fold][setting].Model)
			}
		}
	}
	if scores == nil {
		return nil
	}
	evaluators := make([]*solvers.Evaluator, v.folds)
	for fold := range evaluators {
		var err error
		if evaluators[fold], err = solvers.NewEvaluator(models[fold], v.data.Schema()); err != nil {
			return err
		}
	}
	var buffer datasets.Buffer
	return datasets.Each(ctx, v.data, func(block datasets.Block, firstRow int) error {
		rows, err := v.byFold(block, firstRow)
		for fold := 0; err == nil && fold < v.folds; fold++ {
			err = buffer.Batches(block, rows[fold], func(batch datasets.Block) error {
				return evaluators[fold].Add(ctx, scores, v.classes, batch, 0)
			})
		}
		return err
	})
}

// DefaultLambdas returns twenty values of λ, descending by half decades, that
// follow the data's scale. They run from 30 times a typical diagonal element of
// the centred XᵀX, which shrinks every weight, to 10⁻⁸ of it.
func DefaultLambdas(ctx context.Context, setup solvers.Setup, data datasets.Source) ([]float64, error) {
	rows, err := datasets.Count(ctx, data)
	if err != nil {
		return nil, err
	}
	fixed, err := setup.Features.Fixed(data.Schema())
	if err != nil {
		return nil, err
	}
	sample, err := datasets.Head(ctx, data, min(max(1<<22/fixed.Size(), 16), 1000))
	if err != nil {
		return nil, err
	}
	m, err := setup.Features.Learn(ctx, setup.Engine, sample)
	if err != nil {
		return nil, err
	}
	spread, err := features.Spec{Standardize: true}.Learn(ctx, setup.Engine, m.Expanded(setup.Engine, sample))
	if err != nil {
		return nil, err
	}
	variances := []float64{}
	for j, deviation := range spread.Scaling.Divisor {
		_, divisor := m.Pending().At(j)
		variances = append(variances, (deviation/divisor)*(deviation/divisor))
	}
	slices.Sort(variances)
	weight := 0.0
	for i := range sample.Schema().Rows {
		weight += sample.All().Weight(i) / float64(sample.Schema().Rows)
	}
	diagonal := float64(rows) * cmp.Or(weight, 1) * variances[len(variances)/2]
	top := min(max(int(math.Round(math.Log10(max(diagonal, 1e-300))))+1, -250), 140)

	var lambdas []float64
	for exponent := top; exponent > top-10; exponent-- {
		for _, digit := range []int{3, 1} {
			lambda, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digit, exponent), 64) // exactly as it would be typed
			lambdas = append(lambdas, lambda)
		}
	}
	return lambdas, nil
}
