package table

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/classname"
)

// A dictionary numbers the spellings in a column that is read as text. Workers look into it as they parse,
// and it changes only between loads.
type dictionary struct {
	column  int
	feature int // the column's place among the parsed features, or roles.None for the class

	codes   map[string]int32
	entries []entry // by code
	room    dictionaryRoom
	// closed means that cells are skipped: there were too many spellings, or the column is left out.
	closed     bool
	overflowed bool
}

// An entry is one spelling.
type entry struct {
	text  string
	line  int // where it first is
	count int
}

// dictionaryRoom is how much more a dictionary can take.
type dictionaryRoom struct{ entries, bytes int }

// add returns the code for a spelling, which may be new. If there is no room for it, it closes the dictionary.
func (d *dictionary) add(text string, line func() int) (code int32, ok bool) {
	if code, ok := d.codes[text]; ok {
		return code, true
	}
	if d.room.entries == 0 || d.room.bytes < len(text) {
		d.closed, d.overflowed = true, true
		return 0, false
	}
	d.room.entries--
	d.room.bytes -= len(text)
	text = strings.Clone(text) // it points into the reader's buffer
	code = int32(len(d.entries))
	d.codes[text] = code
	d.entries = append(d.entries, entry{text: text, line: line()})
	return code, true
}

// A novelty is a cell whose spelling was not in the dictionary when its chunk was parsed.
type novelty struct {
	text     string
	row, pos int
}

// readText parses the next cell into row i of a dictionary's codes.
func (c *chunk) readText(t, i int) {
	start := c.pos
	text := c.cell()
	d := c.file.texts[t]
	if d.closed {
		return
	}
	code, known := d.codes[text]
	if !known {
		c.novelties[t] = append(c.novelties[t], novelty{text, i, start})
	}
	c.out.codes[t][i] = code
}

// learn adds a chunk's new spellings to dictionary t, gives their cells codes, and counts every cell.
func (c *chunk) learn(t int) {
	d, codes := c.file.texts[t], c.out.codes[t]
	if d.closed {
		return
	}
	line, counted := c.firstLine, 0
	end := c.firstRow + c.rows
	for _, n := range c.novelties[t] {
		code, ok := d.add(n.text, func() int {
			line += strings.Count(c.text[counted:n.pos], "\n")
			counted = n.pos
			return line
		})
		if !ok {
			end = n.row
			break
		}
		codes[n.row] = code
	}
	for _, code := range codes[c.firstRow:end] {
		d.entries[code].count++
	}
}

// nameOf returns the class or level that a cell spells, which is empty if the cell is missing.
func (f *File) nameOf(text string) string {
	if f.missing.HasByValue(text) {
		return ""
	}
	name := norm.NFC.String(text) // systems differ in how they write accents
	if f.format.Point == ',' {
		if pointed := strings.Replace(name, ",", ".", 1); classname.IsNumber(pointed) {
			name = pointed
		}
	}
	return classname.Of(name)
}
