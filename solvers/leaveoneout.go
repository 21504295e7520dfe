package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// A HeldOut is the score of one setting on rows that it was not fitted to.
type HeldOut struct {
	Score metrics.Score
	Err   error // why there is no score: an [*UnresolvedError] or a [*SingularError]
}

// LeaveOneOut returns, for each λ, what refitting without each row in turn would
// score on that row. It refits nothing: a row's residual without itself is its
// residual divided by 1 − h, where h is its leverage. The intercept is exact.
//
// That holds only if nothing else is learned from the rows; see [Setup.LearnsFromRows].
func (r Ridge) LeaveOneOut(ctx context.Context, data datasets.Source, lambdas []float64) ([]HeldOut, error) {
	if r.LearnsFromRows() {
		return nil, errors.New("leave-one-out has no closed form when scaling, features or class weights are learned from the rows")
	}
	f, err := r.begin(ctx, data, []int{r.Features.Order}, lambdas)
	if err != nil {
		return nil, err
	}
	defer f.t.release()
	var results []HeldOut
	if f.fits[0].Form == Dual {
		results, err = f.leaveOutDual(ctx, lambdas)
	} else {
		results, err = f.leaveOutPrimal(ctx, lambdas)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return results, nil
}

// A tally scores held-out predictions.
type tally struct {
	all     []string // every class, as the scores number them
	fitted  []int    // the place in all of each class that has weight
	lonely  []bool   // that class has a single row
	results []HeldOut
}

func newTally(ctx context.Context, data datasets.Source, classes []string, settings int) (*tally, error) {
	all, counts, err := datasets.Classes(ctx, data)
	t := &tally{all: all, fitted: datasets.ClassNumbers(classes, all), lonely: make([]bool, len(classes)), results: make([]HeldOut, settings)}
	for k := 0; err == nil && k < len(classes); k++ {
		t.lonely[k] = counts[t.fitted[k]] == 1
	}
	for i := range t.results {
		t.results[i].Score = metrics.Empty(len(all), len(data.Schema().Targets))
	}
	return t, err
}

// A heldRow is one row's labels. Class is its number among the fitted classes and
// truth among all of them.
type heldRow struct {
	targets      []float64
	class, truth int
	weight       float64
}

// rowsOf returns the labels of a block's rows.
func (t *tally) rowsOf(block datasets.Block, classes []string) []heldRow {
	rows, fitted, truths := make([]heldRow, block.Len()), datasets.ClassNumbers(block.Classes, classes), datasets.ClassNumbers(block.Classes, t.all)
	for i := range rows {
		if rows[i].weight = block.Weight(i); block.Labels == nil {
			rows[i].targets = block.Targets.Row(i)
		} else {
			rows[i].class, rows[i].truth = fitted[block.Labels[i]], truths[block.Labels[i]]
		}
	}
	return rows
}

func (r heldRow) output(k int) float64 {
	if r.targets != nil {
		return r.targets[k]
	}
	if r.class == k {
		return 1
	}
	return 0
}

// add records a row from its held-out residuals, which it overwrites.
func (t *tally) add(setting int, row heldRow, residuals []float64) {
	result := &t.results[setting]
	for k, residual := range residuals {
		if residuals[k] = row.output(k) - residual; !finite(residual) && result.Err == nil {
			result.Err = &UnresolvedError{Where: "with one row left out, some column"}
		}
	}
	if row.targets != nil {
		result.Score.AddTargets(row.targets, residuals)
		return
	}
	if row.weight > 0 && t.lonely[row.class] {
		residuals[row.class] = math.Inf(-1) // without its row, the class would not exist
	}
	result.Score.AddClass(row.truth, t.fitted[Max.Decide(residuals)])
}

// leaveOutDual takes each residual as Aᵢ / Mᵢᵢ, where A = M·Y solves the system.
func (f *ridgeFit) leaveOutDual(ctx context.Context, lambdas []float64) ([]HeldOut, error) {
	d, err := f.newDual(ctx)
	if err != nil {
		return nil, err
	}
	t, err := newTally(ctx, f.rows, d.rows.classes, len(lambdas))
	if err != nil {
		return nil, err
	}
	n, outputs, rows := d.rows.Len(), d.rows.outputs(), t.rowsOf(d.rows.Block, d.rows.classes)
	if err := f.CheckMemory(4*bytesPerElement*float64(n)*float64(n), fmt.Sprintf("leave-one-out on %d rows", n)); err != nil {
		return nil, err
	}
	weightless := datasets.Filter(f.rows, f.rows.Schema().Rows, func(i int) bool { return f.rows.All().Weight(i) == 0 })
	for setting, lambda := range lambdas {
		d.Lambda = &lambda
		l := ladder{e: f.Engine, skipFloat64: isSmall(n, n), unresolved: d.unresolved}
		l.build = func(precise bool) (*system, error) {
			s, err := d.system(d.m, precise)
			if err != nil {
				return nil, err
			}
			// M is the solution for Y = I, centred as Y is.
			s.b = widen(s.b, n)
			d.centredIdentity(s.b.Slice(0, n, outputs, outputs+n))
			s.model = func(solved solution) (*Model, error) {
				residuals := make([]float64, outputs)
				for i, row := range rows {
					for k := range residuals {
						residuals[k] = solved.w.Hi.At(i, k) / solved.w.Hi.At(i, outputs+i)
					}
					t.add(setting, row, residuals)
				}
				solved.w = solved.w.Slice(0, n, 0, outputs)
				return d.modelOf(d.m, solved)
			}
			return s, nil
		}
		outcomes, err := l.climb(n)
		if err != nil {
			return nil, err
		}
		if result := &t.results[setting]; outcomes[0].err != nil {
			result.Err = outcomes[0].err
		} else if n < f.rows.Schema().Rows { // rows of no weight are held out already
			if err := AddScores(ctx, []*metrics.Score{&result.Score}, t.all, []*Model{outcomes[0].model}, weightless); err != nil {
				return nil, err
			}
		}
	}
	return t.results, nil
}

// widen returns a copy of b with more columns, of zeros.
func widen(b linalg.DD, more int) linalg.DD {
	wide := linalg.NewDD(b.Hi.Rows, b.Hi.Cols+more, true)
	wide.Slice(0, b.Hi.Rows, 0, b.Hi.Cols).CopyFrom(b, false)
	return wide
}
