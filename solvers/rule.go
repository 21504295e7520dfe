package solvers

import (
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/metrics"
)

// A Rule turns the classes' scores into a decision.
type Rule string

// The rules. Under the last two, a row that no class wins is [metrics.Indeterminate].
const (
	Max       Rule = "max" // the first class with the best score; the default
	OneVsOne  Rule = "ovo" // the class that beats every other strictly
	OneVsRest Rule = "ovr" // the only class with a positive score
)

func (r Rule) check() error {
	if r != "" && r != Max && r != OneVsOne && r != OneVsRest {
		return fmt.Errorf("there is no multiclass rule %q; choose from max, ovr and ovo", r)
	}
	return nil
}

// Decide returns the number of the class that a row's scores pick.
func (r Rule) Decide(scores []float64) int { return r.pick(bestTwo(scores)) }

func (r Rule) pick(best int, top, second float64) int {
	if top == second && r == OneVsOne || r == OneVsRest && (top <= 0 || second > 0) {
		return metrics.Indeterminate
	}
	return best
}

// bestTwo returns the place of the first highest of two or more scores, and the
// two highest.
func bestTwo(scores []float64) (best int, top, second float64) {
	if len(scores) > 64 { // a new leader is rare, so the branch is well predicted
		top, second = math.Inf(-1), math.Inf(-1)
		for k, score := range scores {
			if score > second {
				if second = score; score > top {
					best, top, second = k, score, top
				}
			}
		}
		return best, top, second
	}
	// Among a few it is not, and Go compares only integers without a branch.
	first, next := int64(math.MinInt64), int64(math.MinInt64)
	for k, score := range scores {
		key := ordered(int64(math.Float64bits(score + 0))) // −0 + 0 is 0
		if next = max(next, min(first, key)); key > first {
			best = k
		}
		first = max(first, key)
	}
	return best, math.Float64frombits(uint64(ordered(first))), math.Float64frombits(uint64(ordered(next)))
}

// ordered turns a float's bits into an integer that sorts as it does, and back.
func ordered(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
