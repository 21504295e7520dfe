package table

import (
	"strings"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// This file finds a table's delimiter and its decimal mark.

// The delimiters, in the order that breaks ties.
const delimiters = "\t;,| "

func isDelimiter(c byte) bool { return strings.IndexByte(delimiters, c) >= 0 }

// findDelimiter picks the delimiter that suits the first rows best, and splits them with it.
// White space is one only if spaced is set.
func (h *head) findDelimiter(spaced bool, opts Options) {
	start := len(h.text) - len(strings.TrimPrefix(h.text, "\ufeff"))
	line, _, _ := strings.Cut(h.text[start:], "\n")
	h.bodyStart = start
	if opts.delimiter != 0 {
		h.delimiter = opts.delimiter
		h.rows = h.split(start, h.delimiter)
		return
	}
	hint, hasHint := strings.CutPrefix(strings.Trim(line, "\"\r"), "sep=") // as Excel reads it
	if hasHint && len(hint) == 1 && isDelimiter(hint[0]) {
		h.bodyStart = start + len(line) + 1
		h.delimiter = hint[0]
		h.rows = h.split(h.bodyStart, h.delimiter)
		return
	}

	like := opts.Like
	h.delimiter = noDelimiter
	h.rows = h.split(start, noDelimiter)
	if len(h.rows) > 0 && like != nil && len(like.Names) == 1 && strings.EqualFold(h.rows[0].at(0), like.Names[0]) {
		return // the file is a model's one feature, whatever its cells hold
	}
	best := fit{numbers: -1}
	for _, delimiter := range []byte(delimiters) {
		// Text has spaces, so they are the last resort.
		if strings.IndexByte(h.text, delimiter) < 0 || delimiter == whiteSpace && (!spaced || best.isClear()) {
			continue
		}
		rows := h.split(start, delimiter)
		own := fitOf(rows)
		isProse := delimiter == whiteSpace && !own.even && own.numbers == 0
		if own.splitsMost && !isProse && own.beats(best) {
			h.delimiter, h.rows = delimiter, rows
			best = own
		}
	}
}

// A fit says how well a delimiter splits some rows.
type fit struct {
	splitsMost, splitsAll bool
	even                  bool // every row has as many cells, the header too
	numbers               int  // cells that it uncovers
}

func fitOf(rows []record) fit {
	f := fit{even: len(rows) > 1}
	split := 0
	for _, row := range body(rows) {
		if row.width > 1 {
			split++
		}
		for _, text := range row.cells {
			if isNumber(text) && !strings.HasSuffix(text, ",") {
				f.numbers++
			}
		}
	}
	for _, row := range rows {
		f.even = f.even && row.width > 1 && row.width == rows[0].width
	}
	f.splitsMost, f.splitsAll = 2*split >= len(body(rows)), split == len(body(rows))
	return f
}

// isClear reports whether the rows are a table under this delimiter, beyond doubt.
func (f fit) isClear() bool { return f.even || f.splitsAll && f.numbers > 0 }

func (f fit) beats(other fit) bool {
	if f.even != other.even && other.numbers >= 0 {
		// A ragged row, or a title, must not hand the file to a mark that is in every row's text.
		ragged := f
		if f.even {
			ragged = other
		}
		if !ragged.splitsAll {
			return f.even
		}
	}
	return f.numbers > other.numbers
}

// findDecimalMark chooses the mark that more cells use beyond doubt. It does
// not guess when all that there is to go on is 1,234, or 1.234 in a file with
// the semicolons of a country where that is over a thousand.
func (h *head) findDecimalMark(r roles.Assignment) (cell.Format, error) {
	columns := r.Numbers()
	if r.Class != roles.None && h.delimiter != ',' {
		columns = append(columns, r.Class)
	}
	var doubt error
	votes := map[byte]int{}
	for _, row := range h.rows {
		for _, column := range columns {
			if !h.isNumeric(column) {
				continue
			}
			switch mark, sure := cell.Mark(row.at(column)); {
			case mark == 0:
			case sure || mark == '.' && h.delimiter != ';':
				votes[mark]++
			case doubt == nil:
				doubt = h.errDoubtfulMark(mention{row.at(column), h.line(row.start)}, column)
			}
		}
	}
	switch {
	case votes[','] > votes['.']:
		return cell.Format{Point: ',', Sure: true}, nil
	case votes['.'] > 0:
		return cell.Format{Point: '.', Sure: true}, nil
	}
	return cell.Format{Point: '.'}, doubt
}
