package micro

import (
	"math"
	"unsafe"
)

// Leaders is [BestTwo] for each of a few rows.
type Leaders struct {
	Best        [LeadersRows]int
	Top, Second [LeadersRows]float64
}

// LeadersRows is the most rows that a [Leaders] holds.
const LeadersRows = 32

// FindLeaders fills l from the rows of x, which are stride apart.
func (b *Backend) FindLeaders(l *Leaders, x []float64, rows, cols, stride int) {
	w, done := b.floats.width, 0
	if rows > LeadersRows || cols < 1 || stride < cols {
		panic(errBounds)
	}
	if b.floats.leaders != nil {
		// The kernel reads whole vectors, which may pass the end of the last rows.
		done = rows &^ (w - 1)
		for done > 0 && (done-1)*stride+roundUp(cols, w) > len(x) {
			done -= w
		}
	}
	if done > 0 {
		l := onStack(l)
		b.floats.leaders(onStack(&leadersArgs{
			x: unsafe.Pointer(&x[0]), best: unsafe.Pointer(&l.Best),
			top: unsafe.Pointer(&l.Top), second: unsafe.Pointer(&l.Second),
			step: 8 * stride, down: 8 * w * stride, cols: cols, strips: done >> log2(w), lowest: math.Inf(-1),
		}))
	}
	for i := done; i < rows; i++ {
		l.Best[i], l.Top[i], l.Second[i] = BestTwo(x[i*stride:][:cols])
	}
}

// BestTwo returns the place of the first highest of some finite scores, and the
// two highest.
func BestTwo(scores []float64) (best int, top, second float64) {
	if len(scores) > 64 { // a new leader is rare, so the branch is well predicted
		top, second = math.Inf(-1), math.Inf(-1)
		for k, score := range scores {
			if score > second {
				second = score
				if score > top {
					best = k
					top, second = score, top
				}
			}
		}
		return best, top, second
	}
	// Among a few it is not, and Go compares only integers without a branch.
	first, next := int64(math.MinInt64), int64(math.MinInt64)
	for k, score := range scores {
		key := ordered(int64(math.Float64bits(score + 0))) // −0 + 0 is 0
		next = max(next, min(first, key))
		if key > first {
			best = k
		}
		first = max(first, key)
	}
	return best, math.Float64frombits(uint64(ordered(first))), math.Float64frombits(uint64(ordered(next)))
}

// ordered turns a float's bits into an integer that sorts as it does, and back.
func ordered(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
