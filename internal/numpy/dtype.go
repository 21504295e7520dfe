package numpy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/x448/float16"
)

// The classes of element, by NumPy's letters for them.
const (
	classBool    = 'b'
	classInt     = 'i'
	classUint    = 'u'
	classFloat   = 'f'
	classBytes   = 'S'
	classUnicode = 'U'
)

// A dtype is the type of an array's elements.
type dtype struct {
	class   byte
	size    int  // bytes in an element
	word    int  // bytes in each of the numbers or characters that make one up
	swapped bool // whether words are in the opposite byte order to the machine's

	// The conversions of numbers. They read aligned elements in the machine's
	// byte order.

	// widen returns the index of the first element that it had to round, or -1.
	widen func(dst []float64, src []byte) int
	// narrow reports whether every element fitted. It is nil for floats.
	narrow func(dst, src []byte) bool
}

func (d dtype) isText() bool { return d.class == classBytes || d.class == classUnicode }

// parseDtype reads a type string, such as "<f4".
func parseDtype(descr string) (dtype, error) {
	name := strings.TrimLeft(descr, "<>|=")
	if strings.HasPrefix(name, "O") {
		return dtype{}, errors.New("it holds pickled Python objects; " +
			"convert it with astype(float), or astype(str) for labels, and save it again")
	}
	d, ok := numberType(name)
	if !ok {
		d, ok = textType(name)
	}
	if !ok {
		const message = "its dtype %.20q is not supported; convert it with astype(float) and save it again"
		return dtype{}, fmt.Errorf(message, descr)
	}
	d.class = name[0]
	foreignOrder := ">"
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		foreignOrder = "<"
	}
	d.swapped = d.word > 1 && strings.HasPrefix(descr, foreignOrder)
	return d, nil
}

func numberType(name string) (dtype, bool) {
	d, ok := map[string]dtype{
		"b1": integerType[uint8](),
		"u1": integerType[uint8](),
		"u2": integerType[uint16](),
		"u4": integerType[uint32](),
		"u8": integerType[uint64](),
		"i1": integerType[int8](),
		"i2": integerType[int16](),
		"i4": integerType[int32](),
		"i8": integerType[int64](),
		"f2": {size: 2, word: 2, widen: widenHalves},
		"f4": {size: 4, word: 4, widen: widenFloats[float32]},
		"f8": {size: 8, word: 8, widen: widenFloats[float64]},
	}[name]
	return d, ok
}

func textType(name string) (dtype, bool) {
	if name == "" {
		return dtype{}, false
	}
	word := map[byte]int{classBytes: 1, classUnicode: 4}[name[0]]
	length, err := strconv.ParseUint(name[1:], 10, 28)
	return dtype{size: word * int(length), word: word}, err == nil && word > 0 && length > 0
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

type integer interface {
	unsigned | int8 | int16 | int32 | int64
}

func integerType[T integer]() dtype {
	size := sizeOf[T]()
	return dtype{size: size, word: size, widen: widenIntegers[T], narrow: narrowIntegers[T]}
}

func narrowIntegers[T integer](dst, src []byte) bool {
	var seen uint64
	for i, x := range cast[T](src) {
		dst[i] = byte(x)
		seen |= uint64(x)
	}
	return seen < 1<<8
}

func widenIntegers[T integer](dst []float64, src []byte) int {
	const mantissa = 53
	for i, x := range cast[T](src) {
		dst[i] = float64(x)
		magnitude := uint64(x)
		if x < 0 {
			magnitude = -magnitude
		}
		if magnitude > 1<<mantissa && bits.Len64(magnitude)-bits.TrailingZeros64(magnitude) > mantissa {
			return i
		}
	}
	return -1
}

func widenFloats[T float32 | float64](dst []float64, src []byte) int {
	for i, x := range cast[T](src) {
		dst[i] = float64(x)
	}
	return -1
}

func widenHalves(dst []float64, src []byte) int {
	for i, x := range cast[float16.Float16](src) {
		dst[i] = float64(x.Float32())
	}
	return -1
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// cast returns the memory of s as a slice of another type of number.
func cast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[From]()/sizeOf[To]())
}
