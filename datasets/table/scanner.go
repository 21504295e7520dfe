package table

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/limits"
)

// Delimiters with a meaning of their own.
const (
	whiteSpace  = ' '  // any run of spaces and tabs
	noDelimiter = '\n' // there is one column
)

// A dialect is the punctuation of a file.
type dialect struct {
	delimiter byte
}

// isPadding reports whether c may surround a cell.
func (d dialect) isPadding(c byte) bool {
	return c == ' ' || c == '\r' || c == '\t' && d.delimiter != '\t'
}

func (d dialect) endsCell(c byte) bool {
	return c == d.delimiter || c == '\n' || c == '\t' && d.delimiter == whiteSpace
}

// slack is the room that a buffer needs after its text: a last newline, and
// two words that may be loaded past it.
const slack = 1 + 16

// asText returns the first n bytes of buf, without copying them, and with every
// line ending in a newline. The text is valid until buf is next written.
func asText(buf []byte, n int, atEOF bool) string {
	for rest := buf[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 || i == len(rest)-1 {
			break
		}
		if rest[i+1] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
	if atEOF && (n == 0 || buf[n-1] != '\n') {
		buf[n] = '\n'
		n++
	}
	return unsafe.String(unsafe.SliceData(buf), n)
}

// A scanner splits text, which ends in a newline, into cells.
type scanner struct {
	dialect
	text     string
	pos      int
	rowEnded bool // the last cell ended its row
	ranOut   bool // a cell was asked for after the last, where white space is the delimiter
	badQuote bool // some cell's quotes were not in order
}

// cell returns the next cell, without its quotes and padding.
func (s *scanner) cell() string {
	text := s.text
	start := s.skipPadding(s.pos)
	end := start
	var cell string
	if text[start] == '"' {
		if closing := closingQuote(text, start); closing >= 0 {
			cell = strings.ReplaceAll(text[start+1:closing], `""`, `"`)
			end = closing + 1
		}
	}
	unquoted := end
	for !s.endsCell(text[end]) {
		end++
	}
	if text[start] != '"' || s.skipPadding(unquoted) < end {
		cell = text[start:end]
		s.badQuote = s.badQuote || text[start] == '"'
	}
	if s.delimiter == whiteSpace {
		s.ranOut = s.ranOut || text[start] == '\n'
		if next := s.skipPadding(end); text[next] == '\n' {
			end = next
		}
	}
	s.pos, s.rowEnded = end+1, text[end] == '\n'
	return strings.TrimSpace(cell)
}

func (s *scanner) skipPadding(pos int) int {
	for s.isPadding(s.text[pos]) {
		pos++
	}
	return pos
}

// skipBlankRow skips the next row, and reports true, if all its cells are empty.
func (s *scanner) skipBlankRow() bool {
	if c := s.text[s.pos]; c > '"' && c < 0x80 && c != s.delimiter {
		return false
	}
	ahead := *s
	for ahead.cell() == "" {
		if ahead.rowEnded {
			s.pos = ahead.pos
			return true
		}
	}
	return false
}

// A record is a row that has been split.
type record struct {
	cells      []string // without the empty ones at the end
	width      int      // with them
	start, end int
}

// at returns a cell, which is empty if the row is too short.
func (r record) at(column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// record splits the next row. It keeps one cell more than a table may have.
func (s *scanner) record() record {
	r := record{start: s.pos}
	filled := 0
	for s.rowEnded = false; !s.rowEnded; r.width++ {
		if cell := s.cell(); r.width <= limits.MaxColumns {
			r.cells = append(r.cells, cell)
			if cell != "" {
				filled = len(r.cells)
			}
		}
	}
	r.cells, r.end = r.cells[:filled], s.pos
	return r
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(text string, open int) int {
	for pos := open + 1; pos < len(text); pos++ {
		if text[pos] == '"' {
			if pos+1 == len(text) || text[pos+1] != '"' {
				return pos
			}
			pos++
		}
	}
	return -1
}

// rowsEnd returns the length of the whole rows at the start of text. It steps
// from quote to quote, as only they can hide a newline.
func (d dialect) rowsEnd(text string) int {
	end := 0
	for pos := 0; ; pos++ {
		plain, _, quoted := strings.Cut(text[pos:], `"`)
		if i := strings.LastIndexByte(plain, '\n'); i >= 0 {
			end = pos + i + 1
		}
		if !quoted {
			return end
		}
		pos += len(plain)
		if d.startsCell(text, pos) {
			pos = closingQuote(text, pos)
			if pos < 0 {
				return end
			}
		}
	}
}

func (d dialect) startsCell(text string, pos int) bool {
	for ; pos > 0 && !d.endsCell(text[pos-1]); pos-- {
		if !d.isPadding(text[pos-1]) {
			return false
		}
	}
	return true
}
