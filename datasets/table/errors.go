package table

import (
	"fmt"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

const notUTF8 = "%s is not UTF-8 text; save the file as CSV UTF-8"

func (h *head) errTooLong(line int) error {
	const message = "the row is longer than the limit of %d MiB; check its line end and its quotes"
	return h.ErrorAt(line, roles.None, message, maxLineBytes>>20)
}

func (f *File) errTooManyClasses() error {
	return option.Mends(f.head.ErrorAt(0, f.roles.Class, "%w", limits.ErrTooManyClasses), option.Label, option.Regress)
}

// errDoubtfulMark returns the error for a cell in which a point or a comma may be either of two things.
func (h *head) errDoubtfulMark(m mention, column int) error {
	err := h.ErrorAt(m.at, column, "%s may have a decimal mark or a thousands separator", phrase.Quote(m.text))
	return option.Mends(err, option.Decimal)
}

func markName(point byte) string {
	if point == ',' {
		return "comma"
	}
	return "point"
}

// errNotNumber explains a cell that does not suit a column of numbers.
func (f *File) errNotNumber(m mention, column int) error {
	at := func(format string, args ...any) error {
		return f.head.ErrorAt(m.at, column, "%s %s", phrase.Quote(m.text), fmt.Sprintf(format, args...))
	}
	_, suitsFormat := f.format.Number(m.text)
	mark, sure := cell.Mark(m.text)
	switch {
	case suitsFormat:
		return at("is in another currency than the cells above it; convert them to one")
	case mark != 0 && !sure:
		return f.head.errDoubtfulMark(m, column)
	case mark != 0:
		err := at("has a decimal %s, but the file's mark is a %s; write them alike",
			markName(mark), markName(f.format.Point))
		return option.AlsoMends(err, option.Decimal)
	case cell.IsInfinite(m.text):
		return option.AlsoMends(at("is not a finite number; replace it"), option.Missing)
	case f.opts.Like != nil:
		return option.AlsoMends(at("is not a number, as it must be in this column; correct it"), option.Missing)
	}
	return at("is not a number; correct it")
}
