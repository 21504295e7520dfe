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

	"github.com/mnistridge/mnistridge/internal/workers"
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
			j.notef("no figure of the fitted model applies; most need a classifier, and rows to show")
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
	if p.Classes == nil {
		return nil
	}
	if err := findImages(ctx, &p, data); err != nil {
		return err
	}
	if c := p.Features.Conv; c != nil {
		f["filters"] = filterImages(c.Filters, c.Patch)
	} else if p.Schema.Height > 0 && !p.Features.Expands() {
		if err := f.addClassImages(ctx, p, data); err != nil {
			return err
		}
	}
	return f.addResults(ctx, report, p, data)
}

// addResults shows how a classifier does on the test rows, or else on the training rows.
func (f figures) addResults(ctx context.Context, report *Training, p solvers.Parameters, data *loaded) error {
	model := report.Fitted
	title := strings.TrimSpace(p.Method + " " + string(report.Rule))
	part, rows, score := "test", data.test, report.Test
	if rows == nil {
		part, rows, score = "training", data.train, report.Train
	}
	if score == nil {
		return nil
	}
	f["confusion"] = plots.Confusion{
		Title: fmt.Sprintf("%s on the %s rows", title, part), Classes: p.Classes, Counts: score.Confusion,
	}
	if p.Schema.Height > 0 {
		if err := f.addMistakes(ctx, model, p.Schema, rows, part); err != nil {
			return err
		}
	}
	if !isPlane(p.Schema) || !isPlane(rows.Schema()) {
		return nil
	}
	title = fmt.Sprintf("%s: %.1f%% right on the %s rows", title, 100*score.Accuracy(), part)
	plane, err := newPlane(ctx, rows, p.Classes, title)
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
