package plots

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An extent gathers the range of some values. Its zero value is empty.
type extent struct {
	lo, hi     float64
	filled     bool
	fractional bool // some value is not a whole number
}

func (e *extent) add(v float64) {
	if !e.filled {
		e.lo, e.hi = v, v
		e.filled = true
	}
	e.lo, e.hi = min(e.lo, v), max(e.hi, v)
	e.fractional = e.fractional || v != math.Trunc(v)
}

// flat reports whether the range is too narrow to divide into pixels.
func (e extent) flat() bool {
	return e.hi-e.lo <= max(1e-12*math.Abs(e.lo), 1e-300)
}

// padded returns a linear scale that holds the values with a margin.
func (e extent) padded() scale {
	pad := 0.05 * (e.hi - e.lo)
	if e.flat() {
		pad = 0.05 * math.Abs(e.lo)
		if !e.fractional || pad < 1e-290 {
			pad = max(pad, 1)
		}
	}
	return scale{lo: e.lo - pad, hi: e.hi + pad, whole: !e.fractional}
}

// A scale lays values along an axis.
type scale struct {
	lo, hi float64 // the ends; exponents of ten if log is set
	whole  bool    // ticks belong at whole numbers
	log    bool
	// Zero has no logarithm, so it takes an exponent apart from, and below, all others.
	hasZero        bool
	zero, smallest float64
}

// newScale returns a scale for the finite values.
func newScale(values []float64, log bool) (scale, error) {
	var e extent
	hasZero := false
	for _, v := range values {
		switch {
		case !allFinite(v):
		case !log:
			e.add(v)
		case v > 0:
			e.add(math.Log10(v))
		case v == 0:
			hasZero = true
		default:
			return scale{}, fmt.Errorf("plots: a logarithmic axis cannot show %g", v)
		}
	}
	smallest := e.lo
	if hasZero {
		e.add(e.lo - max(0.12*(e.hi-e.lo), 0.5))
	}
	s := e.padded()
	s.log = log
	s.hasZero = hasZero
	s.zero, s.smallest = e.lo, smallest
	return s, s.check()
}

func (s scale) check() error {
	if !allFinite(s.hi-s.lo) || (extent{lo: s.lo, hi: s.hi}).flat() {
		return fmt.Errorf("plots: an axis cannot run from %g to %g", s.lo, s.hi)
	}
	return nil
}

// share returns how far along the axis v lies, from 0 to 1.
func (s scale) share(v float64) float64 {
	switch {
	case s.log && v == 0:
		v = s.zero
	case s.log:
		v = math.Log10(v)
	}
	return (v - s.lo) / (s.hi - s.lo)
}

// value is the inverse of share, for a linear scale.
func (s scale) value(share float64) float64 { return s.lo + share*(s.hi-s.lo) }

// A tick is a round value on an axis.
type tick struct {
	value float64
	label string
}

// ticks returns up to about n round values.
func (s scale) ticks(n int) []tick {
	if !s.log {
		return linearTicks(s.lo, s.hi, n, s.whole)
	}
	var ticks []tick
	lo := s.lo
	if s.hasZero {
		ticks = append(ticks, tick{0, "0"})
		lo = s.smallest - 0.2*(s.smallest-s.zero)
	}
	multiples := []float64{1}
	switch decades := s.hi - lo; {
	case decades < 1:
		return append(ticks, linearTicks(math.Pow(10, lo), min(math.Pow(10, s.hi), math.MaxFloat64), n/2+1, false)...)
	case 3*decades <= float64(n):
		multiples = []float64{1, 2, 5}
	}
	step := math.Ceil((s.hi - lo) / float64(n))
	for exponent := math.Floor(lo/step) * step; exponent <= s.hi; exponent += step {
		for _, m := range multiples {
			if v := m * math.Pow(10, exponent); lo <= math.Log10(v) && math.Log10(v) <= s.hi {
				ticks = append(ticks, tick{v, formatNumber(v, int(exponent), exponent < -3 || exponent > 4)})
			}
		}
	}
	return ticks
}

// linearTicks steps by 1, 2 or 5 times a power of ten.
func linearTicks(lo, hi float64, n int, whole bool) []tick {
	rough := (hi - lo) / float64(n)
	if whole {
		rough = max(rough, 1)
	}
	place := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(place)
	switch {
	case rough > 5*step:
		step *= 10
		place++
	case rough > 2*step:
		step *= 5
	case rough > step:
		step *= 2
	}
	size := max(math.Abs(lo), math.Abs(hi))
	var ticks []tick
	for i := range n + 1 {
		if v := (math.Ceil(lo/step) + float64(i)) * step; v <= hi {
			ticks = append(ticks, tick{v, formatNumber(v, place, size < 1e-3 || size >= 1e7)})
		}
	}
	return ticks
}

// formatNumber writes v down to the digit that is worth 10^place.
func formatNumber(v float64, place int, scientific bool) string {
	if v == 0 {
		return "0"
	}
	s := strconv.FormatFloat(v, 'f', max(-place, 0), 64)
	if scientific {
		digits := int(math.Floor(math.Log10(math.Abs(v))+1e-14)) - place
		s = strconv.FormatFloat(v, 'e', max(digits, 0), 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace(s)
}

func tickLabels(ticks []tick) []string {
	labels := make([]string, len(ticks))
	for i, t := range ticks {
		labels[i] = t.label
	}
	return labels
}
