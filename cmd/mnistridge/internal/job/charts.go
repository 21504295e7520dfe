package job

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
)

// height returns what a sweep's chart shows of a score, and its name.
func height(score *metrics.Score) (value float64, name string) {
	if score == nil {
		return math.NaN(), ""
	}
	metric := metrics.Accuracy
	if score.Errors != nil {
		metric = metrics.RMSE
	}
	style := MetricStyles[metric]
	return style.shown(metric.Of(*score)), style.axis()
}

func (f figures) ofSweep(ctx context.Context, report *Swept, data *loaded) error {
	best, name := height(report.Orders[report.Best].Test)
	train, test := plots.Series{Name: "train"}, plots.Series{Name: "test"}
	for _, o := range report.Orders {
		onTrain, _ := height(o.Train)
		onTest, _ := height(o.Test)
		train.X = append(train.X, float64(o.Order))
		train.Y = append(train.Y, onTrain)
		test.Y = append(test.Y, onTest)
	}
	test.X = train.X
	f["accuracy_by_order"] = plots.Chart{
		Title: "Polynomial ridge at each order", XLabel: "Order", YLabel: name, Series: []plots.Series{train, test},
		Best: &plots.Mark{X: float64(report.BestOrder), Y: best, Text: fmt.Sprint("best: order ", report.BestOrder)},
	}
	if report.Classes == nil || !isPlane(data.schema()) || !isPlane(data.test.Schema()) {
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

func (f figures) ofRuns(report *Training) {
	best := report.Runs[report.Best]
	if best.Score.Counts != nil {
		f["cv_confusion"] = plots.Confusion{
			Title: "Held-out rows, pooled over the folds", Classes: best.Score.Names(), Counts: best.Score.Confusion,
		}
	}
	value, flag := best.Value()
	style := MetricStyles[report.Metric]
	top := style.shown(report.Metric.Of(best.Score))
	if flag == "" || finite.Not(top) {
		return
	}
	symbol := Symbols[flag]
	ascending := slices.SortedFunc(slices.Values(report.Runs), func(a, b Run) int {
		first, _ := a.Value()
		second, _ := b.Value()
		return cmp.Compare(first, second)
	})
	var series plots.Series
	if best.Folds != nil {
		series.Name = "pooled ± SD over the folds"
	}
	for _, run := range ascending {
		x, _ := run.Value()
		y := report.Metric.Of(run.Score)
		_, deviation := report.Metric.Spread(run.Folds)
		if run.Err != nil {
			y = math.NaN()
		}
		series.X = append(series.X, x)
		series.Y = append(series.Y, style.shown(y))
		series.Spread = append(series.Spread, style.shown(deviation))
	}
	f["cv"] = plots.Chart{
		Title: "Cross-validation of " + report.Model, XLabel: symbol, YLabel: style.axis(), LogX: true,
		Series: []plots.Series{series},
		Best:   &plots.Mark{X: value, Y: top, Text: fmt.Sprintf("best: %s = %g", symbol, value)},
	}
}
