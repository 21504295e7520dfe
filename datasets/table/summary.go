package table

import (
	"math"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// This file finds rows that are about the data, and would otherwise pass for data.

var totalNames = []string{"total", "totals", "grand total", "sum", "average", "mean"}

// checkTotal returns an error if the last of some rows, which end the file, is a spreadsheet's line of totals.
func (f *File) checkTotal(a *arrays) error {
	last := a.rows - 1
	if last < 0 || f.survey.rows < 3 || f.opts.ExactText || f.roles.Predicting || !f.hasLabel(a, last) {
		return nil
	}
	for t, d := range f.texts {
		if d.overflowed {
			continue
		}
		e := d.entries[a.codes[t][last]]
		if e.count == 1 && slices.Contains(totalNames, strings.ToLower(strings.TrimSuffix(e.text, ":"))) {
			const message = "%s ends the table, so this row may be a summary of the others; remove it"
			return option.AlsoMends(f.head.ErrorAt(e.line, d.column, message, phrase.Quote(e.text)), option.AsData)
		}
	}
	return nil
}

// hasLabel reports whether a parsed row will be used.
func (f *File) hasLabel(a *arrays, row int) bool {
	if d := f.classes(); d != nil {
		return f.nameOf(d.entries[a.codes[len(f.texts)-1][row]].text) != ""
	}
	return !slices.ContainsFunc(a.targets[row*a.outputs:][:a.outputs], math.IsNaN)
}

// checkRepeatedHeader returns an error if the header comes again, as when files were pasted together.
// A column of numbers would show that by itself.
func (f *File) checkRepeatedHeader() error {
	if f.head.Names == nil || len(f.texts) < 2 || slices.Contains(f.asText, false) {
		return nil
	}
	line := 0
	for _, d := range f.texts {
		code := slices.IndexFunc(d.entries, func(e entry) bool { return e.text == f.head.Names[d.column] })
		if code < 0 || line != 0 && d.entries[code].line != line {
			return nil
		}
		line = d.entries[code].line
	}
	return option.AlsoMends(f.head.ErrorAt(line, roles.None, "this row repeats the header; remove it"), option.Header)
}
