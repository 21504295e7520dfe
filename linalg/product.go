package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// A product is C = alpha·AᵀB + beta·C, for the elements of C in band. This file shares it out,
// and block.go has its blocking loops. They serve general products and Gram matrices, in every kind.
type product struct {
	c           result
	a, b        View
	alpha, beta float64
	band        micro.Band
	kind        micro.Kind // in which tiles multiply and sum
	symmetric   bool       // A is B
	paired      bool       // tiles are paired, wherever their columns can be balanced
	loose       bool       // elements next to the band may be written too

	backend *micro.Backend
	depth   int
}

// maxBlockRows keeps a block's packed rows of Aᵀ within the L3 cache.
const maxBlockRows = 1536

// prepare checks shapes, and reports whether there is anything to multiply.
func (p *product) prepare(e Engine) bool {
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
	if p.symmetric {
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
	// Each run costs a pass over C, so once there are plenty they grow longer.
	longRun := 2048 * 8 / p.kind.Size() // float32 sums twice the rows in the same time
	parts := min(p.depth/1024, max(p.depth/longRun, 16), int(p.work()/parallel.WorkPerThread))
	if parts < 2 {
		return 1
	}
	return tiling.RoundUp(parts, min(parts&^1, 4))
}

// cutUnit returns the multiple of which C is cut into blocks.
func (p *product) cutUnit() int {
	if p.paired {
		return 2 * p.backend.Strip(p.kind) // a whole tile
	}
	return p.backend.Strip(p.kind)
}

// blockSize returns the height and width of at least about count blocks.
func (p *product) blockSize(count int) (height, width int) {
	down, across := tiling.CeilDiv(p.c.Rows, maxBlockRows), 1
	unit := p.cutUnit()
	if p.symmetric {
		for down*down < count {
			down++
		}
		side := tiling.PartSize(p.c.Rows, down, unit)
		return side, side
	}
	for down*across < count {
		if p.c.Rows/down >= p.c.Cols/across {
			down *= 2
		} else {
			across *= 2
		}
	}
	return tiling.PartSize(p.c.Rows, down, unit), tiling.PartSize(p.c.Cols, across, unit)
}

func (p *product) run(e Engine) {
	team, parts := e.team().Worth(p.work()), p.depthParts()
	oneTask := team.Workers == 1 && parts == 1 && p.c.Rows <= maxBlockRows
	if oneTask && e.Cancel == nil {
		whole := tiling.Block{I1: p.c.Rows, J1: p.c.Cols}
		p.addBlock(p.c.Panel(), whole, 0, p.depth, p.beta)
		return
	}
	shared := *p // a copy, so that a small product allocates nothing
	shared.runTasks(team, parts)
}

// mergeRows is the height of the stripes in which a run's sum is added to C.
const mergeRows = 32

// runTasks makes a task of each run of the depth for each block of C. The runs are added to each stripe of a
// block in order. So many can be added at once, each a stripe behind the one before.
func (p *product) runTasks(team parallel.Team, parts int) {
	tasks := team.Workers
	if tasks > 1 && p.work() > 64*parallel.WorkPerThread*float64(tasks) {
		tasks *= 2 // evens out unequal cores
	}
	height, width := p.blockSize(tiling.CeilDiv(tasks, parts))
	blocks := tiling.Cut(p.c.Rows, p.c.Cols, height, width, p.band)
	stripes := 0 // of each block
	if parts > 1 {
		stripes = tiling.CeilDiv(height, mergeRows)
	}
	allTurns := make([]parallel.Turns, len(blocks)*stripes)
	c := p.c.Panel()

	team.For(parts*len(blocks), func(task int) {
		part, index := task/len(blocks), task%len(blocks)
		b, turns := blocks[index], allTurns[index*stripes:][:stripes]
		from, to := p.depth/parts*part, p.depth/parts*(part+1)
		if part == parts-1 {
			to = p.depth
		}
		if part == 0 {
			p.addBlock(c.From(b.I0, b.J0), b, from, to, p.beta)
			for stripe := range turns { // the first run went straight to C, so it has nothing to merge
				turns[stripe].Take(part, func() {})
			}
			return
		}
		// Scratch is counted in float64s, each of which holds two elements of a float32 C.
		perWord := 8 / p.c.Kind.Size()
		words := tiling.OddStride(tiling.CeilDiv(b.Cols(), perWord))
		scratch := memory.Borrow(b.Rows() * words)
		defer scratch.Release()
		sum := micro.Scratch(p.c.Kind, scratch.Data, words*perWord)
		apart := *p
		apart.loose = true
		apart.addBlock(sum, b, from, to, 0)
		p.merge(sum, b, turns, part)
	})
}

// merge adds a run's sum to block b of C, taking that run's turn at each stripe.
func (p *product) merge(sum micro.Panel, b tiling.Block, turns []parallel.Turns, part int) {
	for top := 0; top < b.Rows(); top += mergeRows {
		stripe := b
		stripe.I0 = b.I0 + top
		stripe.I1 = min(stripe.I0+mergeRows, b.I1)
		unpacking := p.c.unpacking(sum.From(top, 0), stripe, p.band, false)
		unpacking.Add = true
		turns[top/mergeRows].Take(part, func() { p.backend.Unpack(&unpacking) })
	}
}
