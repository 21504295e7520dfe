package roles

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// This file has the rules that say, from a feature's [Profile], what it holds.

// FewRows is the most rows, or values, that are too few to show a pattern.
const FewRows = 20

// fewMarks is the most words that may all be marks for a missing number.
const fewMarks = 3

// A Verdict says what to make of a feature's column.
type Verdict int

// The verdicts. From Distinct on, they leave the column out.
const (
	Numeric Verdict = iota
	Category
	// NeedsText means that there is none until the column has been read as text.
	NeedsText
	Distinct
	Identifier
	Empty
)

// LeavesOut reports whether the column is to be no feature.
func (v Verdict) LeavesOut() bool { return v >= Distinct }

// Reason says why a column is left out.
func (v Verdict) Reason() string {
	return map[Verdict]string{
		Distinct:   "its text is mostly distinct",
		Identifier: "it identifies the rows",
		Empty:      "every cell is missing",
	}[v]
}

// IsMostlyDistinct reports whether so many cells have too many spellings to be classes or levels.
func IsMostlyDistinct(distinct, cells int) bool { return cells > FewRows && 2*distinct > cells }

// Judge returns the verdict on feature j. If other rows may join these, a column that is empty so far stays.
func (h *Header) Judge(a Assignment, j int, request Request, p *Profile, othersMayJoin bool) (Verdict, error) {
	column := a.Features[j]
	isForced := slices.Contains(a.Categorical, column)
	if like := request.Like; like != nil {
		var kind datasets.Kind
		if like.Kinds != nil {
			kind = like.Kinds[j]
		}
		switch {
		case !kind.Category && isForced:
			return 0, h.ErrorAt(h.Line, column, "the earlier rows had numbers here, so it cannot be a category")
		case !kind.Category:
			return Numeric, p.Stray
		case kind.IsEmpty() && !isForced && p.Stray == nil && p.Numbers > 0:
			return Numeric, nil
		}
		return h.asCategory(column, p)
	}

	switch {
	case isForced, p.filled() == 0 && othersMayJoin:
		return h.asCategory(column, p)
	case p.filled() == 0 && !p.Overflowed:
		return Empty, nil
	case p.Words == 0 && p.Stray == nil:
		return h.judgeNumbers(a, column, request, p)
	case p.Words == 0:
		return 0, p.Stray
	case IsNearlyAllNumbers(p.Numbers, p.Words), p.Texts == nil && p.Overflowed:
		return 0, errStray(p)
	case p.Texts == nil:
		return NeedsText, nil
	case hasStrays(p):
		return 0, errStray(p)
	case hasUnits(p):
		err := h.ErrorAt(0, column, "the numbers have a unit, as %s does; remove it", phrase.Quote(p.commonest()))
		return 0, option.AlsoMends(err, option.Categorical, option.Drop)
	case p.Overflowed || IsMostlyDistinct(p.distinct(), p.filled()):
		return Distinct, nil
	}
	return h.asCategory(column, p)
}

func errStray(p *Profile) error {
	return option.AlsoMends(p.Stray, option.Missing, option.Categorical, option.Drop)
}

func (h *Header) asCategory(column int, p *Profile) (Verdict, error) {
	switch {
	case p.Overflowed:
		return 0, h.ErrorAt(0, column, "%w", limits.ErrTooManyLevels)
	case p.Texts == nil:
		return NeedsText, nil
	}
	return Category, p.Unreadable
}

// hasStrays reports whether a column of numbers and words is more likely to be measurements, with some mistakes
// or some marks for a missing one, than levels such as 2, 3, 4 and "more".
func hasStrays(p *Profile) bool {
	numbers, hasFractions, hasLetters := 0, false, false
	for text := range p.Texts {
		if x, ok := cell.AnyNumber(text); ok {
			numbers++
			hasFractions = hasFractions || x != math.Trunc(x)
		} else {
			hasLetters = hasLetters || strings.Trim(text, ".-–—_*/ ") != ""
		}
	}
	words := p.distinct() - numbers
	mostlyNumbers := p.Numbers >= p.Words
	areMeasured := hasFractions || numbers > FewRows || numbers > 0 && !hasLetters
	return mostlyNumbers && (p.Words == 1 || hasFractions) || areMeasured && words <= fewMarks
}

// hasUnits reports whether a column of text is measurements with a unit or two, and not levels such as "36 months".
func hasUnits(p *Profile) bool {
	const mostUnits = 2
	units := map[string]bool{}
	measured, hasFractions := 0, false
	for text := range p.Texts {
		if x, unit, ok := cell.CutUnit(text); ok {
			measured++
			units[strings.ToLower(unit)] = true
			hasFractions = hasFractions || x != math.Trunc(x)
		}
	}
	// A few sizes, such as 1.6L and 2.0L, are levels.
	areMany := measured > FewRows || hasFractions && 2*measured > min(p.filled(), FewRows)
	return areMany && len(units) <= mostUnits && IsNearlyAllNumbers(measured, p.distinct()-measured)
}

// judgeNumbers tells a feature from a column that only numbers the rows. Where they are sorted by class, such
// a column predicts it, and then fails on new rows.
func (h *Header) judgeNumbers(a Assignment, column int, request Request, p *Profile) (Verdict, error) {
	if request.Columns != nil {
		return Numeric, nil
	}
	if h.MayIdentify(column) && p.Texts != nil && areWhole(p) {
		// A few rows are often entered twice.
		if 10*p.Repeats <= p.filled() {
			return Identifier, nil
		}
		h.Note("%s is named like an identifier, but its values repeat, so it is a feature", h.Describe(column))
	}
	if p.Counter && !request.HasTargets() && len(a.Features) > 1 {
		err := h.ErrorAt(0, column, "this counts the rows, so it may be an index and not a feature")
		return 0, option.Mends(err, option.Drop, option.Columns)
	}
	return Numeric, nil
}

func areWhole(p *Profile) bool {
	for text := range p.Texts {
		if strings.Trim(text, "0123456789") == "" {
			continue
		}
		if x, _ := cell.AnyNumber(text); x != math.Trunc(x) {
			return false
		}
	}
	return true
}

// identifierName matches id, as a word at either end of a name, and the names that tools give to a row index.
var identifierName = sync.OnceValue(func() *regexp.Regexp {
	const (
		camelCase = `[a-z](Id|ID)$`
		asWord    = `(^|[ _.-])id$|^id[ _.-]`
		rowIndex  = `^(index|idx|\.\.\.1|row[ _.]?(id|names?|number|num|no)?)$`
	)
	return regexp.MustCompile(camelCase + `|(?i:` + asWord + `|` + rowIndex + `)`)
})

// MayIdentify reports whether a column is named like one that identifies the rows. A reader must then read it as text.
func (h *Header) MayIdentify(column int) bool {
	name := h.name(column)
	if name == "X" { // R's name for an unnamed first column
		return column == 0 && h.Count() > 2 && !h.isCoordinate(1)
	}
	return strings.ContainsAny(name, "IiRr.") && identifierName().MatchString(name)
}
