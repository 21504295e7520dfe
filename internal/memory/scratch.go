package memory

import (
	"math/bits"
	"sync"
)

// pools holds released scratch, by the number of bits in its length.
var pools [bits.UintSize + 1]sync.Pool

// Scratch is a reusable aligned buffer, whose contents are arbitrary.
type Scratch struct {
	Data []float64
}

// Borrow returns scratch of length n.
func Borrow(n int) *Scratch {
	s, _ := pools[bits.Len(uint(n))].Get().(*Scratch)
	if s == nil || cap(s.Data) < n {
		s = &Scratch{Data: Aligned[float64](n)}
	}
	s.Data = s.Data[:n]
	return s
}

// Release gives the scratch back. It must not be used again.
func (s *Scratch) Release() { pools[bits.Len(uint(len(s.Data)))].Put(s) }
