package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/metrics"
)

// This file prints scores. A plain one takes a line, and more is shown where the error alone could mislead.

// score prints a score's line, and any others that its rows call for.
func (p *printer) score(name string, s *metrics.Score, targets []string) {
	if s == nil {
		return
	}
	p.measures(name, s.Measures(), isUneven(s))
	if len(targets) > 1 {
		for j, target := range targets {
			t := s.Targets[j]
			p.field("  "+target, "RMSE %.6g, R² %.6f, MAE %.6g", t.RMSE(), t.R2(), t.MAE())
		}
	}
}

// measures prints the [metrics.Score.Measures]. Those of the classes are shown if full is set.
func (p *printer) measures(name string, m map[string]float64, full bool) {
	total := int(m["total"])
	if _, isClassifier := m["correct"]; !isClassifier {
		p.field(name, "RMSE %.6g, R² %.6f, on %s; MAE %.6g",
			measureOrNaN(m, "rmse"), measureOrNaN(m, "r2"), plural(total, "row"), measureOrNaN(m, "mae"))
		return
	}
	percent := func(rows float64) float64 { return 100 * rows / m["total"] }
	correct := int(m["correct"])
	text := fmt.Sprintf("%.2f%%  (%s wrong, %s right, of %s",
		100-percent(m["correct"]), count(total-correct), count(correct), count(total))
	if n := int(m["indeterminate"]); n > 0 {
		text += fmt.Sprintf("; %s indeterminate", count(n))
	}
	p.field(name, "%s); a majority guess is %.2f%% wrong", text, 100-percent(m["majority"]))

	var more []string
	if full {
		more = append(more,
			fmt.Sprintf("balanced accuracy %.2f%%, macro F1 %.4f", 100*m["balanced_accuracy"], m["macro_f1"]))
	}
	if auc, ok := m["auc"]; ok {
		more = append(more, fmt.Sprintf("AUC %.4f", auc))
	}
	if rows, ok := m["top5"]; ok {
		more = append(more, fmt.Sprintf("top-5 error %.2f%%", 100-percent(rows)))
	}
	if more != nil {
		p.field("", "%s", strings.Join(more, ", "))
	}
}

// measureOrNaN returns a measure, or NaN if it has no value.
func measureOrNaN(measures map[string]float64, name string) float64 {
	if value, ok := measures[name]; ok {
		return value
	}
	return math.NaN()
}

// isUneven reports whether a classifier's error hides how some class fares: one has under half the rows of
// another, or is found less than half as often as rows are on the whole.
func isUneven(s *metrics.Score) bool {
	if s == nil || s.Counts == nil {
		return false
	}
	most := s.Majority().Support
	return slices.ContainsFunc(s.PerClass, func(c metrics.Class) bool {
		return c.Support > 0 && (2*c.Support < most || 2*c.Recall() < s.Accuracy())
	})
}

// classes prints each class's precision, recall and F1, if they are asked for or the score is uneven. Unasked,
// it lists only the worst of many.
func (p *printer) classes(of string, s *metrics.Score, asked bool) {
	if s == nil || s.Counts == nil || !asked && !isUneven(s) {
		return
	}
	const most = 12
	classes := slices.DeleteFunc(slices.Clone(s.PerClass), func(c metrics.Class) bool {
		return c.Support == 0 && (c.Predicted == 0 || !asked)
	})
	title := "Each class on " + of
	if len(classes) > most && !asked {
		slices.SortStableFunc(classes, func(a, b metrics.Class) int {
			return cmp.Or(cmp.Compare(a.F1(), b.F1()), cmp.Compare(b.Support, a.Support))
		})
		title = fmt.Sprintf("The worst %d of %s classes on %s", most, count(len(classes)), of)
		classes = classes[:most]
	}
	rows := [][]string{{"class", "rows", "found", "precision", "recall", "F1"}}
	for _, c := range classes {
		rows = append(rows, []string{
			c.Name, count(c.Support), count(c.Found),
			fmt.Sprintf("%.2f%%", 100*c.Precision()), fmt.Sprintf("%.2f%%", 100*c.Recall()),
			fmt.Sprintf("%.4f", c.F1()),
		})
	}
	p.gap()
	p.line("%s:", title)
	p.table(rows)
}

func (p *printer) confusion(of string, s *metrics.Score) {
	if s == nil || s.Counts == nil {
		return
	}
	p.gap()
	p.line("Confusion on %s, with true classes down and predicted ones across:", of)
	header := append([]string{""}, s.Names()...)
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
