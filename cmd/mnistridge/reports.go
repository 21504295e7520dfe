package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// training prints the report of train or cv. The command asCV would score the same model on folds.
func (p *printer) training(r *job.Training, confusion bool, asCV string) {
	if r.Runs != nil {
		p.runs(r)
		p.gap()
	}
	recipe := job.RecipeOf(r.Fitted)
	recipe.Rule, recipe.Choice = r.Rule, r.Choice
	p.field("model", "%s", strings.Join(describe(recipe), ", "))
	p.field("data", "%s × %s, %s", plural(r.Rows, "row"), plural(r.Features, "feature"),
		describeOutputs(r.Classes, r.Targets, r.Label))
	p.encoding(r.Fitted.Schema())
	p.reading(r.Reading)
	if r.Dropped > 0 {
		p.field("dropped", "%s, as constant or dependent; %s remain",
			plural(r.Dropped, "column"), count(r.Features-r.Dropped))
		p.field("", "%s", firstFew(r.DroppedColumns))
	}
	if r.Folds != "" {
		p.field("folds", "%s", r.Folds)
	}
	p.field("kernel", "%s, %s", r.Kernel, plural(r.Threads, "thread"))
	if r.Iterations != nil {
		p.field("objective", "%.6f after %s", *r.Objective, plural(*r.Iterations, "iteration"))
	}
	p.score("train error", r.Train, r.Targets)
	p.score("cv error", r.HeldOut(), r.Targets)
	p.score("test error", r.Test, r.Targets)
	if r.Train != nil && r.Test == nil && r.Runs == nil {
		p.field("", "That score is not held out. For one that is, run: %s", asCV)
	}
	if v := r.Verify; v != nil {
		p.field("verified", "gonum's %s differs by %.1e in the weights and %.1e in the scores (limit %.1e)",
			v.Method, v.Weights, v.Scores, v.Limit)
	}
	p.times(r.Seconds)
	if r.Iterations != nil || r.Classes == nil {
		p.weights(r.Fitted.Parameters())
	}
	switch {
	case r.Test != nil:
		p.classes("the test rows", r.Test, confusion)
	case r.Runs != nil:
		p.classes("the held-out rows", r.HeldOut(), confusion)
	default:
		p.classes("the training rows", r.Train, confusion)
	}
	if confusion {
		p.confusion("the training rows", r.Train)
		p.confusion("the test rows", r.Test)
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
func describeOutputs(classes, targets []string, label string) string {
	switch {
	case classes == nil && len(targets) > mostNames:
		return plural(len(targets), "target")
	case classes == nil:
		return "predicting " + strings.Join(targets, ", ")
	case label == "":
		return plural(len(classes), "class")
	}
	return fmt.Sprintf("%s in column %q", plural(len(classes), "class"), label)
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

func describe(r job.Recipe) []string {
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
	if r.Balanced {
		parts = append(parts, "balanced classes")
	}
	if r.Temperature > 0 {
		parts = append(parts, fmt.Sprintf("calibrated with T = %.5g", r.Temperature))
	}
	return parts
}

func (p *printer) times(seconds map[string]float64) {
	var parts []string
	for _, phase := range []string{"load", "sums", "cv", "calibrate", "fit", "sweep", "score", "verify", "plots"} {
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
		p.confusion("the test rows", best.Test)
	}
}
