package roles

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/internal/classname"
)

// A Profile is what a reading of all the rows has found in one column.
type Profile struct {
	// The cells that are numbers, other text, and missing.
	Numbers, Words, Gaps int
	// Stray is the error for the first cell that would not do in a column of numbers. It is nil if all would.
	Stray error

	// Texts has every spelling, with "" for a missing cell. It is nil unless the column was read as text.
	Texts classname.Tally
	// Overflowed means that there were too many spellings to keep. If there are Texts, the
	// profile is then only of the cells that have those.
	Overflowed bool
	// Unreadable is the error for the first cell that would not do as a name.
	Unreadable error

	// Repeats counts the cells that an earlier one in the same file spells alike, if it was read as text.
	Repeats int
	// Counter means that the column numbers a file's rows, from 0 or from 1.
	Counter bool
}

// Add adds the profile of the same column in another file.
func (p *Profile) Add(other Profile) {
	if p.Texts == nil || other.Texts == nil {
		p.Texts = nil
	} else {
		for text, count := range other.Texts {
			p.Texts[text] += count
		}
	}
	p.Numbers += other.Numbers
	p.Words += other.Words
	p.Gaps += other.Gaps
	p.Stray = cmp.Or(p.Stray, other.Stray)
	p.Overflowed = p.Overflowed || other.Overflowed
	p.Unreadable = cmp.Or(p.Unreadable, other.Unreadable)
	p.Repeats += other.Repeats
	p.Counter = p.Counter || other.Counter
}

// filled returns the number of cells that are not missing.
func (p *Profile) filled() int { return p.Numbers + p.Words }

// distinct returns the number of spellings in those cells.
func (p *Profile) distinct() int {
	if _, hasGaps := p.Texts[""]; hasGaps {
		return len(p.Texts) - 1
	}
	return len(p.Texts)
}

// commonest returns the commonest spelling in those cells, or in a tie the first in sorted order.
func (p *Profile) commonest() (spelling string) {
	for _, text := range slices.Sorted(maps.Keys(p.Texts)) {
		if spelling == "" || p.Texts[text] > p.Texts[spelling] {
			spelling = text
		}
	}
	return spelling
}

// IsNearlyAllNumbers reports whether nine in ten cells are numbers, so that the rest are mistakes.
func IsNearlyAllNumbers(numbers, words int) bool { return numbers >= 9*words }
