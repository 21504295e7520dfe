// Package legacyrand draws the numbers of NumPy's RandomState, whose stream
// NumPy has frozen and scikit-learn uses for its splits.
package legacyrand

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/mathext/prng"
)

// A Stream is RandomState(seed).
type Stream struct {
	twister  *prng.MT19937
	spare    float64 // normals come in pairs
	hasSpare bool
}

// New returns the stream for a seed.
func New(seed uint32) *Stream {
	twister := prng.NewMT19937()
	twister.Seed(uint64(seed))
	return &Stream{twister: twister}
}

// Uniform returns 53 random bits in [0, 1).
func (s *Stream) Uniform() float64 {
	high, low := uint64(s.twister.Uint32()>>5), uint64(s.twister.Uint32()>>6)
	return float64(high<<26|low) / (1 << 53)
}

// Normal returns a standard normal deviate, by the polar method.
func (s *Stream) Normal() float64 {
	if s.hasSpare {
		s.hasSpare = false
		return s.spare
	}
	for {
		x, y := 2*s.Uniform()-1, 2*s.Uniform()-1
		if square := float64(x*x) + float64(y*y); square > 0 && square < 1 {
			factor := math.Sqrt(-2 * math.Log(square) / square)
			s.spare, s.hasSpare = factor*x, true
			return factor * y
		}
	}
}

// Below returns an integer in [0, n).
func (s *Stream) Below(n int) int {
	mask := uint32(1<<bits.Len32(uint32(n-1)) - 1)
	for n > 1 {
		if draw := int(s.twister.Uint32() & mask); draw < n {
			return draw
		}
	}
	return 0
}

// Shuffle puts items in random order.
func Shuffle[T any](s *Stream, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.Below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Permutation returns 0 to n−1 in random order.
func (s *Stream) Permutation(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	Shuffle(s, order)
	return order
}
