package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/metrics"
)

// runs prints cv's table, and what the best setting confuses.
func (p *printer) runs(r *job.Training) {
	_, flag := r.Runs[0].Value()
	chosen := job.MetricStyles[r.Metric]
	rows := [][]string{{
		cmp.Or(job.Symbols[flag], "model"), "held out", "mean iterations", "folds capped",
		chosen.Name, "± by fold", "R²", "",
	}}
	for i, run := range r.Runs {
		setting := r.Model
		if value, _ := run.Value(); flag != "" {
			setting = fmt.Sprintf("%.6g", value)
		}
		var iterations, capped string
		if run.Iterations > 0 {
			iterations, capped = fmt.Sprintf("%.1f", run.Iterations), strconv.Itoa(run.Capped)
		}
		heldOut, value, spread, r2 := heldOutCells(run)
		rows = append(rows, []string{setting, heldOut, iterations, capped, value, spread, r2, marker(i == r.Best)})
	}
	p.table(rows)

	const mostClassesShown = 30
	if best := r.HeldOut(); best.Counts != nil {
		names := best.Names()
		if len(names) <= mostClassesShown {
			p.confusion("the held-out rows", best)
		}
		if first, second, n := best.MostConfused(); n > 0 {
			p.gap()
			p.line("Most confused: %s and %s, in %s.", names[first], names[second], plural(n, "row"))
		}
	}
}

// heldOutCells returns a run's scores. A cell that would repeat another is empty.
func heldOutCells(run job.Run) (heldOut, value, spread, r2 string) {
	if run.Err != nil {
		return "failed", "", "", ""
	}
	style := job.MetricStyles[run.Metric]
	if run.Metric != metrics.Accuracy && run.Metric != metrics.RMSE {
		value = style.Cell(run.Metric.Of(run.Score))
	}
	if run.Metric != metrics.R2 {
		r2 = job.MetricStyles[metrics.R2].Cell(run.Score.R2())
	}
	_, deviation := run.Metric.Spread(run.Folds)
	return cell(&run.Score), value, style.Cell(deviation), r2
}

func marker(best bool) string {
	if best {
		return "best"
	}
	return ""
}
