// Package ddvec provides vectors of double-doubles, laid out as the kernels read them.
package ddvec

import "github.com/mnistridge/mnistridge/linalg/dd"

// A Vector is an array of double-doubles, with the high and low words apart.
// As an input, a nil half reads as zeros; as an output, a nil Lo is not stored.
type Vector struct{ Hi, Lo []float64 }

// At returns element i.
func (v Vector) At(i int) (x dd.Float) {
	if v.Hi != nil {
		x.Hi = v.Hi[i]
	}
	if v.Lo != nil {
		x.Lo = v.Lo[i]
	}
	return x
}

// Set sets element i.
func (v Vector) Set(i int, x dd.Float) {
	v.Hi[i] = x.Hi
	if v.Lo != nil {
		v.Lo[i] = x.Lo
	}
}

// Slice returns elements [from, to).
func (v Vector) Slice(from, to int) Vector {
	if v.Lo != nil {
		v.Lo = v.Lo[from:to]
	}
	v.Hi = v.Hi[from:to]
	return v
}

// CopyFrom copies src, which is as long as v.
func (v Vector) CopyFrom(src Vector) {
	copy(v.Hi, src.Hi)
	clear(v.Lo[copy(v.Lo, src.Lo):])
}
