package ddmat

import (
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Product describes C += Sign·AᵀB in double-double.
type Product struct {
	C, A, B    Matrix
	Sign       float64 // 1 or −1
	Transposed bool    // A holds Aᵀ, which makes the product an ordinary one
	Upper      bool    // only C's upper triangle matters
}

// MulAdd computes p.
func MulAdd(e linalg.Engine, p Product) {
	depth, rows, cols := p.A.Hi.Rows, p.A.Hi.Cols, p.B.Hi.Cols
	if p.Transposed {
		depth, rows = rows, depth
	}
	if p.B.Hi.Rows != depth {
		panic(errInner)
	}
	if p.C.Hi.Rows != rows || p.C.Hi.Cols != cols {
		panic(errResult)
	}
	backend, band := workers.Kernels(e), micro.Everything()
	if p.Upper {
		band = micro.UpperTriangle()
	}
	blocks := tiling.Cut(rows, cols, blockSide, 2*blockSide, band)
	work := cost * float64(rows) * float64(tiling.RoundUp(cols, 8)) * float64(depth)
	workers.Of(e).Worth(work).For(len(blocks), func(task int) {
		b := blocks[task]
		backend.MultiplyDD(
			p.C.panel(b.I0, b.J0, false), p.A.panel(0, b.I0, p.Transposed), p.B.panel(0, b.J0, false),
			b.Rows(), b.Cols(), depth, p.Sign, band.From(b.I0, b.J0))
	})
}
