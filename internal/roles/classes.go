package roles

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// This file has the rules that say whether labels are classes. They hold for every format, and for sums.

// CheckClasses returns an error if the classes of a whole data set, which has so many rows, may be measurements.
// Labels from a column may also be the wrong one, such as a column of names.
func CheckClasses(classes []string, rows int, fromColumn bool) error {
	if err := CheckFractions(classes); err != nil {
		return err
	}
	if values, ok := quantities(classes); ok && len(values) > FewRows && !areNumbered(values) {
		const message = "the labels are %d different whole numbers, such as %s, so they may be amounts and not classes"
		return option.Mends(fmt.Errorf(message, len(classes), classes[len(classes)/2]), option.Regress, option.Classify)
	}
	if fromColumn && IsMostlyDistinct(len(classes), rows) {
		err := fmt.Errorf("the %d labels have %d distinct values, too many for classes", rows, len(classes))
		return option.Mends(err, option.Label, option.Regress, option.Classify)
	}
	return nil
}

// CheckFractions is the part of [CheckClasses] that no further rows can put right.
func CheckFractions(classes []string) error {
	values, ok := quantities(classes)
	if !ok {
		return nil
	}
	// A few labels that tell 3.1 from 3.10 are versions or codes.
	if len(classes) <= FewRows && len(values) < len(classes) {
		return nil
	}
	for _, class := range classes {
		if x, _ := strconv.ParseFloat(class, 64); x != math.Trunc(x) {
			err := errors.New("the labels have fractions, such as " + phrase.Quote(class) +
				", so they may be amounts and not classes")
			return option.Mends(err, option.Regress, option.Classify)
		}
	}
	return nil
}

// quantities returns the distinct values of the classes, unless one is text or a code such as 02134 or 12E4.
func quantities(classes []string) (values map[float64]bool, ok bool) {
	values = map[float64]bool{}
	for _, class := range classes {
		isPadded := len(class) > 1 && class[0] == '0' && class[1] != '.'
		if !classname.IsNumber(class) || isPadded || strings.ContainsAny(class, "eE") {
			return nil, false
		}
		x, _ := strconv.ParseFloat(class, 64)
		values[x] = true
	}
	return values, true
}

// areNumbered reports whether whole numbers run from 0 or 1, with at most one in five left out.
func areNumbered(values map[float64]bool) bool {
	least, most := math.Inf(1), math.Inf(-1)
	for x := range values {
		least, most = min(least, x), max(most, x)
	}
	return (least == 0 || least == 1) && 5*float64(len(values)) >= 4*(most-least+1)
}
