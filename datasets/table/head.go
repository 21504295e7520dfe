package table

import (
	"fmt"
	"strings"

	"github.com/mnistridge/mnistridge/internal/cell"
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
	bodyStart int      // where the data starts, with any blank lines above its first row
	numeric   []bool   // by column
	missing   cell.Missing
}

// The size of a head. It grows past headBytes until it has minHeadRows.
const (
	headBytes   = 64 << 10
	minHeadRows = 8
	maxHeadRows = 200
)

// readHead splits the first rows. White space is a delimiter only if spaced is set.
func readHead(in *input, opts Options, spaced bool) (*head, error) {
	h := &head{Header: roles.Header{File: in.name}, missing: opts.Missing}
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
		h.findDelimiter(spaced, opts)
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
			if text := row.at(column); isNumber(text) {
				lead++
			} else if h.isWord(text) {
				lead--
			}
		}
		h.numeric[column] = lead > 0
	}
}

func (h *head) isNumeric(column int) bool { return column < h.Width && h.numeric[column] }

// isNumber is [cell.IsNumber], but quicker for the commonest cells.
func isNumber(text string) bool { return isDigits(text) || cell.IsNumber(text) }

// isWord reports whether a cell that is no number could be a name, and does not just stand in for a number.
func (h *head) isWord(text string) bool {
	isMissing := h.missing.Has(text) || cell.Missing{}.Has(text) || strings.EqualFold(text, "none")
	return !isMissing && !cell.IsInfinite(text)
}

// line returns the number of the line that holds a position in the text.
func (h *head) line(pos int) int { return 1 + strings.Count(h.text[:pos], "\n") }
