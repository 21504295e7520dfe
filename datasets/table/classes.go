package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// A spelling is a label, with its accents and decimal mark made standard, and where it first is.
type spelling struct {
	label string
	pos   int
}

// label returns the chunk's number for the next cell.
func (c *chunk) label(column int) (int32, bool) {
	start := c.pos
	label := c.cell()
	isDigit := len(label) == 1 && label[0]-'0' <= 9
	if isDigit && c.byDigit[label[0]-'0'] > 0 {
		return c.byDigit[label[0]-'0'] - 1, true
	}
	if number, ok := c.numbers[label]; ok {
		return number, true
	}
	// Among words, "NA" or "none" may well be a class.
	alwaysMissing := label == "NaN" || label == "nan" || label == "#N/A"
	switch {
	case label == "":
		return 0, c.fail(start, column, errors.New("the label is empty; fill it in or remove the row"))
	case !utf8.ValidString(label):
		return 0, c.fail(start, column, fmt.Errorf(notUTF8, phrase.Quote(label)))
	case alwaysMissing || c.file.head.isNumeric(column) && isMissing(label):
		err := fmt.Errorf("%s marks a missing label; fill it in or remove the row", phrase.Quote(label))
		return 0, c.fail(start, column, err)
	}
	number := int32(len(c.spellings))
	c.numbers[label] = number
	if isDigit {
		c.byDigit[label[0]-'0'] = number + 1
	}
	label = norm.NFC.String(label) // systems differ in how they write accents
	if c.point == ',' && strings.Contains(label, ",") && isNumber(label) {
		label = strings.Replace(label, ",", ".", 1)
	}
	c.spellings = append(c.spellings, spelling{label, start})
	return number, true
}

// A numbering gives a pass's classes their numbers, in the order in which they first appear.
type numbering struct {
	index      classname.Index
	bySpelling map[string]int32 // workers read it, and it changes only between loads
}

// numberKnown renumbers the chunk's rows as the pass does, if earlier loads had all its labels.
func (c *chunk) numberKnown(n *numbering) {
	c.inPass = c.inPass[:0]
	for _, s := range c.spellings {
		number, ok := n.bySpelling[s.label]
		if !ok {
			return
		}
		c.inPass = append(c.inPass, number)
	}
	c.renumber()
}

// numberNew adds any labels that are left to the pass's, and renumbers the chunk's rows to match.
func (c *chunk) numberNew(n *numbering) {
	c.inPass = c.inPass[:0]
	for _, s := range c.spellings {
		number, err := n.index.Add(s.label)
		if err != nil {
			c.fail(s.pos, c.file.roles.Class, option.Mends(err, option.Label, option.Regress))
			return
		}
		if _, ok := n.bySpelling[s.label]; !ok && len(n.bySpelling) < limits.MaxClasses {
			n.bySpelling[strings.Clone(s.label)] = number
		}
		c.inPass = append(c.inPass, number)
	}
	c.renumber()
}

// renumber turns the chunk's own numbers into the pass's, once.
func (c *chunk) renumber() {
	if len(c.spellings) == 0 {
		return
	}
	labels := c.out.labels[c.firstRow:][:c.rows]
	for i, number := range labels {
		labels[i] = c.inPass[number]
	}
	c.spellings = c.spellings[:0]
}
