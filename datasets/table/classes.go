package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/classname"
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

// classes adds the chunk's labels to index, and renumbers its rows to match.
func (c *chunk) classes(index *classname.Index, scratch []int32) []int32 {
	scratch = scratch[:0]
	for _, s := range c.spellings {
		number, err := index.Add(s.label)
		if err != nil {
			c.fail(s.pos, c.file.roles.Class, option.Mends(err, option.Label, option.Regress))
			return scratch
		}
		scratch = append(scratch, number)
	}
	labels := c.out.labels[c.firstRow:][:c.rows]
	for i, number := range labels {
		labels[i] = scratch[number]
	}
	return scratch
}
