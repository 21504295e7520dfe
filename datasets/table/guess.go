package table

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// This file guesses from the first rows how to read each feature. A wrong guess costs a second survey, and no more.

// follow makes the guesses for one of a group, whose first file may be itself.
func (f *File) follow(first *File, unfinished bool) error {
	if len(f.roles.Features) != len(first.roles.Features) {
		return f.head.Errorf("it has other features than %s; open it with that file's layout", first.head.File)
	}
	like := first.opts.Like
	f.asText = make([]bool, len(f.roles.Features))
	for j, column := range f.roles.Features {
		switch {
		case like != nil && (like.Kinds == nil || !like.Kinds[j].Category):
		case like != nil && !like.Kinds[j].IsEmpty(), slices.Contains(first.roles.Categorical, first.roles.Features[j]):
			f.asText[j] = true
		case first != f && first.asText[j]:
			f.asText[j] = true
		default:
			mayIdentify := like == nil && first.opts.Columns == nil && f.head.MayIdentify(column)
			f.asText[j] = mayIdentify || f.hasText(column)
		}
	}
	f.nextAsText = slices.Clone(f.asText)
	f.tooMany = make([]bool, len(f.asText))

	// Spellings beyond the limit show that a training column is no category. Rows to score may have any number.
	const mostBytes = 32 << 20
	f.textRoom = dictionaryRoom{entries: limits.MaxLevels + 1, bytes: mostBytes}
	if like != nil && !unfinished {
		f.textRoom = dictionaryRoom{entries: math.MaxInt32, bytes: math.MaxInt}
	}
	return nil
}

// hasText reports whether a column's first cells have more words than mistakes would explain.
func (f *File) hasText(column int) bool {
	numbers, words := 0, 0
	for _, row := range f.head.rows {
		switch text := row.at(column); {
		case isDigits(text):
			numbers++
		case f.missing.Has(text):
		case isNumeral(text):
			numbers++
		default:
			words++
		}
	}
	return !roles.IsNearlyAllNumbers(numbers, words)
}

// misread reports whether a verdict needs a feature to be read in the other way, as the next survey then will.
func (f *File) misread(feature int, verdict roles.Verdict) bool {
	switch {
	case verdict == roles.NeedsText && !f.asText[feature]:
		f.nextAsText[feature] = true
	case verdict == roles.Numeric && f.asText[feature] && f.dictionaryOf(feature).overflowed:
		f.nextAsText[feature] = false
		f.tooMany[feature] = true
	default:
		return false
	}
	return true
}

// preparePlan settles how to parse a row, and starts the dictionaries.
func (f *File) preparePlan(g *Group) {
	copy(f.asText, f.nextAsText)
	f.texts = nil
	f.idle.Store(nil)
	for j, column := range f.roles.Features {
		switch {
		case !f.asText[j]:
		case len(g.spellings[j]) > limits.MaxLevels: // in the earlier files
			f.addDictionary(column, j, dictionaryRoom{})
		default:
			f.addDictionary(column, j, f.textRoom)
		}
	}
	if f.roles.Class != roles.None {
		const spellingsPerClass = 4
		f.addDictionary(f.roles.Class, roles.None, dictionaryRoom{spellingsPerClass * limits.MaxClasses, math.MaxInt})
	}
	f.plan = f.planRow()
	f.mayBeBytes = f.startsWithBytes()
	f.areShort = f.startsWithShortNumbers()
}

func (f *File) addDictionary(column, feature int, room dictionaryRoom) {
	d := &dictionary{column: column, feature: feature, spellings: newSpellingSet(), room: room}
	d.watchesRepeats = feature != roles.None && f.head.MayIdentify(column)
	f.texts = append(f.texts, d)
}

// startsWithBytes reports whether the numbers among the first row's features are all integers in 0..255.
// Most tables that are not bytes show it there.
func (f *File) startsWithBytes() bool {
	for j, column := range f.roles.Features {
		if f.asText[j] {
			continue
		}
		if x, ok := f.format.Number(f.head.rows[0].at(column)); !ok || !isByte(x) {
			return false
		}
	}
	return !slices.ContainsFunc(f.missingNumbers, isByte) // the quickest parser of bytes would not see them
}

// startsWithShortNumbers reports whether most numbers in the first few rows have under eight characters.
func (f *File) startsWithShortNumbers() bool {
	lead := 0
	for _, row := range f.head.rows[:min(len(f.head.rows), minHeadRows)] {
		for j, column := range f.roles.Features {
			switch length := len(row.at(column)); {
			case f.asText[j] || length == 0:
			case length < 8:
				lead++
			default:
				lead--
			}
		}
	}
	return lead >= 0
}

func isByte(x float64) bool { return x >= 0 && x <= math.MaxUint8 && x == math.Trunc(x) }

func isDigits(text string) bool {
	for _, c := range []byte(text) {
		if c-'0' > 9 {
			return false
		}
	}
	return text != ""
}
