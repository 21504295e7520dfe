// Package cell reads the text of one cell of a table: as a number, or as a mark for a missing one.
package cell

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Format says how a table writes its numbers.
type Format struct {
	Point byte // the decimal mark: '.' or ','
	// Sure means that the mark is known, and is not just the default. Only then is 1,234 over a thousand.
	Sure bool
}

// OtherMark returns the comma for a point, and the point for a comma.
func OtherMark(point byte) byte { return '.' + ',' - point }

// Number reads a finite decimal number, or true or false as 1 or 0. It may be written as a spreadsheet shows
// it: with thousands separators and a currency sign, or as a percentage, so that 12% is 0.12.
func (f Format) Number(text string) (float64, bool) {
	if x, ok := plain(text, f.Point); ok {
		return x, true
	}
	if text == "" || isLetter(text[0]) {
		return 0, false
	}
	a := undress(text)
	digits, ok := f.ungroup(a.digits)
	if !ok {
		return 0, false
	}
	if a.percent {
		digits += "e-2" // which rounds once, where a division would round twice
	}
	x, ok := plain(digits, f.Point)
	if a.negative {
		x = -x
	}
	return x, ok
}

func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

// plain reads a number that has nothing around it, or a truth value.
func plain(text string, point byte) (float64, bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	if strings.EqualFold(text, "false") {
		return 0, true
	}
	if text == "" || isLetter(text[0]) {
		return 0, false
	}
	var buf [32]byte
	ascii := buf[:0]
	for _, c := range text {
		switch {
		case c == rune(point):
			c = '.'
		case c == '−':
			c = '-'
		case (c < '0' || c > '9') && c != '+' && c != '-' && c|0x20 != 'e':
			return 0, false // strconv would take NaN, Inf, hexadecimal and underscores
		}
		ascii = append(ascii, byte(c))
	}
	x, err := strconv.ParseFloat(string(ascii), 64)
	return x, err == nil
}

// An amount is a number's digits, and what was written around them.
type amount struct {
	digits            string
	negative, percent bool
	currency          rune
}

func undress(text string) (a amount) {
	// Accountants bracket a negative amount. A bare (1) is more likely to be a name.
	inner, opens := strings.CutPrefix(text, "(")
	inner, closes := strings.CutSuffix(inner, ")")
	if opens && closes && strings.Trim(inner, "0123456789") != "" {
		text = inner
		a.negative = true
	}
	text = a.cutSign(text)
	first, firstSize := utf8.DecodeRuneInString(text)
	last, lastSize := utf8.DecodeLastRuneInString(text)
	switch {
	case unicode.Is(unicode.Sc, first):
		a.currency = first
		text = a.cutSign(strings.TrimSpace(text[firstSize:]))
	case unicode.Is(unicode.Sc, last):
		a.currency = last
		text = text[:len(text)-lastSize]
	case last == '%':
		a.percent = true
		text = text[:len(text)-lastSize]
	}
	a.digits = strings.TrimSpace(text)
	return a
}

// cutSign takes a sign off the front of text, unless the amount is negative already.
func (a *amount) cutSign(text string) string {
	if a.negative {
		return text
	}
	for _, minus := range []string{"-", "−"} {
		if rest, found := strings.CutPrefix(text, minus); found {
			a.negative = true
			return rest
		}
	}
	return strings.TrimPrefix(text, "+")
}

// ungroup takes the thousands separators out of a number with no sign, if they are in their right places.
func (f Format) ungroup(text string) (digits string, ok bool) {
	whole, fraction, hasPoint := strings.Cut(text, string(f.Point))
	if !allDigits(fraction) || whole+fraction == "" {
		return "", false
	}
	at := strings.IndexFunc(whole, func(c rune) bool { return c < '0' || c > '9' })
	if at < 0 {
		return text, true
	}
	separator, _ := utf8.DecodeRuneInString(whole[at:])
	groups := strings.Split(whole, string(separator))
	isMark := separator == rune(OtherMark(f.Point))
	isSeparator := isMark || strings.ContainsRune("'’ \u00a0\u202f", separator)
	mayBeFraction := isMark && len(groups) == 2 && !hasPoint && !f.Sure
	isAddress := separator == '.' && !hasPoint && len(groups) == 4 && slices.Max(groups) <= "255" // as 192.168.100.100
	if !isSeparator || mayBeFraction || isAddress || !areThousands(groups) {
		return "", false
	}
	return strings.Join(groups, "") + string(f.Point) + fraction, true
}

// areThousands reports whether groups of digits are as in 1,234,567, or in India's 12,34,567.
func areThousands(groups []string) bool {
	first, last := groups[0], groups[len(groups)-1]
	for _, group := range groups[1:] {
		if len(group) < 2 || len(group) > 3 || !allDigits(group) {
			return false
		}
	}
	return len(first) >= 1 && len(first) <= 3 && first[0] != '0' && len(last) == 3
}

func allDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// AnyNumber reads a cell whose decimal mark is not known.
func AnyNumber(text string) (float64, bool) {
	if x, ok := (Format{Point: '.', Sure: true}).Number(text); ok {
		return x, true
	}
	return Format{Point: ',', Sure: true}.Number(text)
}

// IsNumber reports whether a cell is a number under either decimal mark.
func IsNumber(text string) bool {
	_, ok := AnyNumber(text)
	return ok
}

// Mark returns the decimal mark that a cell shows, or zero if it shows none. It is not sure of
// one that could also separate thousands.
func Mark(text string) (point byte, sure bool) {
	at := strings.IndexAny(text, ".,")
	if at < 0 {
		return 0, false
	}
	_, withPoint := Format{Point: '.', Sure: true}.Number(text)
	_, withComma := Format{Point: ',', Sure: true}.Number(text)
	switch {
	case withPoint && withComma && text[at] == ',' && strings.ContainsAny(text, "$£¥₹"):
		return '.', true // no price in these has three decimals after a comma
	case withPoint && withComma:
		return text[at], false
	case withPoint:
		return '.', true
	case withComma:
		return ',', true
	}
	return 0, false
}

// Currency returns the currency sign of a number, or zero.
func Currency(text string) rune { return undress(text).currency }

// IsInfinite reports whether a cell spells an infinity, or a number beyond the range of float64.
func IsInfinite(text string) bool {
	word := strings.TrimLeft(text, "+-")
	if word == "" || isLetter(word[0]) {
		return strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
	}
	// Codes such as 12E456 have no sign or point.
	x, err := strconv.ParseFloat(word, 64)
	return err != nil && x > 0 && (strings.ContainsAny(word, ".+") || strings.HasPrefix(word, "1e"))
}

// CutUnit splits a cell such as "39.1 mm" or "12km/h" into its number and its unit.
func CutUnit(text string) (x float64, unit string, ok bool) {
	end := strings.LastIndexAny(text, "0123456789") + 1
	unit = strings.TrimSpace(text[end:])
	if end == 0 || unit == "" || strings.Contains(unit, " ") {
		return 0, "", false
	}
	x, ok = AnyNumber(text[:end])
	return x, unit, ok
}
