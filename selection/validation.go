package selection

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// A validation is one cross-validation under way.
type validation struct {
	data    datasets.Source
	fold    []int32 // of each row
	folds   int
	classes []string
	runs    []Run
}

const (
	// smallCells is the size up to which rows are read once, and kept.
	smallCells = 1 << 20
	// tinyCells is the size up to which a fit would use one thread alone, so folds run side by side.
	tinyCells = smallCells / 16
)

// begin assigns the rows to folds, for a comparison of so many settings.
func (c CrossValidation) begin(
	ctx context.Context, setup solvers.Setup, data datasets.Source, settings int,
) (*validation, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if settings == 0 {
		return nil, errNoSettings
	}
	data = reread.Checked(data)
	held, err := datasets.Load(ctx, data, smallCells/max(data.Schema().Features, 1))
	if err != nil {
		return nil, err
	}
	if held != nil {
		data = held
	}
	folds, err := c.countFolds(ctx, data)
	if err != nil {
		return nil, err
	}
	fold, classes, err := datasets.Folds(ctx, data, folds, c.Seed)
	if err != nil {
		return nil, err
	}
	if err := budget.Limit(setup.MaxMemory).CheckScores(settings, len(classes)); err != nil {
		return nil, err
	}
	return &validation{data: data, fold: fold, folds: folds, classes: classes, runs: make([]Run, settings)}, nil
}

// countFolds returns the number of folds, which for leave-one-out is that of the rows.
func (c CrossValidation) countFolds(ctx context.Context, data datasets.Source) (int, error) {
	if c.Folds != LeaveOneOut {
		return cmp.Or(c.Folds, DefaultFolds), nil
	}
	rows, err := datasets.Count(ctx, data)
	if rows > maxRefits {
		err := fmt.Errorf("leave-one-out would refit %d times, and the limit is %d; it has a closed form only for "+
			"ridge with no standardizing, convolution or class weights", rows, maxRefits)
		return 0, option.Mends(err, option.FewerFolds)
	}
	return rows, err
}

// A refit fits every setting to some rows. It may use the engine in place of its own.
type refit func(e linalg.Engine, train datasets.Source) ([]solvers.Fit, error)

// eachFold fits every setting without each fold, and scores it on that fold. There is room in memory
// for so many folds at once. They are scored in order, so that errors add up the same way on any threads.
func (v *validation) eachFold(ctx context.Context, e linalg.Engine, room int, fit refit) ([]Run, error) {
	for i := range v.runs {
		v.runs[i].Score = metrics.Empty(len(v.classes), len(v.data.Schema().Targets))
	}
	team := workers.Of(e)
	if len(v.fold)*v.data.Schema().Features > tinyCells {
		team.Workers = min(team.Size(), room)
	}
	for first := 0; first < v.folds; first += team.Size() {
		count := min(team.Size(), v.folds-first)
		share := workers.Share(e, count)
		fits, failures := make([][]solvers.Fit, count), make([]error, count)
		team.For(count, func(n int) { fits[n], failures[n] = fit(share, v.rows(share, first+n, false)) })
		for n := range count {
			if err := cmp.Or(ctx.Err(), failures[n]); err != nil {
				return nil, v.explain(ctx, err)
			}
			if err := v.score(ctx, e, first+n, fits[n]); err != nil {
				return nil, v.explain(ctx, err)
			}
		}
	}
	return v.runs, nil
}

// score adds a fold to the run of each setting that has not failed, from one pass. Each setting scores
// a block by itself, since it may have learned features of its own.
func (v *validation) score(ctx context.Context, e linalg.Engine, fold int, fits []solvers.Fit) error {
	var settings []int
	for i, fit := range fits {
		run := &v.runs[i]
		run.Err = cmp.Or(run.Err, fit.Err)
		if run.Err != nil {
			continue
		}
		summary := fit.Model.Summary()
		run.Iterations += float64(summary.Iterations()) / float64(v.folds)
		if summary.Capped {
			run.Capped++
		}
		settings = append(settings, i)
	}
	if settings == nil {
		return nil
	}
	rows := v.rows(e, fold, true)
	return datasets.Each(ctx, rows, func(block datasets.Block, _ int) error {
		held := datasets.InMemory(rows.Schema(), block)
		// A scored row costs at least its features for each output.
		cells := float64(block.Len()) * float64(rows.Schema().Features)
		worth := workers.Of(e).Worth(cells * float64(len(settings)*fits[settings[0]].Model.Outputs()))
		failures := make([]error, len(settings))
		workers.SideBySide(e, len(settings), float64(worth.Size()), func(share linalg.Engine, n int) {
			model := fits[settings[n]].Model.On(share)
			failures[n] = model.EvaluateInto(ctx, &v.runs[settings[n]].Score, v.classes, held)
		})
		return cmp.Or(failures...)
	})
}

// rows returns a fold, or all the rows outside it.
func (v *validation) rows(e linalg.Engine, fold int, inside bool) datasets.Source {
	return stream.FilterOn(e, v.data, len(v.fold), func(row int) bool {
		inFold := int(v.fold[row]) == fold
		return inFold == inside
	})
}

func (v *validation) explain(ctx context.Context, err error) error {
	return cmp.Or(ctx.Err(), fmt.Errorf("in a fold: %w", err))
}
