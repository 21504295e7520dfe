// Package classname spells, sorts, numbers and matches the names of classes, and those of a category's levels.
package classname

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var decimalNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(\d{1,100}\.?\d{0,100}|\.\d{1,100})([eE][+-]?\d{1,2})?$`)
})

// labelNumber returns a label's exact value, so that long identifiers, which
// would round to one float64, stay distinct.
func labelNumber(label string) (*big.Rat, bool) {
	if label == "" || !strings.Contains("+-.0123456789", label[:1]) {
		return nil, false
	}
	if n, err := strconv.ParseInt(label, 10, 64); err == nil {
		return new(big.Rat).SetInt64(n), true
	}
	if !decimalNumber().MatchString(label) {
		return nil, false
	}
	return new(big.Rat).SetString(label)
}

// IsNumber reports whether a label is a decimal number.
func IsNumber(label string) bool {
	_, ok := labelNumber(label)
	return ok
}

// printedNumber matches the ways in which programs differ when they print one number: a whole number with a
// point and zeros after it, a digit with a plus sign, and the scientific notation of C and of Java.
var printedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?(0|[1-9]\d*)(\.0*)?|\+\d(\.0*)?|[+-]?\d([eE][+-]\d+|\.\d*[eE][+-]?\d+))$`)
})

// Of returns the name for a label in a file. 1, 1.0 and 1.000e+00 are one name. Whatever else
// is kept as it was typed, since 02134, 12E4 and 3.10 may be codes.
func Of(label string) string {
	isText := label == "" || !strings.Contains("+-0123456789", label[:1])
	if isText || !strings.ContainsAny(label, "+-.") || !printedNumber().MatchString(label) {
		return label
	}
	return ByValue(label)
}

// ByValue returns the one spelling of a number's value. Other text is returned as it is.
func ByValue(label string) string {
	number, ok := labelNumber(label)
	if !ok {
		return label
	}
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

// Sort sorts class names: numbers first, by value, and then text.
func Sort(names []string) {
	numbers := make(map[string]*big.Rat, len(names))
	for _, name := range names {
		if number, ok := labelNumber(name); ok {
			numbers[name] = number
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		switch x, y := numbers[a], numbers[b]; {
		case x != nil && y != nil:
			return cmp.Or(x.Cmp(y), cmp.Compare(a, b))
		case x != nil:
			return -1
		case y != nil:
			return 1
		}
		return cmp.Compare(a, b)
	})
}
