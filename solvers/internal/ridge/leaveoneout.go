package ridge

import (
	"cmp"
	"context"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// A HeldOut is the score of one setting on rows that it was not fitted to.
type HeldOut struct {
	folding.Scores
	Err error // why there is no score: an [*UnresolvedError]
}

// leaveOut returns, for each λ, what refitting without each fold in turn would score
// on that fold. Folds of several rows take the dual form, so they suit only wide data.
//
// It refits nothing. A row's residual without itself is its residual divided by
// 1 − h, where h is its leverage, and the intercept is exact. That holds only if
// nothing else is learned from the rows; see [training.Setup.LearnsFromRows].
func (r Settings) leaveOut(
	ctx context.Context, data datasets.Source, plan folding.Plan, lambdas []float64,
) ([]HeldOut, error) {
	if plan.Of != nil {
		r.Form = Dual
	}
	f, err := r.begin(ctx, data, []int{r.Features.Order}, lambdas)
	if err != nil {
		return nil, err
	}
	defer f.run.Release()
	var results []HeldOut
	if f.fits[0].Form == Dual {
		results, err = f.leaveOutDual(ctx, plan, lambdas)
	} else {
		results, err = f.leaveOutPrimal(ctx, plan, lambdas)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return results, nil
}

// A tally scores held-out predictions.
type tally struct {
	plan    folding.Plan // with every class, as the scores number them
	fitted  []int        // the place among those of each class that has weight
	counts  []int        // of that class's rows that have weight
	results []HeldOut
}

func (r Settings) newTally(
	ctx context.Context, data datasets.Source, plan folding.Plan, classes []string, settings int,
) (*tally, error) {
	all, counts, err := stream.Classes(ctx, data)
	if err != nil {
		return nil, err
	}
	t := &tally{plan: plan, fitted: indices.Of(classes, all), counts: make([]int, len(classes))}
	t.plan.Classes = all
	var rows int
	for k := range classes {
		t.counts[k] = counts[t.fitted[k]]
		rows += t.counts[k]
	}
	if err := t.plan.CheckMemory(budget.Limit(r.MaxMemory), settings, rows); err != nil {
		return nil, err
	}
	t.results = emptyResults(settings, t.plan, data.Schema())
	return t, nil
}

func emptyResults(settings int, plan folding.Plan, schema datasets.Schema) []HeldOut {
	results := make([]HeldOut, settings)
	for i, scores := range plan.NewScores(settings, len(schema.Targets)) {
		results[i].Scores = scores
	}
	return results
}

// A heldRow is one row's labels. Class is its number among the fitted classes and
// truth among all of them.
type heldRow struct {
	targets      []float64
	class, truth int
	fold         int
	weight       float64
}

// rowsOf returns the labels of a block's rows.
func (t *tally) rowsOf(block datasets.Block, classes []string) []heldRow {
	fitted := indices.Of(block.Classes, classes)
	truths := indices.Of(block.Classes, t.plan.Classes)
	rows := make([]heldRow, block.Len())
	for i := range rows {
		rows[i].weight = block.Weight(i)
		if block.Labels == nil {
			rows[i].targets = block.Targets.Row(i)
		} else {
			rows[i].class = fitted[block.Labels[i]]
			rows[i].truth = truths[block.Labels[i]]
		}
	}
	return rows
}

// output returns target k, or whether the row is in class k.
func (r heldRow) output(k int) float64 {
	if r.targets != nil {
		return r.targets[k]
	}
	if r.class == k {
		return 1
	}
	return 0
}

// add records a row's held-out scores, which it may change.
func (t *tally) add(setting int, row heldRow, scores []float64) {
	score := t.results[setting].Of(row.fold)
	if row.targets != nil {
		score.AddTargets(row.targets, scores)
		return
	}
	if row.weight > 0 && t.counts[row.class] == 1 {
		scores[row.class] = math.Inf(-1) // without its row, the class would not exist
	}
	best, _, _ := micro.BestTwo(scores)
	score.AddClass(row.truth, t.fitted[best])
	if score.WantsScores() {
		own := linalg.Dense{Rows: 1, Cols: len(scores), Stride: len(scores), Data: scores}
		score.AddScores(row.truth, scoring.OfAllClasses(own, t.fitted, len(t.plan.Classes)).Data, row.weight)
	}
}

// addByModel records the results of a model that was not fitted to the given rows.
func (t *tally) addByModel(ctx context.Context, setting int, model *scoring.Model, rows datasets.Source) error {
	score := t.results[setting].Of(0) // each row is a fold, so they are pooled
	return scoring.AddScores(ctx, []*metrics.Score{score}, t.plan.Classes, []*scoring.Model{model}, rows)
}

// widen returns a copy of b with more columns, of zeros.
func widen(b ddmat.Matrix, more int) ddmat.Matrix {
	wide := ddmat.New(b.Hi.Rows, b.Hi.Cols+more, true)
	wide.Slice(0, b.Hi.Rows, 0, b.Hi.Cols).CopyFrom(b, false)
	return wide
}
