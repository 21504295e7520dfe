package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// A Run is one row of cv's table.
type Run struct {
	Choice
	selection.Run
	Metric metrics.Metric
}

// MarshalJSON writes the setting beside its score, or beside its error.
func (r Run) MarshalJSON() ([]byte, error) {
	fields := map[string]any{}
	if r.Err != nil {
		fields["error"] = remedy.Explain(r.Err)
	} else {
		fields = r.Score.Fields()
		r.addFolds(fields)
	}
	if value, flag := r.Value(); flag != "" {
		fields[flag] = value
	}
	if r.Iterations > 0 {
		fields["iterations"], fields["capped"] = r.Iterations, r.Capped
	}
	return json.Marshal(fields)
}

// addFolds adds the metric on each fold, which may have no value, and its mean and spread.
func (r Run) addFolds(fields map[string]any) {
	mean, deviation := r.Metric.Spread(r.Folds)
	if finite.Not(mean) || finite.Not(deviation) {
		return
	}
	values := make([]*float64, len(r.Folds))
	for fold, score := range r.Folds {
		if value := r.Metric.Of(score); finite.Is(value) {
			values[fold] = &value
		}
	}
	fields["folds"], fields["mean"], fields["spread"] = values, mean, deviation
}

// CrossValidate compares settings over folds, and refits the best on all rows.
func (j *Job) CrossValidate(ctx context.Context, s Settings, v Validation, out Outputs) (*Training, error) {
	if v.Folds != selection.LeaveOneOut && !v.Ordered {
		j.uses("seed")
	}
	data, setup, err := j.begin(ctx, s, out, false)
	if err := cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	metric, err := v.metricFor(s, data.schema())
	if err != nil {
		return nil, err
	}
	p := fitting{Settings: s, setup: setup}
	var runs []Run
	var best int
	err = j.phase(ctx, "cv", func(ctx context.Context) (err error) {
		if p.folds, err = j.folding(ctx, v, data.train); err != nil {
			return err
		}
		if p.Settings, err = s.withGrid(ctx, setup, data.train); err != nil {
			return err
		}
		if data.train, err = j.limitClasses(data, len(p.choices())+out.matricesOf(data), out); err != nil {
			return err
		}
		if runs, err = j.compare(ctx, p, metric, data.train, out); err != nil {
			return err
		}
		best, err = bestRun(runs)
		return err
	})
	if err != nil {
		return nil, err
	}
	j.noteRuns(runs, best)

	p.choice, p.heldOut = runs[best].Choice, &runs[best].Score
	report, err := j.train(ctx, p, data, out)
	if err != nil {
		return nil, err
	}
	report.Metric, report.Runs, report.Best = metric, runs, best
	if out.Plots != "" {
		err = j.draw(ctx, out.Plots, func(_ context.Context, f figures) error {
			f.ofRuns(report)
			return nil
		})
	}
	return report, err
}

// withGrid returns the settings with the model's own list of values, if none is given.
func (s Settings) withGrid(ctx context.Context, setup solvers.Setup, data datasets.Source) (_ Settings, err error) {
	switch listed := len(s.Lambdas)+len(s.Etas)+len(s.Regs) > 0; {
	case listed:
	case IsRidge(s.Method):
		s.Lambdas, err = selection.DefaultLambdas(ctx, setup, data)
	default:
		s.Lambdas = s.Method.Lambdas
	}
	return s, err
}

// compare cross-validates each of the settings' choices. It finds their AUC too, unless memory is short.
func (j *Job) compare(
	ctx context.Context, p fitting, metric metrics.Metric, data datasets.Source, out Outputs,
) (runs []Run, err error) {
	p.folds.Keep = metrics.KeepAUC
	if out.JSON {
		p.folds.Keep |= metrics.KeepTop5
	}
	results, err := j.runFolds(ctx, p, data)
	if errors.As(err, new(*budget.ExceededError)) && metric != metrics.AUC {
		p.folds.Keep &^= metrics.KeepAUC
		results, err = j.runFolds(ctx, p, data)
	}
	choices := p.choices()
	for i, result := range results {
		runs = append(runs, Run{choices[i], result, metric})
	}
	return runs, err
}

func (j *Job) runFolds(ctx context.Context, p fitting, data datasets.Source) ([]selection.Run, error) {
	if IsRidge(p.Method) {
		return p.folds.Ridge(ctx, data, j.ridge(p.Settings, p.setup, Choice{}), p.Lambdas)
	}
	var methods []solvers.Method
	for _, c := range p.choices() {
		methods = append(methods, j.method(p.Settings, p.setup, c))
	}
	return p.folds.Run(ctx, p.setup, data, methods)
}

// bestRun gives a tie to the larger λ or reg, or the smaller η, whatever their order.
func bestRun(runs []Run) (int, error) {
	order := indices.Sequence(len(runs))
	slices.SortStableFunc(order, func(a, b int) int {
		first, flag := runs[a].Value()
		second, _ := runs[b].Value()
		if flag == "eta" {
			return cmp.Compare(first, second)
		}
		return cmp.Compare(second, first)
	})
	results := make([]selection.Run, len(runs))
	for i, n := range order {
		results[i] = runs[n].Run
	}
	best, err := selection.BestBy(results, runs[0].Metric)
	return order[best], err
}

// noteRuns points out runs that failed, a best score that a guess would match, and a best λ
// that the grid does not surround.
func (j *Job) noteRuns(runs []Run, best int) {
	value, flag := runs[best].Value()
	var below, above bool
	for _, run := range runs {
		other, _ := run.Value()
		below = below || other < value
		above = above || other > value
		if run.Err != nil {
			j.notef("--%s %g has no score: %s", flag, other, remedy.Explain(run.Err))
		}
	}
	onEdge := below != above
	score := runs[best].Score
	switch {
	case runs[best].Metric == metrics.Accuracy && score.Correct <= score.Majority().Support:
		j.notef("no setting beats guessing the commonest class; " +
			"if a class is rare, use --class-weight balanced, or --metric auc for two classes")
	case onEdge && value > 0 && flag == "lambda":
		j.notef("the best λ, %g, is on the edge of the grid; a better one may lie beyond it", value)
	}
}
