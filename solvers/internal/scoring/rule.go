package scoring

import (
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/metrics"
)

// A Rule turns the classes' scores into a decision.
type Rule string

// The rules.
const (
	Max       = "max" // the best score wins
	OneVsOne  = "ovo" // the same, but a tie is indeterminate
	OneVsRest = "ovr" // a class wins if only its score is positive
)

func (r Rule) check() error {
	if r != "" && r != Max && r != OneVsOne && r != OneVsRest {
		return fmt.Errorf("there is no multiclass rule %q; choose from max, ovr and ovo", r)
	}
	return nil
}

// Decide returns the number of the class that a row's scores pick.
func (r Rule) Decide(scores []float64) int {
	class, _ := r.pick(micro.BestTwo(scores))
	return class
}

// pick decides from the two best scores. The lead is how far a score must move to change that.
func (r Rule) pick(best int, top, second float64) (class int, lead float64) {
	switch {
	case r == OneVsRest:
		lead = min(math.Abs(top), math.Abs(second))
		if top <= 0 || second > 0 {
			return metrics.Indeterminate, lead
		}
		return best, lead
	case top == second && r == OneVsOne:
		return metrics.Indeterminate, 0
	}
	return best, top - second
}
