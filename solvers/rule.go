package solvers

import (
	"fmt"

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
func (r Rule) Decide(scores []float64) int {
	best, top, second := bestTwo(scores)
	if r == OneVsOne && top == second || r == OneVsRest && (top <= 0 || second > 0) {
		return metrics.Indeterminate
	}
	return best
}

// bestTwo returns the place of the first highest of two or more scores, and the
// two highest.
func bestTwo(scores []float64) (best int, top, second float64) {
	if top, second = scores[0], scores[1]; second > top {
		best, top, second = 1, second, top
	}
	for k := 2; k < len(scores); k++ {
		if score := scores[k]; score > top {
			best, top, second = k, score, top
		} else if score > second {
			second = score
		}
	}
	return best, top, second
}
