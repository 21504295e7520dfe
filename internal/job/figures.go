package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

// figures are figures by file name.
type figures map[string]plots.Figure

// draw collects figures, and writes them to a folder.
func (j *Job) draw(ctx context.Context, folder string, collect func(context.Context, figures) error) error {
	return j.phase(ctx, "plots", func(ctx context.Context) error {
		f := figures{}
		if err := cmp.Or(os.MkdirAll(folder, 0o777), collect(ctx, f)); err != nil {
			return err
		}
		names, e := slices.Sorted(maps.Keys(f)), j.Engine
		failures := make([]error, len(names))
		e.Cancel = ctx.Done()
		e.Team().For(len(names), func(i int) {
			failures[i] = writeFile(ctx, filepath.Join(folder, names[i]+".png"), f[names[i]].WritePNG)
		})
		return cmp.Or(ctx.Err(), cmp.Or(failures...))
	})
}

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
	if c := p.Features.Conv; c != nil {
		taps := c.Patch * c.Patch
		filters := linalg.NewDense(len(c.Filters)/taps, taps)
		for i, tap := range c.Filters {
			filters.Data[i] = float64(tap)
		}
		f["filters"] = plots.Images{Title: "The convolution's filters", Height: c.Patch, Width: c.Patch, Pixels: filters, Signed: true}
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
	f["confusion"] = plots.Confusion{Title: fmt.Sprintf("%s on the %s rows", p.Method, part), Classes: p.Classes, Counts: score.Confusion}
	if p.Schema.Height > 0 {
		if err := f.addMistakes(ctx, model, rows, part); err != nil {
			return err
		}
	}
	if p.Schema.Features != 2 {
		return nil
	}
	plane, err := newPlane(ctx, rows, p.Classes, fmt.Sprintf("%s: %.1f%% right on the %s rows", p.Method, 100*score.Accuracy(), part))
	plane.Classify = model.Classify
	if p.Method == solvers.NearestMeansName && !p.Features.Expands() {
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
	numbers := datasets.ClassNumbers(rows.Classes, classes)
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
		line := plots.Line{Name: p.Classes[g.For] + " against " + against, Normal: [2]float64(g.Weights), Offset: g.Intercept}
		if line.Normal == [2]float64{} {
			continue // equal means have no boundary
		}
		single := *plane
		single.Title, single.Classify, single.Lines = "The boundary of "+line.Name, nil, []plots.Line{line}
		f[file], plane.Lines = single, append(plane.Lines, line)
	}
}

func (f figures) addClassImages(ctx context.Context, p solvers.Parameters, data *loaded) error {
	shown := min(len(p.Classes), 100)
	images := plots.Images{Height: p.Schema.Height, Width: p.Schema.Width, Captions: p.Classes[:shown]}
	if p.Means.Rows > 0 {
		images.Title, images.Pixels = "The mean of each class", p.Means.Slice(0, shown, 0, p.Means.Cols)
		f["means"] = images
	}
	if p.Weights.Rows == 0 {
		return nil
	}
	images.Title, images.Pixels, images.Signed = "The weights of "+p.Method+" for each class", p.Weights.Slice(0, shown, 0, p.Weights.Cols), true
	if data.sums == nil {
		// Rarely lit pixels have huge weights that matter little, and would hide the rest.
		spread, err := features.Spec{Standardize: true}.Learn(ctx, linalg.Engine{}, data.train)
		if err != nil {
			return err
		}
		for j, deviation := range spread.Scaling.Divisor {
			_, divisor := p.Features.Scaling.At(j)
			for k := range shown {
				images.Pixels.Row(k)[j] *= deviation / divisor
			}
		}
		images.Quantity = "Weight × the pixel's standard deviation"
	}
	f["weights"] = images
	return nil
}

