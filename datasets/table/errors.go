package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

const notUTF8 = "%s is not UTF-8 text; save the file as CSV UTF-8"

func (h *head) errTooLong(line int) error {
	const message = "the row is longer than the limit of %d MiB; check its line end and its quotes"
	return h.ErrorAt(line, roles.None, message, maxLineBytes>>20)
}

// errDoubtfulMark returns the error for a cell in which a point or a comma may be either of two things.
func (h *head) errDoubtfulMark(row record, column int, mark byte) error {
	const message = "%s may have a decimal mark or a thousands separator; save the file without thousands separators"
	err := h.ErrorAt(h.line(row.start), column, message, phrase.Quote(row.at(column)))
	return option.AlsoMends(err, decimalOption(mark))
}

// decimalOption returns the option that makes a character the decimal mark.
func decimalOption(point byte) option.Name {
	if point == ',' {
		return option.DecimalComma
	}
	return option.DecimalPoint
}

func markName(point byte) string {
	if point == ',' {
		return "comma"
	}
	return "point"
}

// whyNotNumber explains a cell that [parseNumber] refused.
func (f *File) whyNotNumber(cell string, column int) error {
	otherMark := '.' + ',' - f.point
	_, hasOtherMark := parseNumber(cell, otherMark)
	ungrouped := strings.NewReplacer(",", "", ".", "", "'", "", " ", "", "\u00a0", "", "\u202f", "").Replace(cell)
	undecorated := strings.TrimFunc(cell, func(c rune) bool { return !unicode.IsDigit(c) })
	amongText := !f.head.isNumeric(column)
	quoted := phrase.Quote(cell)
	switch {
	case cell == "":
		return errors.New("the cell is empty; fill it in or remove the row")
	case isMissing(cell):
		return fmt.Errorf("%s is not a finite number; replace it or remove the row", quoted)
	case hasOtherMark:
		err := fmt.Errorf("%s has a %s, but the decimal mark is a %s; remove any thousands separators",
			quoted, markName(otherMark), markName(f.point))
		return option.AlsoMends(err, decimalOption(otherMark))
	case ungrouped != cell && isNumber(ungrouped):
		return fmt.Errorf("%s is not a plain number; save the file without thousands separators", quoted)
	case amongText && isNumber(undecorated):
		err := fmt.Errorf("%s is not a plain number; remove any unit, currency sign or brackets", quoted)
		return option.AlsoMends(err, option.Label, option.Columns)
	case amongText && f.opts.Like == nil:
		err := fmt.Errorf("%s is not a number", quoted)
		return option.Mends(err, option.Label, option.Columns)
	}
	return fmt.Errorf("%s is not a decimal number in the range of float64; correct it or remove the row", quoted)
}
