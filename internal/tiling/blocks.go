// Package tiling cuts matrices into blocks, and schedules those of a Cholesky factor.
package tiling

import "github.com/mnistridge/mnistridge/internal/micro"

// A Block is rows [I0, I1) and columns [J0, J1) of a matrix.
type Block struct{ I0, I1, J0, J1 int }

// Rows returns the block's height.
func (b Block) Rows() int { return b.I1 - b.I0 }

// Cols returns the block's width.
func (b Block) Cols() int { return b.J1 - b.J0 }

// OnDiagonal reports whether the block's rows and columns have the same numbers.
func (b Block) OnDiagonal() bool { return b.I0 == b.J0 && b.I1 == b.J1 }

// Cut cuts a rows × cols matrix into blocks, and returns those that touch
// band. Blocks on the diagonal, which may be half the work, come last.
func Cut(rows, cols, height, width int, band micro.Band) []Block {
	var blocks, diagonal []Block
	for i := 0; i < rows; i += height {
		for j := 0; j < cols; j += width {
			b := Block{i, min(i+height, rows), j, min(j+width, cols)}
			from, to := band.From(i, j).Span(0, b.Rows(), b.Cols())
			switch {
			case b.OnDiagonal():
				diagonal = append(diagonal, b)
			case from < to:
				blocks = append(blocks, b)
			}
		}
	}
	return append(blocks, diagonal...)
}

// CeilDiv returns ⌈n/d⌉.
func CeilDiv(n, d int) int { return (n + d - 1) / d }

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// PartSize returns the size, a multiple of unit, of each of so many near-equal parts of n.
func PartSize(n, parts, unit int) int { return RoundUp(CeilDiv(n, parts), unit) }

// EvenSize returns the size of the fewest near-equal parts of n that are no
// larger than limit, a multiple of unit.
func EvenSize(n, limit, unit int) int { return PartSize(n, CeilDiv(n, limit), unit) }

// OddStride pads a row to an odd number of cache lines, which spreads rows over cache sets.
func OddStride(cols int) int { return RoundUp(cols, 8) | 8 }
