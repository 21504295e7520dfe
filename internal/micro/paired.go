package micro

// A plain tile keeps the multiply-add units busy, and leaves the adders idle. Where the CPU has
// adders of its own, Winograd's inner product puts them to work. For two rows of A and of B,
//
//	(a₀ + b₁)(a₁ + b₀) = a₀b₀ + a₁b₁ + a₀a₁ + b₀b₁
//
// The last two terms belong to one column each, so their sums are found once, as corrections.
// A paired tile takes three rows at a time: two by that formula, and one plainly. Two additions
// and two multiply-adds then give three products.
//
// The rounding error of aᵀb is that of ‖a‖² + ‖b‖². So columns are first balanced: divided by
// powers of two, to norms from 1 to 2. Then it is that of ‖a‖·‖b‖, which is the bound that a Gram
// matrix and a Cholesky factor need. A sum whose terms are all zero may come out as such an error.

// withPairedTiles returns a back end that has them besides b's kernels.
func (b *Backend) withPairedTiles(name string, kernels *pairedKernels) *Backend {
	paired := *b
	paired.name = name
	paired.paired = kernels
	paired.plain = b
	return &paired
}

// HasPairedTiles reports whether the back end can [Backend.Balance] panels.
func (b *Backend) HasPairedTiles() bool { return b.paired != nil }

// Plain returns the back end without its paired tiles.
func (b *Backend) Plain() *Backend {
	if b.HasPairedTiles() {
		return b.plain
	}
	return b
}

// Balance prepares the first depth rows of a packed panel for paired tiles, which are then all
// that can read it. It fails, and leaves a column spoiled, if that is not finite, or has a
// norm so large or so small that its square nears the ends of the range. A column of zeros
// gives exact zeros.
func (b *Backend) Balance(p Panel, depth, cols int) (ok bool) {
	w := b.Strip(p.kind)
	b.checkBalanced(&p)
	p.checkVectors(p.kind, depth, roundUp(cols, w), w)
	b.paired.balance[p.kind](onStack(&balanceArgs{
		x: p.pointer(0, 0), strip: p.strip, strips: roundUp(cols, w) >> p.log, depth: depth,
	}))
	return b.IsBalanced(p, 0, cols)
}

// IsBalanced reports whether [Backend.Balance] succeeded on columns [from, to).
func (b *Backend) IsBalanced(p Panel, from, to int) bool {
	b.checkBalanced(&p)
	p.check(1, to)
	if p.kind == Float32 {
		return unitsAreModest[float32](&p, from, to, 0x1p50)
	}
	return unitsAreModest[float64](&p, from, to, 0x1p450)
}

// unitsAreModest reports whether each column is zero, or has a unit from 1/limit to limit.
func unitsAreModest[T float64 | float32](p *Panel, from, to int, limit T) bool {
	for j := from; j < to; j++ {
		column := p.pointer(0, j)
		unit := *at[T](column, unitRow*p.step)
		isModest := unit*limit >= 1 && unit <= limit
		if !isModest && *at[T](column, bitsRow*p.step) != 0 {
			return false
		}
	}
	return true
}

// checkBalanced panics unless p is packed, with room above it for what balancing finds.
func (b *Backend) checkBalanced(p *Panel) {
	if p.step != 8*b.floats.width || !p.isPacked() || p.index(bitsRow, 0) < 0 {
		panic(errLayout)
	}
}
