package logistic

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
)

// gapInTheLimit bounds the gap where some probabilities fall for ever, as they can with no penalty.
// To take a class out of a row's softmax can only lower the objective, everywhere. So it takes out
// all that are about as slight as those that fall, and bounds what is left.
func (n *newton) gapInTheLimit(changes linalg.Dense) (float64, error) {
	if !n.x.Precise() {
		if err := n.usePrecision(); err != nil { // the Hessian will be singular
			return 0, err
		}
	}
	const likeness = 10 // probabilities within this factor are about as slight
	var threshold float64
	n.eachChange(changes, func(probability, change float64) {
		if change < -maxFall {
			threshold = max(threshold, likeness*probability)
		}
	})
	relaxed, lowered := n.without(threshold)
	if !(lowered <= gapShare*n.value) {
		return math.Inf(1), nil
	}
	step, err := relaxed.findStep()
	if err != nil {
		return 0, err
	}
	if bounded, _ := relaxed.judge(step, relaxed.marginsOf(step.direction)); !bounded {
		return math.Inf(1), nil
	}
	return lowered + step.decrement, nil
}

// without returns the problem in which no row has a wrong class whose probability is up to a threshold,
// and how much lower its objective is: Σ −w·log(1 − the probability removed).
func (n *newton) without(threshold float64) (relaxed newton, lowered float64) {
	relaxed = *n
	relaxed.probabilities = n.probabilities.View().Clone()
	for i, class := range n.rows.ClassOf {
		row := relaxed.probabilities.Row(i)
		var removed float64
		for k, p := range row {
			if k != class && p <= threshold {
				removed += p
				row[k] = 0
			}
		}
		floats.Scale(1/floats.Sum(row), row)
		lowered -= n.rows.Weight(i) * math.Log1p(-removed)
	}
	return relaxed, lowered
}
