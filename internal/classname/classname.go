// Package classname spells, sorts and numbers the names of classes.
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

// Of returns the name of a label's class. Numbers get one spelling, so
// that "1", "1.0" and "1e0" are one class. Other text is its own name.
func Of(label string) string {
	if label != "" && label[0] != '0' && strings.Trim(label, "0123456789") == "" {
		return label // the usual case needs no arithmetic
	}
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
			return x.Cmp(y)
		case x != nil:
			return -1
		case y != nil:
			return 1
		}
		return cmp.Compare(a, b)
	})
}
