package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// A validation is one cross-validation under way.
type validation struct {
	folding.Plan
	data   datasets.Source
	folds  int
	runs   []Run
	scores []folding.Scores // of each run, until it is finished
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
	plan, err := c.plan(ctx, data)
	if err != nil {
		return nil, err
	}
	if err := plan.CheckMemory(budget.Limit(setup.MaxMemory), settings, len(plan.Of)); err != nil {
		return nil, err
	}
	return &validation{Plan: plan, data: data, folds: plan.Count(), runs: make([]Run, settings)}, nil
}

// A refit fits every setting to some rows. It may use the engine in place of its own.
type refit func(e linalg.Engine, train datasets.Source) ([]solvers.Fit, error)

// eachFold fits every setting without each fold, and scores it on that fold. There is room in memory
// for so many folds at once. They are scored in order, so that errors add up the same way on any threads.
func (v *validation) eachFold(ctx context.Context, e linalg.Engine, room int, fit refit) ([]Run, error) {
	v.scores = v.NewScores(len(v.runs), len(v.data.Schema().Targets))
	team := workers.Of(e)
	if len(v.Of)*v.data.Schema().Features > tinyCells {
		team.Workers = min(team.Size(), room)
	}
	for first := v.First(); first < v.folds; first += team.Size() {
		count := min(team.Size(), v.folds-first)
		share := workers.Share(e, count)
		fits, failures := make([][]solvers.Fit, count), make([]error, count)
		team.For(count, func(n int) { fits[n], failures[n] = fit(share, v.training(share, first+n)) })
		for n := range count {
			if err := cmp.Or(ctx.Err(), failures[n]); err != nil {
				return nil, v.explain(ctx, err)
			}
			if err := v.score(ctx, e, first+n, fits[n]); err != nil {
				return nil, v.explain(ctx, err)
			}
		}
	}
	for i := range v.runs {
		v.runs[i].Score, v.runs[i].Folds = v.scores[i].Finish()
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
		run.Iterations += float64(summary.Iterations()) / float64(v.folds-v.First())
		if summary.Capped {
			run.Capped++
		}
		settings = append(settings, i)
	}
	if settings == nil {
		return nil
	}
	rows := stream.FilterOn(e, v.data, len(v.Of), func(row int) bool { return int(v.Of[row]) == fold })
	return datasets.Each(ctx, rows, func(block datasets.Block, _ int) error {
		held := datasets.InMemory(rows.Schema(), block)
		// A scored row costs at least its features for each output.
		cells := float64(block.Len()) * float64(rows.Schema().Features)
		worth := workers.Of(e).Worth(cells * float64(len(settings)*fits[settings[0]].Model.Outputs()))
		failures := make([]error, len(settings))
		workers.SideBySide(e, len(settings), float64(worth.Size()), func(share linalg.Engine, n int) {
			model := fits[settings[n]].Model.On(share)
			failures[n] = model.EvaluateInto(ctx, v.scores[settings[n]].Of(fold), v.Classes, held)
		})
		return cmp.Or(failures...)
	})
}

// training returns the rows that a fold's models are fitted to.
func (v *validation) training(e linalg.Engine, fold int) datasets.Source {
	return stream.FilterOn(e, v.data, len(v.Of), func(row int) bool { return v.Trains(fold, int(v.Of[row])) })
}

func (v *validation) explain(ctx context.Context, err error) error {
	return cmp.Or(ctx.Err(), v.explainOneClass(fmt.Errorf("in a fold: %w", err)))
}

// explainOneClass says how the folds came to leave a model one class, if that is the error.
func (v *validation) explainOneClass(err error) error {
	only, ok := errors.AsType[*stream.OneClassError](err)
	switch {
	case !ok || len(v.Classes) < 2:
		return err
	case v.Ordered:
		rows, _ := v.Sizes()
		return fmt.Errorf("the first fold is fitted to the first %d rows, which have only one class, %q; "+
			"use fewer folds, or start from a later row", rows, only.Class)
	}
	return fmt.Errorf("in a fold: the training rows have only one class, %q, so there is nothing to learn; "+
		"another class needs more rows, or more groups", only.Class)
}
