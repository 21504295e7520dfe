package table

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A chunk is the whole rows that one worker parses into its part of a block.
type chunk struct {
	scanner
	file   *File
	out    *arrays
	point  byte   // the decimal mark, for the quick paths
	padded string // the text and the [slack] after it

	lines     int // newlines in the text
	firstLine int // in the file
	firstRow  int // in the block
	rows      int // parsed so far

	novelties [][]novelty       // for each dictionary
	oddities  map[int]*oddities // by column

	notBytes bool // parsing stopped at a feature that is not a byte
	fault    *fault

	_ [64]byte // keeps workers off each other's cache lines
}

func newChunk(f *File, out *arrays) *chunk {
	c := &chunk{file: f, out: out, novelties: make([][]novelty, len(f.texts)), oddities: map[int]*oddities{}}
	if c.point = f.format.Point; c.point == f.delimiter {
		c.point = '0' // never matches after the last digit, which leaves "1,5" to the slow path
	}
	return c
}

// A fault is a mistake in the text of a chunk that ends the reading.
type fault struct {
	pos, column int
	reason      error
}

// mostRows bounds the rows. Blank lines must not each claim room for a wide row.
func (c *chunk) mostRows() int {
	return min(c.lines, len(c.text)/c.file.cellsPerRow()+1)
}

// parse reads rows until the text ends or something stops it.
func (c *chunk) parse() {
	c.pos, c.rows = 0, 0
	c.badQuote, c.notBytes = false, false
	c.fault = nil
	clear(c.oddities)
	for t := range c.novelties {
		c.novelties[t] = c.novelties[t][:0]
	}
	for c.pos < len(c.text) {
		start := c.pos
		if !c.file.blankIsRow && c.skipBlankRow() {
			if hasCells(c.text[start:min(c.pos, len(c.text))]) {
				c.file.emptyRows.Store(true)
			}
			continue
		}
		if !c.row(c.firstRow + c.rows) {
			if !c.notBytes {
				c.checkShape(start)
			}
			return
		}
		c.rows++
	}
	if c.file.roles.ID != roles.None {
		detach(c.out.ids[c.firstRow:][:c.rows])
	}
}

// hasCells reports whether a blank row is more than a blank line.
func hasCells(row string) bool { return strings.Trim(row, " \r\n") != "" }

// detach copies strings out of the reader's buffer, with one allocation.
func detach(texts []string) {
	joined := strings.Join(texts, "")
	if len(texts) == 1 {
		joined = strings.Clone(joined)
	}
	for i, text := range texts {
		texts[i], joined = joined[:len(text)], joined[len(text):]
	}
}

// row parses the next row into row i of the block.
func (c *chunk) row(i int) bool {
	c.rowEnded, c.ranOut = false, false
	for _, run := range c.file.plan {
		if c.rowEnded {
			return false
		}
		if run.id {
			ahead := c.scanner
			c.out.ids[i] = ahead.cell()
		}
		ok := true
		switch run.role {
		case featureCell:
			at := i*c.out.features + run.dest
			if c.out.asBytes {
				ok = c.bytes(c.out.bytes[at:][:run.count], run.column)
			} else {
				ok = c.floats(c.out.floats[at:][:run.count], run.column)
			}
		case targetCell:
			ok = c.floats(c.out.targets[i*c.out.outputs+run.dest:][:run.count], run.column)
		case textCell:
			c.readText(run.dest, i)
		case weightCell:
			ok = c.weight(i, run.column)
		case skipCell:
			ok = c.skip(run.count)
		}
		if !ok {
			return false
		}
	}
	if c.ranOut && !c.file.blankIsRow {
		return false
	}
	for column := c.file.cellsPerRow(); !c.rowEnded; column++ {
		if c.cell() != "" && column >= c.file.head.Count() {
			return false
		}
	}
	return !c.badQuote
}

// weight parses the next cell as the weight of row i.
func (c *chunk) weight(i, column int) bool {
	start := c.pos
	if !c.floats(c.out.weights[i:i+1], column) {
		return false
	}
	switch weight := c.out.weights[i]; {
	case weight < 0:
		return c.fail(start, column, fmt.Errorf("the weight %g is negative; weights must be zero or more", weight))
	case math.IsNaN(weight):
		return c.fail(start, column, errors.New("the weight is missing, or is not a finite number; fill it in"))
	}
	return true
}

