package micro

import (
	"math"
	"unsafe"
)

// A Substitution describes solving TᵀX = B, for an upper triangle T that fits
// the cache. X replaces B in a packed Rows × Cols panel.
type Substitution struct {
	X, T       Panel
	Rows, Cols int
	Unit       bool // T's diagonal is taken to be ones
	// Home, if set, is a strided panel. B is then the sum of X and Home, and the
	// solution replaces both, so that it needs no packing or unpacking. Rows must
	// be whole strips, unless Factor is set. T's diagonal must have finite
	// reciprocals, as that of a Cholesky factor has.
	Home *Panel
	// Fresh says that X holds nothing yet, and counts as zero.
	Fresh bool
	// Factor says that T is X, and so yet to be found: it is B's Cholesky factor.
	// Only the upper triangle of Home, which must be set, is used.
	Factor bool
}

// solveCols is how many columns are solved at a time: so few that their stores
// drain behind the next products.
const solveCols = 24

// Substitute carries out s. It returns Rows, or the first pivot of a factor that
// is not positive.
func (b *Backend) Substitute(s *Substitution) int {
	w, x, t := b.floats.width, &s.X, &s.T
	x.checkVectors(Float64, roundUp(s.Rows, w), roundUp(s.Cols, w), w)
	t.check(s.Rows, s.Rows)
	update := onStack(&multiplyArgs{
		aStep: t.step,
		bStep: x.step, bStrip: x.across(w),
		cStep: x.step, cStrip: x.across(w),
		alpha: -1, beta: 1,
	})
	solve := onStack(&solveArgs{xStep: x.step, xStrip: x.across(w)})
	mode := noHome
	whole := roundUp(s.Cols, w)
	if home := s.Home; home != nil {
		home.check(s.Rows, s.Cols)
		if s.Factor && s.Rows != s.Cols {
			panic(errFactorShape)
		}
		if !s.Factor && s.Rows&(w-1) != 0 {
			panic(errPartialStrip)
		}
		mode = straightHome
		whole = s.Cols &^ (w - 1)
		solve.homeStep, solve.homeLane = home.step, home.lane
		solve.homeStrip, solve.homeAhead = home.across(w), w*home.step
		if home.lane != 8 {
			mode = transposedHome
		}
	}
	if s.Fresh {
		update.beta = 0
		for j := 0; j < s.Cols; j += w {
			clear(x.data[x.index(0, j):][:8*w*w])
		}
	}
	var tiles *tileKernels
	for i := 0; i < s.Rows; i += w {
		if rows := min(w, s.Rows-i); rows != update.rows {
			update.rows, tiles = rows, b.floats.tilesOf(double, rows)
			spaceOut(update.aLanes[:w], rows, t.lane)
		}
		update.a = t.pointer(0, i)
		update.depth = i
		update.fetch = uintptr(update.a)
		j, kernel := i, b.floats.solve[mode]
		if !s.Factor {
			j = 0
			invertible := solve.loadTriangle(t, i, update.rows, s.Unit)
			if !invertible && mode == noHome {
				kernel = solveByDividing(update.rows, w)
			}
		}
		for end := j; j < s.Cols; j = end {
			for end < min(j+solveCols, s.Cols) {
				strips := plainTileOf((s.Cols - end + w - 1) >> log2(w))
				if i > 0 {
					update.b, update.c = x.pointer(0, end), x.pointer(i, end)
					tiles[strips-1](update)
				}
				end += strips * w
			}
			if s.Factor && j == i {
				solve.x, solve.home = x.pointer(i, i), s.Home.pointer(i, i)
				if good := b.floats.factorSquare(solve, mode, update.rows); good < update.rows {
					return i + good
				}
				j += w
			}
			solve.strips = (min(end, whole) - j) >> log2(w)
			if solve.strips > 0 {
				solve.x = x.pointer(i, j)
				if mode != noHome {
					solve.home = s.Home.pointer(i, j)
				}
				kernel(solve)
			}
			if end > whole && j <= whole {
				b.solveEdge(*solve, x.pointer(i, whole), s.Home.From(i, whole), s.Cols-whole)
			}
		}
	}
	return s.Rows
}

// solveEdge solves a strip that passes the edge of home, by way of a copy.
func (b *Backend) solveEdge(args solveArgs, x unsafe.Pointer, home Panel, cols int) {
	square := onStack(new([maxWidth][maxWidth]float64))
	for j := range cols {
		for i := range square[:b.floats.width] {
			square[i][j] = *(*float64)(home.pointer(i, j))
		}
	}
	args.x, args.home = x, unsafe.Pointer(square)
	args.strips = 1
	args.homeStep, args.homeLane = 8*maxWidth, 8
	args.homeStrip, args.homeAhead = 0, 0
	b.floats.solve[straightHome](onStack(&args))
	for j := range cols {
		for i := range square[:b.floats.width] {
			*(*float64)(home.pointer(i, j)) = square[i][j]
		}
	}
}

// loadTriangle sets u and inverse from the n × n square at t's element (first, first).
// It reports whether no reciprocal is infinite, as that of a subnormal pivot may be.
func (args *solveArgs) loadTriangle(t *Panel, first, n int, unit bool) (invertible bool) {
	corner := t.pointer(first, first)
	invertible = true
	for i := range args.u[:n] {
		for j := i + 1; j < n; j++ {
			args.u[i][j] = *at[float64](corner, i*t.step+j*t.lane)
		}
		pivot := 1.0
		if !unit {
			pivot = *at[float64](corner, i*(t.step+t.lane))
		}
		args.u[i][i], args.inverse[i] = pivot, 1/pivot
		if math.Abs(pivot) <= 0x1p-1024 {
			invertible = false
		}
	}
	return invertible
}

// factorSquare returns the first pivot that is not positive, or n.
func (k *floatKernels) factorSquare(args *solveArgs, mode homeMode, n int) int {
	if kernel := k.factor[mode]; kernel != nil && n == k.width {
		kernel(args)
	} else {
		factorPortable(args, n)
	}
	for i := range args.u[:n] {
		if !(args.u[i][i] > 0) {
			return i
		}
	}
	return n
}
