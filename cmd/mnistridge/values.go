package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/selection"
)

// A numberList is a flag of numbers, none of them negative, with commas between.
type numberList []float64

func (*numberList) Type() string { return "number" }

func (l *numberList) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }

func (l *numberList) Set(text string) error {
	for field := range strings.SplitSeq(text, ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !(x >= 0) || math.IsInf(x, 0) {
			return errors.New("it must be a number, zero or more")
		}
		*l = append(*l, x)
	}
	return nil
}

// A single is a flag that names one file, and so may not be repeated.
type single string

func (*single) Type() string { return "string" }

func (s *single) String() string { return string(*s) }

func (s *single) Set(text string) error {
	if *s != "" {
		return errors.New("it may be given only once")
	}
	*s = single(text)
	return nil
}

// parseOrders reads orders such as 1..30, 1-30 or 2,4,8. A lone one is only itself.
func parseOrders(text string) (orders []int, err error) {
	for field := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.Replace(strings.TrimSpace(field), "..", "-", 1), "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if first < 1 || last < first || last > features.MaxOrder {
			return nil, fmt.Errorf("--orders must be like 1..30 or 2,4,8, with orders from 1 to %d", features.MaxOrder)
		}
		for order := first; order <= last; order++ {
			orders = append(orders, order)
		}
	}
	return orders, nil
}

func parseFolds(text string) (int, error) {
	if text == "loo" {
		return selection.LeaveOneOut, nil
	}
	if folds, err := strconv.Atoi(text); err == nil && folds >= 2 {
		return folds, nil
	}
	return 0, errors.New("--folds must be a number from 2 up, or loo")
}
