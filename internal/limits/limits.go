// Package limits holds the limits on any data set.
package limits

import (
	"fmt"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/internal/option"
)

// Readers refuse more than these before they allocate for it.
const (
	MaxColumns = 1 << 20
	MaxClasses = 10_000
	// MaxLevels is the most levels in one category.
	MaxLevels = 1 << 16
	// MaxNameLength is the most characters in the name of a class, a level, a column or a target.
	MaxNameLength = 1000
)

// maxPaddedNames is the most characters in a list of names, once each is as
// long as the longest. That is how model and sums files store them.
const maxPaddedNames = 1 << 25

// CheckNames returns an error if a list of names is too long to save.
func CheckNames(names ...string) error {
	longest, length := "", 0
	for _, name := range names {
		if n := utf8.RuneCountInString(name); n > length {
			longest, length = name, n
		}
	}
	if limit := min(MaxNameLength, maxPaddedNames/max(len(names), 1)); length > limit {
		return fmt.Errorf("the name %.20q... has %d characters, and the limit is %d", longest, length, limit)
	}
	return nil
}

// ErrTooManyLevels means that a category has more than [MaxLevels] levels.
var ErrTooManyLevels = option.Mends(fmt.Errorf("there are more than %d levels", MaxLevels), option.Drop)

// CheckLevels returns an error if a category has too many levels, or too long ones.
func CheckLevels(levels []string) error {
	if len(levels) > MaxLevels {
		return ErrTooManyLevels
	}
	if err := CheckNames(levels...); err != nil {
		return option.Mends(err, option.Drop)
	}
	return nil
}

// ErrTooManyClasses means that labels name more than [MaxClasses] classes.
var ErrTooManyClasses = fmt.Errorf("there are more than %d classes", MaxClasses)

// BatchRows returns how many rows of a size to copy at a time: enough to hide the fixed
// costs of a block, and few enough to stay near the cache.
func BatchRows(rowBytes int) int {
	const batchBytes, leastRows, mostRows = 16 << 20, 256, 1 << 16
	return min(max(batchBytes/max(rowBytes, 1), leastRows), mostRows)
}
