package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// A product is C = alpha·AᵀB + beta·C, for the elements of C in band. These are
// the blocking loops of both the general product and the float Gram matrix.
type product struct {
	c           Dense
	a, b        View
	alpha, beta float64
	band        micro.Band
	gram        bool // A is B

	backend *micro.Backend
	depth   int
}

const (
	// maxBlockRows keeps a block's packed rows of Aᵀ within the L3 cache.
	maxBlockRows = 1536
	// smallOperand is how many elements are as quick to read in place as packed.
	smallOperand = 16 << 10
	// streams is how many rows the CPU can prefetch side by side.
	streams = 16
)

// prepare checks shapes, and reports whether there is anything to multiply.
func (p *product) prepare(e Engine) bool {
	p.c.mustBeValid()
	depth, rows := p.a.Dims()
	bDepth, cols := p.b.Dims()
	if bDepth != depth {
		panic(errInner)
	}
	if rows != p.c.Rows || cols != p.c.Cols {
		panic(errResult)
	}
	p.backend, p.depth = e.micro(), depth
	if depth == 0 || p.alpha == 0 {
		p.c.scale(p.beta, p.band)
		return false
	}
	return p.c.Rows > 0 && p.c.Cols > 0
}

// work estimates the cost in multiply-adds. Moving an element costs about eight.
func (p *product) work() float64 {
	rows, cols, depth := float64(p.c.Rows), float64(p.c.Cols), float64(p.depth)
	work := rows*cols*(depth+8) + 8*depth*(rows+cols)
	if p.gram {
		return work / 2
	}
	return work
}

// depthParts returns into how many runs the depth is cut, when the result is too
// small to share out. It decides how sums round, so it ignores the thread count.
func (p *product) depthParts() int {
	side := max(p.c.Rows, p.c.Cols)
	if side > maxBlockRows || p.depth < 4*side || p.depth < 2048 {
		return 1
	}
	parts := min(p.depth/1024, int(p.work()/parallel.WorkPerThread))
	if parts < 2 {
		return 1
	}
	return tiling.RoundUp(parts, min(parts&^1, 4))
}

// blockSize returns the height and width of at least about count blocks.
func (p *product) blockSize(count int) (height, width int) {
	down, across := tiling.CeilDiv(p.c.Rows, maxBlockRows), 1
	strip := p.backend.Sizes().Strip
	if p.gram {
		for down*down < count {
			down++
		}
		side := tiling.PartSize(p.c.Rows, down, strip)
		return side, side
	}
	for down*across < count {
		if p.c.Rows/down >= p.c.Cols/across {
			down *= 2
		} else {
			across *= 2
		}
	}
	return tiling.PartSize(p.c.Rows, down, strip), tiling.PartSize(p.c.Cols, across, strip)
}

func (p *product) run(e Engine) {
	team, parts := e.team().Worth(p.work()), p.depthParts()
	oneTask := team.Workers == 1 && parts == 1 && p.c.Rows <= maxBlockRows
	if oneTask && e.Cancel == nil {
		whole := tiling.Block{I1: p.c.Rows, J1: p.c.Cols}
		p.addBlock(p.backend.Strided(p.c.Data, p.c.Stride, 1), whole, 0, p.depth, p.beta)
		return
	}
	shared := *p // a copy, so that a small product allocates nothing
	shared.runTasks(team, parts)
}

// runTasks makes a task of each run of the depth for each block of C.
// A block's runs are added to it in order.
func (p *product) runTasks(team parallel.Team, parts int) {
	tasks := team.Workers
	if tasks > 1 && p.work() > 64*parallel.WorkPerThread*float64(tasks) {
		tasks *= 2 // evens out unequal cores
	}
	height, width := p.blockSize(tiling.CeilDiv(tasks, parts))
	blocks := tiling.Cut(p.c.Rows, p.c.Cols, height, width, p.band)
	turns := make([]parallel.Turns, len(blocks))
	c := p.backend.Strided(p.c.Data, p.c.Stride, 1)

	team.For(parts*len(blocks), func(task int) {
		part, index := task/len(blocks), task%len(blocks)
		b, turn := blocks[index], &turns[index]
		from, to := p.depth/parts*part, p.depth/parts*(part+1)
		if part == parts-1 {
			to = p.depth
		}
		if part == 0 {
			turn.Take(part, func() { p.addBlock(c.From(b.I0, b.J0), b, from, to, p.beta) })
			return
		}
		stride := tiling.OddStride(b.Cols())
		scratch := memory.Borrow(b.Rows() * stride)
		defer scratch.Release()
		sum := p.backend.Strided(scratch.Data, stride, 1)
		p.addBlock(sum, b, from, to, 0)
		unpacking := p.c.unpacking(sum, b, p.band, false)
		unpacking.Add = true
		turn.Take(part, func() { p.backend.Unpack(&unpacking) })
	})
}

