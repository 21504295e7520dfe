package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

func (p *printer) training(r *job.Training, confusion bool) {
	if r.Runs != nil {
		p.runs(r)
		p.gap()
	}
	p.field("model", "%s", strings.Join(describe(r), ", "))
	p.field("data", "%s × %s, %s", plural(r.Rows, "row"), plural(r.Features, "feature"), describeOutputs(r))
	p.encoding(r.Fitted.Schema())
	p.reading(r.Reading)
	if r.Dropped > 0 {
		p.field("dropped", "%s, as constant or dependent; %s remain",
			plural(r.Dropped, "column"), count(r.Features-r.Dropped))
		p.field("", "%s", firstFew(r.DroppedColumns))
	}
	p.field("kernel", "%s, %s", r.Kernel, plural(r.Threads, "thread"))
	if r.Iterations != nil {
		p.field("objective", "%.6f after %s", *r.Objective, plural(*r.Iterations, "iteration"))
	}
	p.score("train error", r.Train, r.Targets)
	p.score("test error", r.Test, r.Targets)
	if v := r.Verify; v != nil {
		p.field("verified", "gonum's %s differs by %.1e in the weights and %.1e in the scores (limit %.1e)",
			v.Method, v.Weights, v.Scores, v.Limit)
	}
	p.times(r.Seconds)
	if r.Iterations != nil || r.Classes == nil {
		p.weights(r.Fitted.Parameters())
	}
	if confusion && r.Classes != nil && r.Train != nil {
		p.confusion("the training rows", r.Classes, r.Train)
	}
	if confusion && r.Classes != nil && r.Test != nil {
		p.confusion("the test rows", r.Classes, r.Test)
	}
}

// encoding says which columns are categories, and which had missing cells.
func (p *printer) encoding(schema datasets.Schema) {
	var categories, gaps []string
	for j, kind := range schema.Kinds {
		name := schema.FileColumn(j)
		if kind.Gaps {
			gaps = append(gaps, name)
		} else if len(kind.Levels) > 0 {
			categories = append(categories, fmt.Sprintf("%s (%s)", name, count(len(kind.Levels))))
		}
	}
	if categories != nil {
		p.field("categories", "%s", someOf(categories))
	}
	if gaps != nil {
		p.field("filled", "%s, with the training mean", someOf(gaps))
	}
}

// reading says what was left out, skipped or joined.
func (p *printer) reading(r job.Reading) {
	if r.Ignored != nil {
		p.field("left out", "%s", firstFew(r.Ignored))
	}
	if r.Skipped > 0 {
		p.field("skipped", "%s with no label", plural(r.Skipped, "row"))
	}
	name := "joined"
	for _, joined := range r.Joined[:min(len(r.Joined), mostNames)] {
		p.field(name, "%s", joined)
		name = ""
	}
	if more := len(r.Joined) - mostNames; more > 0 {
		p.field("", "and %s more, which --json lists", count(more))
	}
}

// mostNames is as many names as suit one line.
const mostNames = 8

// describeOutputs says what a model predicts.
func describeOutputs(r *job.Training) string {
	switch {
	case r.Classes == nil && len(r.Targets) > mostNames:
		return plural(len(r.Targets), "target")
	case r.Classes == nil:
		return "predicting " + strings.Join(r.Targets, ", ")
	case r.Label == "":
		return plural(len(r.Classes), "class")
	}
	return fmt.Sprintf("%s in column %q", plural(len(r.Classes), "class"), r.Label)
}

// firstFew is [someOf] for names that are all in the JSON report.
func firstFew(names []string) string {
	if len(names) > mostNames {
		return someOf(names) + ", which --json lists"
	}
	return someOf(names)
}

// someOf lists the names that suit one line, and counts the rest.
func someOf(names []string) string {
	list := strings.Join(names[:min(len(names), mostNames)], ", ")
	if len(names) > mostNames {
		list += fmt.Sprintf(" and %s more", count(len(names)-mostNames))
	}
	return list
}

func describe(r *job.Training) []string {
	parts := []string{r.Model}
	if r.Rule != "" {
		parts = append(parts, string(r.Rule)+" rule")
	}
	if value, flag := r.Value(); flag != "" {
		parts = append(parts, fmt.Sprintf("%s = %.6g", job.Symbols[flag], value))
	}
	if r.Form != "" {
		intercept := strings.Replace(string(r.Intercept), "none", "no", 1)
		parts = append(parts, intercept+" intercept", string(r.Form)+" form", r.Rung)
	} else if r.Precision == sums.DoubleDouble.String() {
		parts = append(parts, r.Precision)
	}
	return parts
}

