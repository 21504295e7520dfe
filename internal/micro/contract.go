package micro

import "unsafe"

// This file states what each micro-kernel does. Assembly finds the argument
// fields through go_asm.h. All distances are in bytes, and no count is zero.

const (
	maxWidth     = 8 // columns in the widest strip of float64; one of float32 has twice as many
	tileStrips   = 3 // strips of B in a full tile
	pairedStrips = 2 // and in a paired one
	tileHeights  = 3 // one row, half of a tile's rows, or all
	maxDotRows   = 4
	dotOutputs   = 5 // with 4 rows, 20 sums in registers
	ddRows       = 4 // in a double-double tile, which is one strip wide

	panelKinds = Float32 + 1   // the kinds that kernels write
	byteKinds  = kinds - Uint8 // the kinds that the integer kernels read
)

// An arithmetic is the type in which a tile multiplies and sums, and the type of C.
type arithmetic int

const (
	double arithmetic = iota // float64 throughout
	single                   // float32 throughout
	mixed                    // sums in float32, which are drained into a C of float64
	arithmetics
)

type (
	tileKernels = [tileStrips]func(*multiplyArgs) // by strips of B, less one
	moveKernels = [kinds]func(*moveArgs)          // by the kind that they read
)

// floatKernels is one instruction set's floating-point kernels.
type floatKernels struct {
	width   int // columns in a strip of float64, and rows in a tile
	dotRows int
	// overread says that kernels may read past a row's end. In Go, that would be a data race.
	overread bool

	multiply       [arithmetics][tileHeights]tileKernels
	multiplyListed tileKernels                        // optional; for packed panels of float64
	move           [panelKinds][moveModes]moveKernels // by the kind that they write; sums are for float64
	scale          func(*scaleArgs)
	fetch          func(*fetchArgs)   // optional
	leaders        func(*leadersArgs) // optional
	exp            func(*expArgs)
	expColumns     func(*expColumnsArgs)
	solve          [homeModes]func(*solveArgs)
	factor         [homeModes]func(*solveArgs)       // optional
	dots           [kinds][dotOutputs]func(*dotArgs) // by outputs, less one

	// addRowsDD adds to double-doubles, and leaves them unnormalized. It ignores the shift,
	// and keeps the product by the scale exact.
	addRowsDD  moveKernels
	multiplyDD func(*ddMultiplyArgs)
	mulAddDD   func(*ddArgs)
}

// pairedKernels are those of the paired tile. Its tiles have all their rows, and take
// packed panels that have been balanced.
type pairedKernels struct {
	balance  [panelKinds]func(*balanceArgs)
	multiply [arithmetics]tileKernels
}

// byteKernels is one instruction set's integer kernels. They work on 32-bit
// lanes, each of which holds a group of consecutive rows of one column.
type byteKernels struct {
	width          int // lanes in a strip
	tileRows       int // lanes of A in a tile
	group          int // rows in a lane: four bytes, two int16s or one int32
	bias           int // multiply takes this from each byte of B
	interleave     func(*interleaveArgs)
	transposeLanes func(*transposeLanesArgs)
	total          [byteKinds]func(*totalArgs) // by the kind that they read, less Uint8
	drain          func(*drainArgs)
	occupied       func(*occupiedArgs)
	multiply       [tileStrips]func(*byteMultiplyArgs)
	pool           [MaxCells]func(*poolArgs) // by cells, less one
}

// multiplyArgs describes C = alpha·AᵀB + beta·C for one tile.
// C is not read if beta is zero.
type multiplyArgs struct {
	a, b, c         unsafe.Pointer
	aLanes          [maxWidth]int // where A's columns are; the first is zero
	aStep           int
	bStep, bStrip   int
	cStep, cStrip   int
	list            unsafe.Pointer // for multiplyListed, the offsets of depth rows to visit
	rows, depth     int
	alpha, beta     float64
	alpha32, beta32 float32 // the same, for a C of float32
	fetch           uintptr // each step moves it on; a plain one prefetches it, as does every third paired one
	fetchStep       int
}

// balanceArgs describes [Backend.Balance]. The kernel leaves three rows above each strip.
type balanceArgs struct {
	x                    unsafe.Pointer
	strip, strips, depth int
}

const (
	unitRow       = -1 // the power of two by which each column was divided, or zero
	correctionRow = -2 // −Σ x₀x₁ over the paired rows, after that division
	bitsRow       = -3 // the union of the column's bits, before it
)

// A moveMode says what a move kernel does with each square that it reads.
type moveMode int

const (
	moveCopy moveMode = iota
	moveTransposed
	moveAdd
	moveSum     // adds all of its rows to the first row of dst
	moveSquares // the same, once each element is squared
	moveModes
)

// moveArgs describes a run of squares, each one strip wide. The kernel reads
// a square, makes it (x − shift)·scale in float64, and stores it in dst's kind.
type moveArgs struct {
	src, dst, shift                unsafe.Pointer
	srcRows, dstRows               [maxWidth]int
	scale                          [maxWidth]float64
	srcStrip, dstStrip, shiftStrip int
	strips                         int
	srcAhead, dstAhead             int // how far ahead to prefetch
	// Two squares fill a strip of float32. So there dstStrip has two values in turn, which differ in these bits.
	dstToggle int
	dstLow    int // from a high word of dst to its low word
}

