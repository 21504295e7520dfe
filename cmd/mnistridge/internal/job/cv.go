package job

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// A Run is one row of cv's table.
type Run struct {
	Choice
	selection.Run
}

// MarshalJSON writes the setting beside its score, or beside its error.
func (r Run) MarshalJSON() ([]byte, error) {
	fields := map[string]any{}
	if r.Err != nil {
		fields["error"] = remedy.Explain(r.Err)
	} else {
		fields = r.Score.Fields()
	}
	if value, flag := r.Value(); flag != "" {
		fields[flag] = value
	}
	if r.Iterations > 0 {
		fields["iterations"], fields["capped"] = r.Iterations, r.Capped
	}
	return json.Marshal(fields)
}

// CrossValidate compares settings over folds, and refits the best on all rows.
func (j *Job) CrossValidate(ctx context.Context, s Settings, folds int, out Outputs) (*Training, error) {
	if folds != selection.LeaveOneOut {
		j.uses("seed")
	}
	data, setup, err := j.begin(ctx, s, out, false)
	if err := cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	var runs []Run
	err = j.phase(ctx, "cv", func(ctx context.Context) (err error) {
		s, err = s.withGrid(ctx, setup, data.train)
		if err != nil {
			return err
		}
		data.train, err = j.limitClasses(data, len(s.choices())+out.matricesOf(data), out)
		if err != nil {
			return err
		}
		cv := selection.CrossValidation{Folds: folds, Seed: j.Input.Seed}
		runs, err = j.compare(ctx, s, setup, cv, data.train)
		return err
	})
	if err != nil {
		return nil, err
	}
	best, err := bestRun(runs)
	if err != nil {
		return nil, err
	}
	j.noteRuns(runs, best)

	report, err := j.train(ctx, s, setup, runs[best].Choice, data, out)
	if err != nil {
		return nil, err
	}
	report.Runs = runs
	report.Best = best
	report.RunClasses = report.Classes
	someHaveNoWeight := report.Classes != nil && len(report.Classes) != len(runs[best].Score.Confusion)
	if someHaveNoWeight {
		report.RunClasses, _, err = stream.Classes(ctx, data.train)
	}
	if out.Plots != "" && err == nil {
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

// compare cross-validates each of the settings' choices.
func (j *Job) compare(
	ctx context.Context, s Settings, setup solvers.Setup, cv selection.CrossValidation, data datasets.Source,
) (runs []Run, err error) {
	choices := s.choices()
	var results []selection.Run
	if IsRidge(s.Method) {
		results, err = cv.Ridge(ctx, data, j.ridge(s, setup, Choice{}), s.Lambdas)
	} else {
		methods := make([]solvers.Method, len(choices))
		for i, c := range choices {
			methods[i] = j.method(s, setup, c)
		}
		results, err = cv.Run(ctx, setup, data, methods)
	}
	for i, result := range results {
		runs = append(runs, Run{choices[i], result})
	}
	return runs, err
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
	best, err := selection.Best(results)
	return order[best], err
}

// noteRuns points out runs that failed, and a best λ that the grid does not surround.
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
	if onEdge && value > 0 && flag == "lambda" {
		j.notef("the best λ, %g, is on the edge of the grid; a better one may lie beyond it", value)
	}
}