func (p *printer) score(name string, s *metrics.Score, targets []string) {
	switch {
	case s == nil:
	case s.Errors != nil:
		p.field(name, "RMSE %.6g, R² %.6f, on %s", s.RMSE(), s.R2(), plural(s.Total, "row"))
		if len(targets) > 1 {
			for j, target := range targets {
				p.field("  "+target, "RMSE %.6g, R² %.6f", s.Targets[j].RMSE(), s.Targets[j].R2())
			}
		}
	default:
		text := fmt.Sprintf("%.2f%%  (%s wrong, %s right, of %s",
			100-100*s.Accuracy(), count(s.Total-s.Correct), count(s.Correct), count(s.Total))
		if s.Indeterminate > 0 {
			text += fmt.Sprintf("; %s indeterminate", count(s.Indeterminate))
		}
		p.field(name, "%s)", text)
	}
}

func (p *printer) times(seconds map[string]float64) {
	var parts []string
	for _, phase := range []string{"load", "sums", "cv", "fit", "sweep", "score", "verify", "plots"} {
		if s, ok := seconds[phase]; ok {
			parts = append(parts, phase+" "+duration(s))
		}
	}
	p.field("time", "%s", strings.Join(parts, ", "))
}

// weights prints W and w₀, if the model is small.
func (p *printer) weights(m solvers.Parameters) {
	const mostFeatures, mostOutputs = 16, 8
	if m.Weights.Cols > mostFeatures || m.Weights.Rows > mostOutputs {
		return
	}
	format := byte('f')
	if m.Classes == nil {
		format = 'g' // a regression's units are its own
	}
	row := func(name string, at func(output int) float64) []string {
		cells := []string{name}
		for k := range m.Intercept {
			cells = append(cells, strconv.FormatFloat(at(k), format, 8, 64))
		}
		return cells
	}
	rows := [][]string{slices.Concat([]string{"W"}, m.Classes, m.Schema.Targets)}
	for j, name := range m.Features.Names(m.Schema.Columns) {
		rows = append(rows, row(name, func(k int) float64 { return m.Weights.At(k, j) }))
	}
	p.table(append(rows, row("w₀", func(k int) float64 { return m.Intercept[k] })))
}

func (p *printer) confusion(of string, classes []string, s *metrics.Score) {
	p.gap()
	p.line("Confusion on %s, with true classes down and predicted ones across:", of)
	header := append([]string{""}, classes...)
	var row []string
	p.tableOf(len(header), func(i int) []string {
		if i == 0 {
			return header
		}
		row = append(row[:0], header[i])
		for _, n := range s.Confusion[i-1] {
			row = append(row, strconv.Itoa(n))
		}
		return row
	})
}

// cell returns a score for a table.
func cell(s *metrics.Score) string {
	switch {
	case s == nil:
		return "unresolved"
	case s.Errors != nil:
		return fmt.Sprintf("RMSE %.6g", s.RMSE())
	}
	return fmt.Sprintf("%.2f%% (%d/%d)", 100*s.Accuracy(), s.Correct, s.Total)
}

func marker(best bool) string {
	if best {
		return "best"
	}
	return ""
}

func (p *printer) runs(r *job.Training) {
	_, flag := r.Runs[0].Value()
	rows := [][]string{{cmp.Or(job.Symbols[flag], "model"), "held out", "mean iterations", "folds capped", ""}}
	for i, run := range r.Runs {
		row := []string{r.Model, "failed", "", "", marker(i == r.Best)}
		if value, _ := run.Value(); flag != "" {
			row[0] = fmt.Sprintf("%.6g", value)
		}
		if run.Err == nil {
			row[1] = cell(&run.Score)
		}
		if run.Iterations > 0 {
			row[2], row[3] = fmt.Sprintf("%.1f", run.Iterations), strconv.Itoa(run.Capped)
		}
		rows = append(rows, row)
	}
	p.table(rows)

	const mostClassesShown = 30
	if best := &r.Runs[r.Best].Score; best.Counts != nil {
		if len(r.RunClasses) <= mostClassesShown {
			p.confusion("the held-out rows", r.RunClasses, best)
		}
		if first, second, n := best.MostConfused(); n > 0 {
			p.gap()
			p.line("Most confused: %s and %s, in %s.", r.RunClasses[first], r.RunClasses[second], plural(n, "row"))
		}
	}
}

func (p *printer) sweep(r *job.Swept, confusion bool) {
	rows := [][]string{{"order", "columns", "form", "precision", "train", "test", "gonum differs by", ""}}
	for i, o := range r.Orders {
		var differs string
		if v := o.Verify; v != nil {
			differs = fmt.Sprintf("%.1e (%s)", max(v.Weights, v.Scores), v.Method)
		}
		rows = append(rows, []string{
			strconv.Itoa(o.Order), strconv.Itoa(o.Columns), string(o.Form), o.Precision,
			cell(o.Train), cell(o.Test), differs, marker(i == r.Best),
		})
	}
	p.table(rows)
	p.gap()
	best := r.Orders[r.Best]
	p.field("best order", "%d: train %s, test %s", best.Order, cell(best.Train), cell(best.Test))
	p.reading(r.Reading)
	p.field("kernel", "%s", r.Kernel)
	p.times(r.Seconds)
	if confusion {
		p.confusion("the test rows", r.Classes, best.Test)
	}
}
