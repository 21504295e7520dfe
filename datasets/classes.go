package datasets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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

// ClassName returns the name of a label's class. Numbers get one spelling, so
// that "1", "1.0" and "1e0" are one class. Other text is its own name.
func ClassName(label string) string {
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

// SortClasses sorts class names: numbers first, by value, and then text.
func SortClasses(names []string) {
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

// ErrTooManyClasses means that labels name more than [MaxClasses] classes.
var ErrTooManyClasses = fmt.Errorf("there are more than %d classes", MaxClasses)

// CheckClassCount returns an error if a whole data set has under two rows for each
// class. Its labels are then identifiers or measurements.
func CheckClassCount(classes, rows int) error {
	const fewRows = 20
	if rows > fewRows && 2*classes > rows {
		return fmt.Errorf("the %d labels have %d distinct values, too many for classes; "+
			"name the column of classes with --label, or pass --regress to predict a number", rows, classes)
	}
	return nil
}

// A ClassIndex numbers classes in the order in which it meets them.
// Its zero value is empty.
type ClassIndex struct {
	names []string
	ids   map[string]int32 // by name, and by the other spellings met
}

// Add returns the number of a label's class, which it adds if it is new.
func (c *ClassIndex) Add(label string) (int32, error) {
	if id, ok := c.ids[label]; ok {
		return id, nil
	}
	label = strings.Clone(label) // it may point into a reader's buffer
	name := ClassName(label)
	id, ok := c.ids[name]
	if !ok {
		if len(c.names) == MaxClasses {
			return 0, ErrTooManyClasses
		}
		if err := CheckNames(name); err != nil {
			return 0, err
		}
		if c.ids == nil {
			c.ids = map[string]int32{}
		}
		id = int32(len(c.names))
		c.names = append(c.names, name)
		c.ids[name] = id
	}
	if len(c.ids) < 4*MaxClasses {
		c.ids[label] = id
	}
	return id, nil
}

// Names returns the classes' names, by number. The caller must not change them.
func (c *ClassIndex) Names() []string { return slices.Clip(c.names) }

// Classes returns a source's classes, sorted, and how many rows of each have any
// weight. It returns none if the rows have targets instead.
func Classes(ctx context.Context, source Source) (names []string, weighted []int, err error) {
	if source.Schema().Targets != nil {
		return nil, nil, nil
	}
	counts := map[string]int{}
	err = Each(ctx, source, func(block Block, _ int) error {
		if block.Labels == nil {
			return NoLabels(source.Schema())
		}
		for k, rows := range block.ByClass() {
			if rows != nil {
				counts[block.Classes[k]] += len(slices.DeleteFunc(rows, func(i int) bool { return block.Weight(i) == 0 }))
			}
		}
		return nil
	})
	names = slices.Collect(maps.Keys(counts))
	SortClasses(names)
	for _, name := range names {
		weighted = append(weighted, counts[name])
	}
	return names, weighted, err
}

// ClassNumbers returns the place of each of names among classes, or −1.
func ClassNumbers(names, classes []string) []int {
	places := make(map[string]int, len(classes))
	for k, name := range classes {
		places[name] = 1 + k
	}
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i] = places[name] - 1
	}
	return numbers
}
