package table

import (
	"math/bits"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/classname"
)

// A dictionary numbers the spellings in a column that is read as text. Workers look into it as they parse,
// and it changes only between loads.
type dictionary struct {
	column  int
	feature int // the column's place among the parsed features, or roles.None for the class

	spellings spellingSet // of cells as they are in the file, with any quotes and padding
	entries   []entry     // by code
	room      dictionaryRoom
	// closed means that cells are skipped: there were too many spellings, or the column is left out.
	closed     bool
	overflowed bool
	// watchesRepeats keeps a dictionary open after it overflows, to count the spellings that it has.
	watchesRepeats bool
}

// An entry is one spelling.
type entry struct {
	text  string // without quotes and padding
	line  int    // where it first is
	count int
}

// dictionaryRoom is how much more a dictionary can take.
type dictionaryRoom struct{ entries, bytes int }

// A novelty is a cell whose spelling was not in the dictionary when its chunk was parsed.
type novelty struct{ row, pos, length int32 }

// readText parses the next cell into row i of dictionary t's codes.
func (c *chunk) readText(t, i int) {
	start := c.pos
	first := c.padded[start]
	if first == ' ' {
		first = c.padded[start+1]
	}
	if mayBeQuoted := first <= '"'; !mayBeQuoted && c.delimiter != whiteSpace {
		end := cellEnd(c.padded, start, c.delimiter)
		c.pos, c.rowEnded = end+1, c.padded[end] == '\n'
	} else {
		c.cell()
	}
	d := c.file.texts[t]
	if d.closed {
		return
	}
	length := c.pos - 1 - start
	code := d.spellings.find(c.padded, start, length)
	if code < 0 && !d.overflowed {
		c.novelties[t] = append(c.novelties[t], novelty{int32(i), int32(start), int32(length)})
	}
	c.out.codes[t][i] = code
}

// cellEnd returns the position of the first delimiter or newline from pos on. The text must have [slack].
func cellEnd(text string, pos int, delimiter byte) int {
	for ; ; pos += 8 {
		if ends := cellEnds(word(text, pos), delimiter); ends != 0 {
			return pos + bits.TrailingZeros64(ends)/8
		}
	}
}

// learn adds a chunk's new spellings to dictionary t, gives their cells codes, and counts every cell.
// A spelling for which there is no room keeps the code −1.
func (c *chunk) learn(t int) {
	d, codes := c.file.texts[t], c.out.codes[t]
	if d.closed {
		return
	}
	line, counted := c.firstLine, 0
	for _, n := range c.novelties[t] {
		pos, length := int(n.pos), int(n.length)
		if codes[n.row] = d.spellings.find(c.padded, pos, length); codes[n.row] >= 0 {
			continue
		}
		if d.room.entries == 0 || d.room.bytes < length {
			d.overflowed = true
			continue
		}
		line += strings.Count(c.text[counted:pos], "\n")
		counted = pos
		s := scanner{dialect: c.dialect, text: c.text, pos: pos}
		codes[n.row] = d.add(c.text[pos:][:length], s.cell(), line)
	}
	for _, code := range codes[c.firstRow:][:c.rows] {
		if code >= 0 {
			d.entries[code].count++
		}
	}
	d.closed = d.overflowed && !d.watchesRepeats
}

// add returns the code for a new spelling. Both forms of it may point into the reader's buffer.
func (d *dictionary) add(asWritten, text string, line int) int32 {
	d.room.entries--
	d.room.bytes -= len(asWritten)
	own := d.spellings.add(asWritten)
	if at := strings.Index(own, text); at >= 0 {
		text = own[at:][:len(text)]
	} else {
		text = strings.Clone(text)
	}
	d.entries = append(d.entries, entry{text: text, line: line})
	return int32(len(d.entries) - 1)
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
