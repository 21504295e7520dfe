package table

import (
	"fmt"
	"strings"
	"unicode"
)

const notUTF8 = "%s is not UTF-8 text; save the file as CSV UTF-8"

// errorf returns an error about the whole file.
func (h *head) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", h.file, fmt.Sprintf(format, args...))
}

// errorAt returns an error about a cell, or about a line if column is [none].
func (h *head) errorAt(line, column int, format string, args ...any) error {
	place := fmt.Sprintf("line %d", line)
	if column != none {
		place += ", " + h.describe(column)
	}
	return fmt.Errorf("%s, %s: %s", h.file, place, fmt.Sprintf(format, args...))
}

func (h *head) errTooLong(line int) error {
	return h.errorAt(line, none, "the row is longer than the limit of %d MiB; check its line end and its quotes", maxLineBytes>>20)
}

func (h *head) note(format string, args ...any) {
	h.notes = append(h.notes, h.errorf(format, args...).Error())
}

func (h *head) describe(column int) string {
	if name := h.name(column); name != "" {
		return fmt.Sprintf("column %d (%s)", column+1, quote(name))
	}
	return fmt.Sprintf("column %d", column+1)
}

// quote returns a cell as a message shows it.
func quote(cell string) string {
	const most = 40
	if len([]rune(cell[:min(len(cell), 4*most+1)])) > most {
		return fmt.Sprintf("%.*q...", most, cell)
	}
	return fmt.Sprintf("%q", cell)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func markName(point byte) string {
	if point == ',' {
		return "comma"
	}
	return "point"
}

// whyNotNumber explains a cell that [parseNumber] refused.
func (f *File) whyNotNumber(cell string, column int) string {
	other := '.' + ',' - f.point
	_, otherMark := parseNumber(cell, other)
	ungrouped := strings.NewReplacer(",", "", ".", "", "'", "", " ", "", "\u00a0", "", "\u202f", "").Replace(cell)
	switch {
	case cell == "":
		return "the cell is empty; fill it in or remove the row"
	case isMissing(cell):
		return quote(cell) + " is not a finite number; replace it or remove the row"
	case otherMark:
		return fmt.Sprintf("%s has a %s, but the decimal mark is a %s; remove any thousands separators, or pass --decimal %[2]s",
			quote(cell), markName(other), markName(f.point))
	case ungrouped != cell && isNumber(ungrouped):
		return quote(cell) + " is not a plain number; save the file without thousands separators"
	case !f.head.isNumeric(column) && isNumber(strings.TrimFunc(cell, func(c rune) bool { return !unicode.IsDigit(c) })):
		return quote(cell) + " is not a plain number; remove any unit, currency sign or brackets, or choose other columns with --label and --columns"
	case !f.head.isNumeric(column) && f.opts.Like == nil:
		return quote(cell) + " is not a number; name a column of classes with --label, and choose the features with --columns"
	}
	return quote(cell) + " is not a decimal number in the range of float64; correct it or remove the row"
}