// A layout says how a block's operands reach the kernels.
type layout struct {
	depth, width int  // of each step
	packA        bool // otherwise A is read in place
	inPlaceCols  int  // B is read in place up to here, and packed from here
	sharedB      bool // B is the packed A
}

func (p *product) layout(b tiling.Block, depth int) layout {
	sizes := p.backend.Sizes()
	l := layout{depth: tiling.EvenSize(depth, sizes.Depth, sizes.Strip), sharedB: p.gram && b.OnDiagonal()}
	// A shallow block of B can be wider, in the same room.
	tiles := sizes.BlockCols / sizes.TileCols * sizes.Depth / max(l.depth, sizes.Depth/2)
	l.width = tiling.EvenSize(b.Cols(), tiles*sizes.TileCols, sizes.TileCols)
	// Packing pays when the copy is used often, or when strips are scattered.
	scattered := !p.a.transposed && (p.a.stored.Stride > 128 || b.Cols() > 2*sizes.TileCols)
	l.packA = l.sharedB || !p.a.inPlace() || scattered || b.Cols() > l.width
	if l.sharedB || !p.b.inPlace() || p.b.transposed {
		return l
	}
	// B is read in place if C has too few rows to repay packing it, or if it is small.
	short := p.c.Rows <= 2*sizes.Strip && p.depth*p.c.Cols > smallOperand
	small := depth*p.b.stored.Stride <= smallOperand
	if short {
		l.depth = streams
		l.packA = true
	}
	if short || small {
		l.inPlaceCols = b.Cols() &^ (sizes.Strip - 1)
	}
	return l
}

// addBlock sets c to beta·c plus what rows [from, to) of A and B give to block b.
func (p *product) addBlock(c micro.Panel, b tiling.Block, from, to int, beta float64) {
	backend, l := p.backend, p.layout(b, to-from)
	var sizeA, sizeB int
	if l.packA {
		sizeA = backend.PanelSize(l.depth, b.Rows())
	}
	if !l.sharedB {
		sizeB = backend.PanelSize(l.depth, l.width)
	}
	scratch := memory.Borrow(sizeA + sizeB)
	defer scratch.Release()

	// Bytes are mostly pixels or counts, and so often zero.
	oftenZero := p.a.stored.Kind == micro.Uint8 && p.a.stored.Shift == nil
	sparse := oftenZero && b.Cols() >= 64 && l.inPlaceCols == 0
	step := micro.Product{Rows: b.Rows(), Alpha: p.alpha, Beta: beta, Sparse: sparse}
	for k := from; k < to; k += l.depth {
		step.Depth = min(l.depth, to-k)
		if l.packA {
			step.A = backend.Panel(scratch.Data[:sizeA], l.depth)
			p.a.pack(backend, step.A, k, k+step.Depth, b.I0, b.I1)
		} else {
			step.A = p.a.panel(backend).From(k, b.I0)
		}
		for j := 0; j < b.Cols(); j += step.Cols {
			step.Cols = min(l.width, b.Cols()-j)
			switch {
			case l.sharedB:
				step.B = step.A.From(0, j)
			case j < l.inPlaceCols:
				step.B, step.Cols = p.b.panel(backend).From(k, b.J0), l.inPlaceCols
			default:
				step.B = backend.Panel(scratch.Data[sizeA:], l.depth)
				p.b.pack(backend, step.B, k, k+step.Depth, b.J0+j, b.J0+j+step.Cols)
			}
			step.C, step.Band = c.From(0, j), p.band.From(b.I0, b.J0+j)
			backend.Multiply(&step)
		}
		step.Beta = 1
	}
}