func (c *chunk) skip(cells int) bool {
	for ; cells > 0 && !c.rowEnded; cells-- {
		c.cell()
	}
	return cells == 0
}

func (c *chunk) bytes(dst []uint8, column int) bool {
	for j := 0; j < len(dst); j++ {
		if c.rowEnded {
			return false
		}
		if c.delimiter != noDelimiter {
			var n int
			n, c.pos = scanBytes(dst[j:], c.padded, c.pos, c.delimiter)
			j += n
			if j == len(dst) {
				break
			}
		}
		var x [1]float64
		if !c.floats(x[:], column+j) {
			return false
		}
		if !isByte(x[0]) {
			c.notBytes = true
			return false
		}
		dst[j] = uint8(x[0])
	}
	return true
}

func (c *chunk) floats(dst []float64, column int) bool {
	for j := 0; j < len(dst); {
		if c.rowEnded {
			return false
		}
		if c.file.areShort {
			if n, end := scanShort(dst[j:], c.padded, c.pos, c.delimiter, c.point); n > 0 {
				c.pos, c.rowEnded = end, c.padded[end-1] == '\n'
				j += n
				continue
			}
		}
		dst[j] = c.number(column + j)
		j++
	}
	if c.file.missingNumbers != nil {
		for j, x := range dst {
			if c.file.isMissingNumber(x) {
				dst[j] = math.NaN()
				c.odditiesOf(column+j).gaps++
			}
		}
	}
	return true
}

// number parses the next cell. If it is no number, the result is NaN.
func (c *chunk) number(column int) float64 {
	text, start := c.padded, c.pos
	for text[start] == ' ' {
		start++
	}
	quoted := text[start] == '"'
	if quoted {
		start++
	}
	x, end, ok := scanDecimal(text, start, c.point)
	if ok && quoted {
		ok = text[end] == '"'
		end++
	}
	if ok && text[end] == '\r' {
		end++
	}
	if !ok || text[end] != c.delimiter && text[end] != '\n' {
		return c.oddNumber(column)
	}
	c.pos, c.rowEnded = end+1, text[end] == '\n'
	return x
}

// oddNumber is [chunk.number] for a cell that is not a plain decimal.
func (c *chunk) oddNumber(column int) float64 {
	m := mention{at: c.pos}
	m.text = c.cell()
	if c.file.missing.Has(m.text) {
		c.odditiesOf(column).gaps++
		return math.NaN()
	}
	x, ok := c.file.format.Number(m.text)
	switch {
	case ok && cell.Currency(m.text) != 0:
		c.odditiesOf(column).add(oddities{priced: m})
	case ok:
	case isNumeral(m.text):
		c.odditiesOf(column).add(oddities{stray: m})
	default:
		c.odditiesOf(column).add(oddities{stray: m, words: 1})
	}
	if !ok {
		return math.NaN()
	}
	return x
}

func (c *chunk) odditiesOf(column int) *oddities {
	o := c.oddities[column]
	if o == nil {
		o = new(oddities)
		c.oddities[column] = o
	}
	return o
}

func (c *chunk) fail(pos, column int, reason error) bool {
	c.fault = &fault{pos, column, reason}
	return false
}

var errOpenQuote = errors.New(
	"the quote that opens this cell does not close at its end; close it, and double any quote inside")

// checkShape looks in a failed row for bad quotes or the wrong number of cells.
// These shift the cells, so they explain any other fault.
func (c *chunk) checkShape(start int) {
	s := scanner{dialect: c.dialect, text: c.text, pos: start}
	cells, filled := 0, 0
	for !s.rowEnded {
		pos := s.pos
		cells++
		if s.cell() != "" {
			filled = cells
		}
		if s.badQuote {
			c.fail(pos, cells-1, errOpenQuote)
			return
		}
	}
	h := c.file.head
	want := h.Count()
	shape := "the other rows have"
	if h.Names != nil {
		shape = "the header has"
	}
	switch {
	case cells < c.file.cellsPerRow():
		const message = "the row has %s, but %s %d; complete or remove it"
		c.fail(start, cells, fmt.Errorf(message, phrase.Plural(cells, "cell"), shape, want))
	case filled > want:
		const message = "the row has %d cells, but %s %d; remove the extra ones, or quote cells that hold the delimiter"
		c.fail(start, want, fmt.Errorf(message, filled, shape, want))
	}
}
