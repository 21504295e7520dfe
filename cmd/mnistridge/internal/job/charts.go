package job

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
)

// axisOf returns a metric's name on a chart, and the factor to the unit in which it is shown.
func axisOf(metric metrics.Metric) (name string, factor float64) {
	switch metric {
	case metrics.Accuracy:
		return "Accuracy (%)", 100
	case metrics.BalancedAccuracy:
		return "Balanced accuracy (%)", 100
	case metrics.MacroF1:
		return "Macro F1", 1
	case metrics.R2:
		return "R²", 1
	}
	return strings.ToUpper(string(metric)), 1
}

// height returns what a sweep's chart shows of a score, and its name.
func height(score *metrics.Score) (value float64, name string) {
	if score == nil {
		return math.NaN(), ""
	}
	metric := metrics.Accuracy
	if score.Errors != nil {
		metric = metrics.RMSE
	}
	name, factor := axisOf(metric)
	return factor * metric.Of(*score), name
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
	name, factor := axisOf(report.Metric)
	top := factor * report.Metric.Of(best.Score)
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
		series.Y = append(series.Y, factor*y)
		series.Spread = append(series.Spread, factor*deviation)
	}
	f["cv"] = plots.Chart{
		Title: "Cross-validation of " + report.Model, XLabel: symbol, YLabel: name, LogX: true,
		Series: []plots.Series{series},
		Best:   &plots.Mark{X: value, Y: top, Text: fmt.Sprintf("best: %s = %g", symbol, value)},
	}
}
