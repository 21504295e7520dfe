package table

import (
	"fmt"
	"strings"

	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A head is the start of a file, and what is learned from it.
type head struct {
	roles.Header // its Width leaves out a delimiter at the end of a row

	text      string
	whole     bool // the text is all of the file
	delimiter byte
	rows      []record // once the header is found, the data rows only
	numeric   []bool   // by column
}

// The size of a head. It grows past headBytes until it has minHeadRows.
const (
	headBytes   = 64 << 10
	minHeadRows = 8
	maxHeadRows = 200
)

// readHead splits the first rows. White space is a delimiter only if spaced is set.
func readHead(in *input, spaced bool) (*head, error) {
	h := &head{Header: roles.Header{File: in.name}}
	for limit := int64(headBytes); ; limit *= 8 {
		size := min(limit, maxLineBytes, in.size)
		text, err := readText(in, size)
		if err != nil {
			return nil, err
		}
		if format := otherFormat(text); format != "" {
			return nil, fmt.Errorf("%s is %s, not a text table; save the data as CSV in UTF-8", in.name, format)
		}
		h.text = text[:strings.LastIndexByte(text, '\n')+1]
		h.whole = size == in.size
		h.findDelimiter(spaced)
		if len(h.rows) >= minHeadRows || h.whole {
			break
		}
		if size == maxLineBytes {
			if len(h.rows) == 0 {
				return nil, h.errTooLong(h.line(len(h.text)))
			}
			break
		}
	}
	if len(h.rows) == 0 {
		return nil, h.Empty()
	}
	for _, row := range h.rows {
		if len(row.cells) > limits.MaxColumns {
			return nil, h.ErrorAt(h.line(row.start), roles.None,
				"there are %d columns, and the limit is %d", row.width, limits.MaxColumns)
		}
	}
	h.measure()
	return h, nil
}

func readText(in *input, size int64) (string, error) {
	buf := make([]byte, size+slack)
	if err := in.fill(buf[:size], 0); err != nil {
		return "", err
	}
	return asText(buf, int(size), size == in.size), nil
}

// findDelimiter picks, of the delimiters that split most rows, the one that
// uncovers the most numbers, and splits the rows with it.
func (h *head) findDelimiter(spaced bool) {
	start := len(h.text) - len(strings.TrimPrefix(h.text, "\ufeff"))
	line, _, _ := strings.Cut(h.text[start:], "\n")
	hint, hasHint := strings.CutPrefix(strings.Trim(line, "\"\r"), "sep=") // as Excel reads it
	if hasHint && len(hint) == 1 && isDelimiter(hint[0]) {
		h.delimiter = hint[0]
		h.rows = h.split(start+len(line)+1, h.delimiter)
		return
	}

	h.delimiter = noDelimiter
	h.rows = h.split(start, noDelimiter)
	most := -1
	settled := !spaced // text has spaces, so they are the last resort
	for _, delimiter := range []byte(delimiters) {
		if strings.IndexByte(h.text, delimiter) < 0 || delimiter == whiteSpace && settled {
			continue
		}
		rows := h.split(start, delimiter)
		split, numbers := 0, 0
		for _, row := range body(rows) {
			if row.width > 1 {
				split++
			}
			for _, cell := range row.cells {
				if isNumber(cell) && !strings.HasSuffix(cell, ",") {
					numbers++
				}
			}
		}
		if 2*split >= len(body(rows)) && numbers > most {
			h.delimiter, h.rows = delimiter, rows
			most = numbers
			settled = settled || numbers > 0 && split == len(body(rows))
		}
	}
}

// The delimiters, in the order that breaks ties.
const delimiters = "\t;,| "

func isDelimiter(c byte) bool { return strings.IndexByte(delimiters, c) >= 0 }

func (h *head) split(start int, delimiter byte) []record {
	s := scanner{dialect: dialect{delimiter: delimiter}, text: h.text, pos: start}
	var rows []record
	for s.pos < len(s.text) && len(rows) < maxHeadRows {
		if !s.skipBlankRow() {
			rows = append(rows, s.record())
		}
	}
	return rows
}

// body returns the rows that are least likely to be a title or a header.
func body(rows []record) []record { return rows[len(rows)/2:] }

// measure finds the usual width of the rows, and which columns are numeric.
func (h *head) measure() {
	rows := body(h.rows)
	counts := map[int]int{}
	usual := 0
	for _, row := range rows {
		counts[row.width]++
		if counts[row.width] > counts[usual] {
			usual = row.width
		}
	}
	for _, row := range h.rows {
		if row.width == usual {
			h.Width = max(h.Width, len(row.cells))
		}
	}
	h.numeric = make([]bool, h.Width)
	for column := range h.numeric {
		lead := 0
		for _, row := range rows {
			if cell := row.at(column); isNumber(cell) {
				lead++
			} else if !isMissing(cell) {
				lead--
			}
		}
		h.numeric[column] = lead > 0
	}
}

func (h *head) isNumeric(column int) bool { return column < h.Width && h.numeric[column] }

// findDecimalMark chooses the mark that more cells use beyond doubt. It does
// not guess when all that there is to go on is 1,234, or 1.234 in a file with
// the semicolons of a country where that is over a thousand.
func (h *head) findDecimalMark(r roles.Assignment) (byte, error) {
	columns := r.Numbers()
	if r.Class != roles.None && h.delimiter != ',' && h.isNumeric(r.Class) {
		columns = append(columns, r.Class)
	}
	var doubt error
	var points, commas int
	for _, row := range h.rows {
		for _, column := range columns {
			cell := row.at(column)
			i := strings.IndexAny(cell, ".,")
			switch {
			case i < 0 || !isNumber(cell):
			case mayBeThousands(cell[:i], cell[i+1:]) && (cell[i] == ',' || h.delimiter == ';'):
				if doubt == nil {
					doubt = h.errDoubtfulMark(row, column, cell[i])
				}
			case cell[i] == ',':
				commas++
			default:
				points++
			}
		}
	}
	switch {
	case commas > points:
		return ',', nil
	case points > 0:
		return '.', nil
	}
	return '.', doubt
}

func mayBeThousands(before, after string) bool {
	before = strings.TrimLeft(before, "+-−")
	return len(before) >= 1 && len(before) <= 3 && before[0] != '0' &&
		len(after) == 3 && !strings.ContainsAny(after, "eE")
}

// line returns the number of the line that holds a position in the text.
func (h *head) line(pos int) int { return 1 + strings.Count(h.text[:pos], "\n") }
