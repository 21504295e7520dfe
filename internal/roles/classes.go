package roles

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/mnistridge/mnistridge/internal/cell"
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
	if a := amountsIn(classes); len(a.values) > FewRows && !areNumbered(a.values) {
		example := phrase.Quote(a.numbers[len(a.numbers)/2])
		return a.doubt(fmt.Sprintf("are %d different whole numbers, such as %s", len(a.values), example))
	}
	if fromColumn && IsMostlyDistinct(len(classes), rows) {
		err := fmt.Errorf("the %d labels have %d distinct values, too many for classes", rows, len(classes))
		return option.Mends(err, option.Label, option.Regress, option.Classify)
	}
	return nil
}

// CheckFractions is the part of [CheckClasses] that no further rows can put right.
func CheckFractions(classes []string) error {
	a := amountsIn(classes)
	// A few labels that tell 3.1 from 3.10 are versions or codes.
	if len(classes) <= FewRows && len(a.values) < len(a.numbers) {
		return nil
	}
	for _, class := range a.numbers {
		if x, _ := cell.AnyNumber(class); x != math.Trunc(x) {
			return a.doubt("have fractions, such as " + phrase.Quote(class))
		}
	}
	return nil
}

// amounts are classes that are numbers, but for a few words that may mark a missing one.
type amounts struct {
	numbers, words []string
	values         map[float64]bool
}

// amountsIn returns none if the classes are mostly text, or if one is a code such as 02134 or 12E4.
func amountsIn(classes []string) amounts {
	a := amounts{values: map[float64]bool{}}
	for _, class := range classes {
		x, isNumber := cell.AnyNumber(class)
		if !isNumber {
			a.words = append(a.words, class)
			continue
		}
		isPadded := len(class) > 1 && class[0] == '0' && unicode.IsDigit(rune(class[1]))
		if isPadded || strings.ContainsAny(class, "eE") {
			return amounts{}
		}
		a.numbers = append(a.numbers, class)
		a.values[x] = true
	}
	if len(a.words) > fewMarks || len(a.words) >= len(a.numbers) {
		return amounts{}
	}
	return a
}

func (a amounts) doubt(finding string) error {
	err := fmt.Errorf("the labels %s, so they may be amounts and not classes", finding)
	if a.words != nil {
		err = fmt.Errorf("%w, and %s may mark a missing one", err, phrase.List(a.words))
		return option.Mends(err, option.Regress, option.Classify, option.Missing)
	}
	return option.Mends(err, option.Regress, option.Classify)
}

// areNumbered reports whether whole numbers run from 0 or 1, with at most one in five left out.
func areNumbered(values map[float64]bool) bool {
	least, most := math.Inf(1), math.Inf(-1)
	for x := range values {
		least, most = min(least, x), max(most, x)
	}
	return (least == 0 || least == 1) && 5*float64(len(values)) >= 4*(most-least+1)
}
