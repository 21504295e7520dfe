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
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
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
		names, e := slices.Sorted(maps.Keys(f)), j.Engine
		failures := make([]error, len(names))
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

func (f figures) ofTraining(ctx context.Context, report *Training, data *loaded) error {
	model, p := report.Fitted, report.Fitted.Parameters()
	title := strings.TrimSpace(p.Method + " " + string(report.Rule))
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
		taps := c.Patch * c.Patch
		filters := linalg.NewDense(len(c.Filters)/taps, taps)
		for i, tap := range c.Filters {
			filters.Data[i] = float64(tap)
		}
		f["filters"] = plots.Images{
			Title: "The convolution's filters", Height: c.Patch, Width: c.Patch, Pixels: filters, Signed: true,
		}
	} else if p.Schema.Height > 0 && !p.Features.Expands() {
		if err := f.addClassImages(ctx, p, data); err != nil {
			return err
		}
	}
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
	if p.Schema.Features != 2 {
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

func counting(n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	return numbers
}

// newPlane returns the points of rows with two inputs, or the first million.
func newPlane(ctx context.Context, source datasets.Source, classes []string, title string) (plots.Plane, error) {
	held, err := datasets.Head(ctx, source, 1e6)
	if err != nil {
		return plots.Plane{}, err
	}
	rows := held.All()
	plane := plots.Plane{Title: title, Axes: [2]string{"x1", "x2"}, Classes: classes, Points: rows.X.Clone()}
	copy(plane.Axes[:], source.Schema().Columns)
	numbers := indices.Of(rows.Classes, classes)
	for _, label := range rows.Labels {
		plane.Labels = append(plane.Labels, numbers[label])
	}
	return plane, nil
}

// addBoundaries adds the means and, if they are few, the two-class boundaries: to
// the plane, and each in a figure of its own.
func (f figures) addBoundaries(plane *plots.Plane, model *solvers.Model, p solvers.Parameters) {
	plane.Means = p.Means
	for k := range p.Means.Rows {
		for j, scaled := range p.Means.Row(k) {
			mean, divisor := p.Features.Scaling.At(j)
			plane.Means.Row(k)[j] = mean + scaled*divisor
		}
	}
	if len(p.Classes) > 5 {
		return
	}
	for _, g := range model.Boundaries() {
		file, against := fmt.Sprintf("boundary_%d_rest", g.For+1), "the rest"
		if g.Against >= 0 {
			file, against = fmt.Sprintf("boundary_%d_%d", g.For+1, g.Against+1), p.Classes[g.Against]
		}
		line := plots.Line{
			Name: p.Classes[g.For] + " against " + against, Normal: [2]float64(g.Weights), Offset: g.Intercept,
		}
		if line.Normal == [2]float64{} {
			continue // equal means have no boundary
		}
		single := *plane
		single.Title = "The boundary of " + line.Name
		single.Classify = nil
		single.Lines = []plots.Line{line}
		f[file] = single
		plane.Lines = append(plane.Lines, line)
	}
}
