package cell

import (
	"slices"
	"strings"
)

// Missing lists the spellings of a missing cell, in any letter case. An empty cell is always one.
// An empty list means the usual spellings.
type Missing []string

var usuallyMissing = Missing{"NA", "N/A", "<NA>", "NaN", "-NaN", "null", "?", "#N/A", "#NV"}

const longestUsual = 4

// Has reports whether a cell is missing.
func (m Missing) Has(text string) bool {
	if text == "" {
		return true
	}
	if len(m) == 0 {
		if len(text) > longestUsual {
			return isSpreadsheetError(text)
		}
		m = usuallyMissing
	}
	return slices.ContainsFunc(m, func(spelling string) bool {
		return strings.EqualFold(strings.TrimSpace(spelling), text)
	})
}

// Spellings lists the missing cells, each in one letter case. Of spreadsheets' errors it has only the English ones.
func (m Missing) Spellings() []string {
	spellings := []string{""}
	if len(m) == 0 {
		errors := []string{"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
		return slices.Concat(spellings, usuallyMissing, errors)
	}
	for _, spelling := range m {
		spellings = append(spellings, strings.TrimSpace(spelling))
	}
	return spellings
}

// HasByValue is [Missing.Has] that also knows the [Missing.Numbers] in any spelling.
func (m Missing) HasByValue(text string) bool {
	if m.Has(text) {
		return true
	}
	numbers := m.Numbers()
	if numbers == nil {
		return false
	}
	x, ok := AnyNumber(text)
	return ok && slices.Contains(numbers, x)
}

// isSpreadsheetError reports whether a cell is like #DIV/0! or #NAME?, in any language.
func isSpreadsheetError(text string) bool {
	return text[0] == '#' && strings.ContainsAny(text[len(text)-1:], "!?") && !strings.Contains(text, " ")
}

// Numbers returns the spellings that are numbers, such as -999. They are missing however they are written.
func (m Missing) Numbers() (numbers []float64) {
	for _, spelling := range m {
		if x, ok := AnyNumber(strings.TrimSpace(spelling)); ok {
			numbers = append(numbers, x)
		}
	}
	return numbers
}

// MayBeName reports whether a cell is missing only by default, and is as likely to be a name: NA is also
// North America, Namibia and sodium.
func (m Missing) MayBeName(text string) bool { return len(m) == 0 && strings.EqualFold(text, "NA") }
