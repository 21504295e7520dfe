package table

import (
	"math/bits"
	"math/rand/v2"
)

// A spellingSet finds the code of a cell's text. It is a hash table with linear probing, whose
// slots hold the first 16 bytes of their keys. So most cells cost two loads and no call.
type spellingSet struct {
	slots []slot // a power of two, at most half full
	keys  []string
}

type slot struct {
	prefix
	length  uint32
	ordinal int32 // one more than the code, so that an empty slot has zero
}

// A prefix is the first bytes of some text, with zeros after its end.
type prefix struct{ first, second uint64 }

const prefixBytes = 16

// prefixOf returns that of so many bytes at pos. The text must have [slack].
func prefixOf(text string, pos, length int) prefix {
	const all = ^uint64(0)
	inSecond := max(length-8, 0)
	return prefix{word(text, pos) &^ (all << uint(8*length)), word(text, pos+8) &^ (all << uint(8*inSecond))}
}

// The codes do not depend on these, and no file can be made to collide under them.
var hashSeeds = [2]uint64{rand.Uint64(), rand.Uint64()}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^hashSeeds[0], b^hashSeeds[1])
	return high ^ low
}

// locate returns the slot that has so many bytes at pos, or else the empty one where they belong.
func (s *spellingSet) locate(text string, pos, length int) (*slot, prefix) {
	p := prefixOf(text, pos, length)
	hash := mix(p.first, p.second)
	for done := prefixBytes; done < length; done += prefixBytes {
		rest := prefixOf(text, pos+done, length-done)
		hash = mix(hash+rest.first, rest.second)
	}
	const golden = 0x9e3779b97f4a7c15 // which carries every bit into the high ones
	for i := hash * golden >> 32; ; i++ {
		at := &s.slots[i&uint64(len(s.slots)-1)]
		isSame := at.prefix == p && at.length == uint32(length) &&
			(length <= prefixBytes || s.keys[at.ordinal-1][:length] == text[pos:pos+length])
		if isSame || at.ordinal == 0 {
			return at, p
		}
	}
}

// find returns the code of so many bytes at pos, or −1.
func (s *spellingSet) find(text string, pos, length int) int32 {
	at, _ := s.locate(text, pos, length)
	return at.ordinal - 1
}

// add gives the next code to a key that is new. It returns its own copy of the key.
func (s *spellingSet) add(key string) string {
	padded := key + string(make([]byte, prefixBytes))
	s.keys = append(s.keys, padded)
	from := len(s.keys) - 1
	// While a table is small it is kept emptier, since a second probe costs a wrong branch.
	const smallSlots = 1 << 12
	if len(s.slots) < 2*len(s.keys) || len(s.slots) < min(16*len(s.keys), smallSlots) {
		s.slots = make([]slot, 4*len(s.slots))
		from = 0
	}
	for code := from; code < len(s.keys); code++ {
		length := len(s.keys[code]) - prefixBytes
		at, p := s.locate(s.keys[code], 0, length)
		*at = slot{p, uint32(length), int32(code + 1)}
	}
	return padded[:len(key)]
}

func newSpellingSet() spellingSet { return spellingSet{slots: make([]slot, 64)} }