// addMistakes shows the images whose wrong class beat the right one by the most.
func (f figures) addMistakes(ctx context.Context, model *solvers.Model, rows datasets.Source, part string) error {
	type mistake struct {
		margin  float64
		caption string
		pixels  []float64
	}
	const shown = 30
	var worst []mistake
	classes, schema := model.Classes(), model.Schema()
	err := datasets.Each(ctx, rows, func(block datasets.Block, _ int) error {
		numbers, scores := datasets.ClassNumbers(block.Classes, classes), linalg.NewDense(block.Len(), len(classes))
		if err := model.Scores(scores, block.X); err != nil {
			return err
		}
		for i, label := range block.Labels {
			truth, predicted := numbers[label], solvers.Max.Decide(scores.Row(i))
			if truth == metrics.Unknown || truth == predicted {
				continue
			}
			margin := scores.At(i, predicted) - scores.At(i, truth)
			if place, _ := slices.BinarySearchFunc(worst, margin, func(m mistake, margin float64) int { return cmp.Compare(margin, m.margin) }); place < shown {
				worst = slices.Insert(worst, place, mistake{margin, classes[truth] + " taken for " + classes[predicted], block.Slice(i, i+1).X.Clone().Data})
				worst = worst[:min(len(worst), shown)]
			}
		}
		return nil
	})
	if len(worst) > 0 {
		images := plots.Images{Title: "The worst mistakes on the " + part + " rows", Height: schema.Height, Width: schema.Width, Pixels: linalg.NewDense(len(worst), schema.Features)}
		for i, m := range worst {
			copy(images.Pixels.Row(i), m.pixels)
			images.Captions = append(images.Captions, m.caption)
		}
		f["mistakes"] = images
	}
	return err
}

// height returns what charts show of a score, and its name.
func height(score *metrics.Score) (value float64, name string) {
	switch {
	case score == nil:
		return math.NaN(), ""
	case score.Errors != nil:
		return score.RMSE(), "RMSE"
	}
	return 100 * score.Accuracy(), "Accuracy (%)"
}

func (f figures) ofSweep(ctx context.Context, report *Swept, data *loaded) error {
	best, name := height(report.Orders[report.Best].Test)
	train, test := plots.Series{Name: "train"}, plots.Series{Name: "test"}
	for _, o := range report.Orders {
		onTrain, _ := height(o.Train)
		onTest, _ := height(o.Test)
		train.X, train.Y, test.Y = append(train.X, float64(o.Order)), append(train.Y, onTrain), append(test.Y, onTest)
	}
	test.X = train.X
	f["accuracy_by_order"] = plots.Chart{
		Title: "Polynomial ridge at each order", XLabel: "Order", YLabel: name, Series: []plots.Series{train, test},
		Best: &plots.Mark{X: float64(report.BestOrder), Y: best, Text: fmt.Sprint("best: order ", report.BestOrder)},
	}
	if report.Classes == nil || data.schema().Features != 2 {
		return nil
	}
	trainPlane, err := newPlane(ctx, data.train, report.Classes, "The training set")
	if err != nil {
		return err
	}
	plane, err := newPlane(ctx, data.test, report.Classes, "The test set")
	f["train_set"], f["test_set"] = trainPlane, plane
	for _, o := range report.Orders {
		if o.Resolved {
			plane.Title = fmt.Sprintf("Order %d: %.1f%% right on the test set", o.Order, 100*o.Test.Accuracy())
			plane.Classify = o.model.Classify
			f[fmt.Sprint("decision_boundary_order=", o.Order)] = plane
		}
	}
	return err
}

func (f figures) ofRuns(report *Training) error {
	best := report.Runs[report.Best]
	if best.Score.Counts != nil {
		f["cv_confusion"] = plots.Confusion{Title: "Held-out rows, pooled over the folds", Classes: report.RunClasses, Counts: best.Score.Confusion}
	}
	value, flag := best.Value()
	if flag == "" {
		return nil
	}
	top, name := height(&best.Score)
	symbol, series := map[string]string{"lambda": "λ", "eta": "η", "reg": "reg"}[flag], plots.Series{}
	for _, run := range slices.SortedFunc(slices.Values(report.Runs), func(a, b Run) int {
		first, _ := a.Value()
		second, _ := b.Value()
		return cmp.Compare(first, second)
	}) {
		x, _ := run.Value()
		y, _ := height(&run.Score)
		if run.Err != nil {
			y = math.NaN()
		}
		series.X, series.Y = append(series.X, x), append(series.Y, y)
	}
	f["cv"] = plots.Chart{
		Title: "Cross-validation of " + report.Model, XLabel: symbol, YLabel: name, LogX: true, Series: []plots.Series{series},
		Best: &plots.Mark{X: value, Y: top, Text: fmt.Sprintf("best: %s = %g", symbol, value)},
	}
	return nil
}