// scaleArgs describes dst[i][j] = src[i][j]·factors[j].
type scaleArgs struct {
	dst, src, factors unsafe.Pointer
	step              int
	rows, strips      int
}

// fetchArgs describes prefetching consecutive cache lines.
type fetchArgs struct {
	start unsafe.Pointer
	lines int
}

// leadersArgs describes [Backend.FindLeaders] for rows in whole strips.
type leadersArgs struct {
	x, best, top, second unsafe.Pointer
	step, down           int // to the next row, and to the next strip of rows
	cols, strips         int
	lowest               float64 // −Inf
}

// expArgs describes replacing whole vectors with their exponentials.
type expArgs struct {
	x, constants unsafe.Pointer
	vectors      int
}

// expColumnsArgs describes [Backend.ExpColumns] for whole strips.
type expColumnsArgs struct {
	x, offsets, tops, totals, constants unsafe.Pointer
	step, rows, strips                  int
	lowest                              float64 // −Inf
}

// A homeMode says how a solve kernel's second matrix is stored, if it has one.
type homeMode int

const (
	noHome homeMode = iota
	straightHome
	transposedHome
	homeModes
)

// solveArgs describes forward substitution on one row of tiles, in place:
// x[r] = home[r] = (x[r] + home[r] − Σ u[s][r]·x[s])·inverse[r], over s < r.
//
// A factor kernel finds the Cholesky factor of the first square of x + home. It stores
// that in the upper triangles of u, x and home, and its diagonal's reciprocals in inverse.
type solveArgs struct {
	u                             [maxWidth][maxWidth]float64
	inverse                       [maxWidth]float64
	x, home                       unsafe.Pointer
	xStep, xStrip                 int
	homeStep, homeLane, homeStrip int
	homeAhead                     int // how far ahead to prefetch
	strips                        int
}

// dotArgs describes out[c][r] = x[r]·w[c], for rows at least one vector long.
type dotArgs struct {
	x, w   unsafe.Pointer
	xRows  [maxDotRows]int
	wRow   int
	ahead  int            // how many elements ahead to prefetch x
	length int            // in elements
	keep   unsafe.Pointer // masks the lanes of the last vector that no whole one covered
	out    [dotOutputs][maxDotRows]float64
}

// ddMultiplyArgs describes C += sign·AᵀB in double-double, for a row of tiles.
// Each matrix has its low words in a second array of the same layout.
type ddMultiplyArgs struct {
	a, aLow, b, bLow, c, cLow unsafe.Pointer
	aLanes                    [ddRows]int
	aStep, bStep, cStep       int
	rows, depth, strips       int
	sign                      float64
}

// ddArgs describes z = w + x·y in double-double, vector by vector. Its arrays
// are the high and then the low words of z, w, x and y. Each moves on by its step.
type ddArgs struct {
	arrays  [8]unsafe.Pointer
	steps   [8]int
	vectors int
}

// interleaveArgs describes the packing of whole groups of rows of bytes.
type interleaveArgs struct {
	src, dst           unsafe.Pointer
	srcRows            [4]int // where a group's rows are
	srcGroup, dstStrip int
	ahead              int // how far ahead to prefetch
	groups, strips     int
	flip               uint32 // the bits to invert in each lane
}

// transposeLanesArgs describes filling a square in each strip of dst. It is the transpose of the
// vectors of src at the next width offsets. A square may replace its own vectors.
type transposeLanesArgs struct {
	src, dst, offsets unsafe.Pointer
	dstStrip, strips  int
}

// totalArgs describes adding each row of bytes to the int32s of its group.
type totalArgs struct {
	src, dst, groups          unsafe.Pointer
	srcRow, dstRow, groupStep int
	ahead                     int // how far ahead to prefetch
	rows, strips              int
}

// occupiedArgs describes the search for groups in which a tile's lanes of A are
// not all zero. Their offsets go to list, and their number to count.
type occupiedArgs struct {
	a, list       unsafe.Pointer
	groups, count int
}

// byteMultiplyArgs describes C += Aᵀ(B − bias) over the listed groups.
type byteMultiplyArgs struct {
	a, b, c, list  unsafe.Pointer
	bStrip, cStrip int
	count          int
	topBits        uint32 // the bias, in each byte
}

// drainArgs describes adding a row of int32 tiles to float64s, and clearing them.
type drainArgs struct {
	src, dst         unsafe.Pointer
	srcStrip, dstRow int
	strips           int
}

// poolArgs describes [ByteSums.Pool] for whole strips.
type poolArgs struct {
	c, spots, scales, pooled unsafe.Pointer
	cStrip, pooledRow        int
	count, strips            int
	down                     [MaxCells]float32
}

// onStack hides p from escape analysis, which assumes that a call through a
// function value keeps its arguments. No kernel does.
func onStack[T any](p *T) *T { return (*T)(launder(unsafe.Pointer(p))) }

// launder holds p as an integer, which the runtime does not update when it moves the
// stack. So no call may come meanwhile: neither its caller's, were it inlined, nor
// those that the race detector and the pointer checks would add.
//
//go:noinline
//go:norace
//go:nocheckptr
func launder(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
