package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

// figures are figures by file name.
type figures map[string]plots.Figure

// figureName matches the name of every figure's file, so that they can be told
// from a job's other files before it is known which figures apply.
var figureName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(confusion|decision_regions|boundary_\d+_(\d+|rest)|objective|` +
		`mistakes|weights|means|filters|cv|cv_confusion|` +
		`roc|precision_recall|reliability|(predicted|residuals)(_\d+)?|` +
		`accuracy_by_order|train_set|test_set|decision_boundary_order=\d+)\.png$`)
})

func isFigureName(name string) bool { return figureName().MatchString(strings.ToLower(name)) }

// draw collects figures, and writes them to a folder.
func (j *Job) draw(ctx context.Context, folder string, collect func(context.Context, figures) error) error {
	return j.phase(ctx, "plots", func(ctx context.Context) error {
		f := figures{}
		if err := collect(ctx, f); err != nil {
			return err
		}
		if len(f) == 0 {
			j.notef("no figure of the fitted model applies; most need rows to show")
			return nil
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		names := slices.Sorted(maps.Keys(f))
		failures := make([]error, len(names))
		e := j.Engine
		e.Cancel = ctx.Done()
		workers.Of(e).For(len(names), func(i int) {
			file := names[i] + ".png"
			if !isFigureName(file) {
				panic("job: figureName does not match " + file)
			}
			failures[i] = writeFile(ctx, filepath.Join(folder, file), f[names[i]].WritePNG)
		})
		return cmp.Or(ctx.Err(), cmp.Or(failures...))
	})
}

// ofTraining adds every figure that applies to one fitted model.
func (f figures) ofTraining(ctx context.Context, report *Training, data *loaded) error {
	model, p := report.Fitted, report.Fitted.Parameters()
	if history := model.Summary().History; history != nil {
		f["objective"] = plots.Chart{
			Title: "Objective of " + p.Method, XLabel: "Iteration", YLabel: "Objective", LogY: slices.Min(history) > 0,
			Series: []plots.Series{{X: counting(len(history)), Y: history}},
		}
	}
	if p.Classes != nil {
		if err := findImages(ctx, &p, data); err != nil {
			return err
		}
	}
	if err := f.addParameters(ctx, model, p, data); err != nil {
		return err
	}
	switch r := resultsOf(report, data); {
	case r.score == nil:
		return nil
	case p.Classes == nil:
		return f.addPredictions(ctx, r)
	default:
		return f.addDecisions(ctx, r, p)
	}
}

// addParameters shows what a model has learnt.
func (f figures) addParameters(ctx context.Context, model *solvers.Model, p solvers.Parameters, data *loaded) error {
	switch conv := p.Features.Conv; {
	case conv != nil:
		f["filters"] = filterImages(conv.Filters, conv.Patch)
	case p.Schema.Height == 0:
		f.addWeights(model, p)
	case p.Classes != nil && !p.Features.Expands():
		return f.addClassImages(ctx, p, data)
	}
	return nil
}

// results are how a model does on the rows that its figures show.
type results struct {
	model  *solvers.Model
	method string
	part   string // "test", "training" or "held-out"
	rows   datasets.Source
	score  *metrics.Score // nil if there are no rows
}

// resultsOf returns the results on the test rows, or else on the training rows.
func resultsOf(report *Training, data *loaded) results {
	r := results{model: report.Fitted, method: report.methodName()}
	r.part, r.rows, r.score = "test", data.test, report.Test
	if r.rows == nil {
		r.part, r.rows, r.score = "training", data.train, report.Train
	}
	return r
}

func (t *Training) methodName() string { return strings.TrimSpace(t.Model + " " + string(t.Rule)) }

// title returns a figure's title, which names the method, what is shown of it, and the rows.
func (r results) title(format string, values ...any) string {
	return fmt.Sprintf("%s: %s on the %s rows", r.method, fmt.Sprintf(format, values...), r.part)
}

// addDecisions shows how a classifier does.
func (f figures) addDecisions(ctx context.Context, r results, p solvers.Parameters) error {
	model := r.model
	f["confusion"] = plots.Confusion{
		Title: fmt.Sprintf("%s on the %s rows", r.method, r.part), Classes: p.Classes, Counts: r.score.Confusion,
	}
	f.addRanking(r)
	if err := f.addReliability(ctx, r); err != nil {
		return err
	}
	if p.Schema.Height > 0 {
		if err := f.addMistakes(ctx, model, p.Schema, r.rows, r.part); err != nil {
			return err
		}
	}
	if !isPlane(p.Schema) || !isPlane(r.rows.Schema()) {
		return nil
	}
	plane, err := newPlane(ctx, r.rows, p.Classes, r.title("%.1f%% right", 100*r.score.Accuracy()))
	plane.Classify = model.Classify
	if p.Means.Rows > 0 && p.Factors == nil && !p.Features.Expands() {
		f.addBoundaries(&plane, model, p)
	}
	f["decision_regions"] = plane
	return err
}

// counting returns 0, 1, …, n − 1.
func counting(n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	return numbers
}
