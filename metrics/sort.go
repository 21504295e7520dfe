package metrics

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// A radix sort orders numbers by the leading digits of their bits. Few of them share all those digits, and a
// comparison sort finishes the ones that do.
const (
	digitBits   = 11
	digits      = 3
	ignoredBits = 64 - digits*digitBits
	// fewNumbers is how many it takes to pay for counting the digits.
	fewNumbers = 1 << 10
)

// leadingBits returns the leading bits of a key that falls as x rises.
func leadingBits(x float64) uint64 {
	bits := math.Float64bits(x)
	isPositive := ^uint64(int64(bits) >> 63) // all ones, or none
	return (bits ^ isPositive>>1) >> ignoredBits
}

func digitOf(x float64, place int) uint64 {
	return leadingBits(x) >> (place * digitBits) % (1 << digitBits)
}

// descending returns a sorted copy of the numbers.
func descending(numbers series) []float64 {
	count := numbers.len()
	if count < fewNumbers {
		all := slices.Concat(numbers...)
		sortDown(all)
		return all
	}
	starts := digitStarts(numbers)
	sorted, other := memory.Aligned[float64](count), memory.Aligned[float64](count)
	for place := range digits {
		sorted, other = other, sorted
		next := &starts[place]
		for _, chunk := range numbers {
			for _, x := range chunk {
				digit := digitOf(x, place)
				sorted[next[digit]] = x
				next[digit]++
			}
		}
		numbers = series{sorted}
	}
	for from := 0; from < count; {
		to := from + 1
		for to < count && leadingBits(sorted[to]) == leadingBits(sorted[from]) {
			to++
		}
		if to > from+1 {
			sortDown(sorted[from:to])
		}
		from = to
	}
	return sorted
}

// digitStarts returns, for each place and digit, how many numbers have a lower digit there.
func digitStarts(numbers series) *[digits][1 << digitBits]int {
	var starts [digits][1 << digitBits]int
	for _, chunk := range numbers {
		for _, x := range chunk {
			for place := range digits {
				starts[place][digitOf(x, place)]++
			}
		}
	}
	for place := range starts {
		lower := 0
		for digit, count := range &starts[place] {
			starts[place][digit] = lower
			lower += count
		}
	}
	return &starts
}

func sortDown(numbers []float64) {
	slices.Sort(numbers)
	slices.Reverse(numbers)
}
