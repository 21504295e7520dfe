package linalg

import "github.com/mnistridge/mnistridge/internal/micro"

// A block is rows [i0, i1) and columns [j0, j1) of a result.
type block struct{ i0, i1, j0, j1 int }

func (b block) rows() int        { return b.i1 - b.i0 }
func (b block) cols() int        { return b.j1 - b.j0 }
func (b block) onDiagonal() bool { return b.i0 == b.j0 && b.i1 == b.j1 }

// tile cuts a rows × cols matrix into blocks, and returns those that touch
// band. Blocks on the diagonal, which may be half the work, come last.
func tile(rows, cols, height, width int, band micro.Band) []block {
	var blocks, diagonal []block
	for i := 0; i < rows; i += height {
		for j := 0; j < cols; j += width {
			b := block{i, min(i+height, rows), j, min(j+width, cols)}
			switch from, to := band.From(i, j).Span(0, b.rows(), b.cols()); {
			case b.onDiagonal():
				diagonal = append(diagonal, b)
			case from < to:
				blocks = append(blocks, b)
			}
		}
	}
	return append(blocks, diagonal...)
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

// share returns the size, a multiple of unit, of each of parts near-equal parts of n.
func share(n, parts, unit int) int { return roundUp(ceilDiv(n, parts), unit) }

// evenSize returns the size of the fewest near-equal parts of n that are no
// larger than limit, a multiple of unit.
func evenSize(n, limit, unit int) int { return share(n, ceilDiv(n, limit), unit) }

// oddStride pads a row to an odd number of cache lines, which spreads rows over cache sets.
func oddStride(cols int) int { return roundUp(cols, 8) | 8 }
