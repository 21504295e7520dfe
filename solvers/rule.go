package solvers

import (
	"fmt"

	"github.com/mnistridge/mnistridge/kernels"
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
func (r Rule) Decide(scores []float64) int { return r.pick(kernels.BestTwo(scores)) }

func (r Rule) pick(best int, top, second float64) int {
	if top == second && r == OneVsOne || r == OneVsRest && (top <= 0 || second > 0) {
		return metrics.Indeterminate
	}
	return best
}
