package main

// A machine turns the operations in which kernels are described into one architecture's
// instructions. An operation's result comes first.
type machine interface {
	control
	integers
	vectors

	// assembly returns the file that holds every function so far.
	assembly() ([]byte, error)
}

type control interface {
	// begin starts a function of one pointer to argsType, and returns that pointer.
	begin(name, argsType string) register
	end()
	comment(text string)
	label(name string)
	jump(label string)
	jumpIf(x register, holds comparison, y integer, label string)
	// countDown takes one from count, and jumps if it is then equal, or unequal, to zero.
	countDown(count register, toZero comparison, label string)
}

// integers are operations on general registers, of which a kernel may ask for any number.
type integers interface {
	newRegister() register
	set(dst register, src integer)
	setUint32(dst register, src address)
	save(dst address, src register)
	saveUint32(dst address, src register)
	increase(dst register, by integer)
	decrease(dst register, by integer)
	multiplyBy(dst register, factor integer)
	toggle(dst register, bits integer)
	// countIfAny adds one to count unless the half vector at src is all zero.
	countIfAny(count register, src address, spare vector)
	prefetch(level cacheLevel, line address)
}

// vectors are operations on each lane, of the type that the result has.
type vectors interface {
	zero(dst vector)
	fill(dst vector, bits uint64)
	copy(dst, src vector)
	load(dst vector, src address)
	broadcast(dst vector, src address)
	store(dst address, src vector)

	// loadFrom converts to float64 from any type, or to int32 from bytes.
	loadFrom(dst vector, stored element, src address)
	// storeAs leaves a float64 vector as it is or, spoiling it, rounds it to float32.
	storeAs(dst address, stored element, src vector)
	// widenHalf converts the lower (0) or upper (1) half of src from float32 to float64.
	widenHalf(dst, src vector, half int)
	// toFloat32 converts from int32.
	toFloat32(dst, src vector)

	add(dst, x, y vector)
	sub(dst, x, y vector)
	mul(dst, x, y vector)
	div(dst, x, y vector)
	sqrt(dst, x vector)
	// mulAdd adds x·y to sum, and mulSub subtracts it, with one rounding.
	mulAdd(sum, x, y vector)
	mulSub(sum, x, y vector)
	// max and min give NaN if y is NaN. If only x is, they may give y.
	max(dst, x, y vector)
	min(dst, x, y vector)
	and(dst, x, y vector)
	or(dst, x, y vector)
	xor(dst, x, y vector)
	shiftLeft(dst, x vector, bits int)
	// copyWhereGreater copies the lanes of src in which x > y.
	copyWhereGreater(dst, src, x, y, spare vector)

	// transpose turns a square on its side. The square moves between the two sets of
	// vectors, and the set where it ends is returned first.
	transpose(in, out []vector) (square, spare []vector)
	// storeTotals stores the sum of x's float64 lanes and then that of y's. It spoils both.
	storeTotals(dst address, x, y, spare vector)

	// gatherBytes fills each int32 lane with one column of two or four rows of bytes.
	gatherBytes(dst vector, rows []address, spare vector)
	// dotBytes adds to each lane of sum the dot product of the bytes that were gathered
	// into that lane of a and of b. On amd64, b may be an address.
	dotBytes(sum, a vector, b any, spare vector)
}

type comparison int

const (
	equal comparison = iota
	unequal
	less
	atMost
	atLeast
)

type cacheLevel int

const (
	level1 cacheLevel = iota
	level2
)

// A register is a general register that is yet to be allocated. Zero is none.
type register int

// An integer is an int, a [register], or the 64 bits at an [address].
type integer any

// An address is base + scale·index + symbol + offset, where go_asm.h defines the symbol.
type address struct {
	base, index register
	scale       int
	symbol      string
	offset      int
}

func at(base register) address { return address{base: base} }

// indexed addresses base + scale·index, where scale is zero or a power of two up to 8.
func indexed(base, index register, scale int) address {
	if scale == 0 {
		return at(base)
	}
	return address{base: base, index: index, scale: scale}
}

func (a address) plus(bytes int) address {
	a.offset += bytes
	return a
}

// An element is the type of a vector's lanes, or of data in memory.
type element struct {
	name    string
	size    int
	isFloat bool
}

var (
	float64s = element{"Float64", 8, true}
	float32s = element{"Float32", 4, true}
	float16s = element{"Float16", 2, true}
	uint8s   = element{"Uint8", 1, false}
	int8s    = element{"Int8", 1, false}
	int32s   = element{"Int32", 4, false}
	int64s   = element{"Int64", 8, false}
)

// A vector is one or more vector registers, from a first one.
type vector struct {
	first   int
	element element
	form    form
}

// A form says what a vector may be used for. All but whole take a single register.
type form int

const (
	whole form = iota
	// uniform has the same value in every lane.
	uniform
	// factor is broadcast to, and then only multiplied by. NEON loads just its first lane.
	factor
	// lone is a first lane by itself, for div, sqrt and store.
	lone
)

// as returns the same bits in lanes of another type.
func (v vector) as(e element) vector {
	v.element = e
	return v
}

func (v vector) firstLane() vector {
	v.form = lone
	return v
}
