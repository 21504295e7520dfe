package micro

import "unsafe"

// MaxCells is the most cells along each side of a pooled image.
const MaxCells = 5

// A Spot is one row of a [ByteSums]: every filter's response to one patch.
type Spot struct {
	Row       int32
	Excess    int32 // is taken from each response first
	Threshold float32
	Across    [MaxCells]float32 // its weight in each column of cells
}

// Pool rectifies and pools spots that lie in one row of an image, and clears their
// sums. For response v of filter f, and each cell (i, j) of cells × cells, it adds
//
//	down[i] · Across[j] · max(0, ±(v − Excess)·scales[f] − Threshold)
//
// to column f of row 2·(i·cells + j) of pooled for the plus sign, and of the next
// row for the minus. Scales and the rows of pooled are as long as the sums' own
// rows, which is [ByteSums.Cols].
func (s *ByteSums) Pool(pooled []float32, cells int, spots []Spot, down [MaxCells]float32, scales []float32) {
	if len(pooled) < 2*cells*cells*s.cols || len(scales) < s.cols {
		panic(errBounds)
	}
	for i := range spots {
		if uint(spots[i].Row) >= uint(s.rows) {
			panic(errBounds)
		}
	}
	if w := s.kernels.width; len(spots) > 0 {
		s.kernels.pool[cells-1](onStack(&poolArgs{
			c: unsafe.Pointer(&s.sums[0]), spots: unsafe.Pointer(&spots[0]),
			scales: unsafe.Pointer(&scales[0]), pooled: unsafe.Pointer(&pooled[0]),
			cStrip: 4 * s.rows * w, pooledRow: 4 * s.cols, count: len(spots), strips: s.cols / w, down: down,
		}))
	}
}

// Cols returns the columns that the sums have room for, which are whole strips.
func (s *ByteSums) Cols() int { return s.cols }

// ClearRows sets those of rows [from, to) that the sums have to zero.
func (s *ByteSums) ClearRows(from, to int) {
	w := s.kernels.width
	for j := 0; j < s.cols; j += w {
		clear(s.sums[j*s.rows+from*w : j*s.rows+min(to, s.rows)*w])
	}
}
