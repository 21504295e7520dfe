package logistic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A curvaturePair is a step s, and the change y in the gradient over it.
type curvaturePair struct {
	step, change   []float64
	preconditioned []float64 // M⁻¹y
	product        float64   // sᵀy
}

// step moves along the next direction, and reports whether that was downhill.
func (l *lbfgs) step() bool {
	direction := l.direction()
	startSlope := floats.Dot(l.gradient.Data, direction)
	if !(startSlope < 0) {
		return false
	}
	guess := 1.0
	if len(l.pairs) == 0 {
		// No step can gain more than the whole objective, and a first one gains a small part.
		const caution = 0.2
		guess = min(1, caution*math.Sqrt(l.value/-startSlope))
	}

	var value float64
	at, gradient := l.newPoint(), l.newPoint()
	phi := line(func(t float64) (float64, float64) {
		floats.AddScaledTo(at.Data, l.at.Hi.Data, t, direction)
		value = l.evaluate(gradient, at)
		return value, floats.Dot(gradient.Data, direction)
	})
	length := phi.search(l.value, startSlope, guess, looseSearch)
	if length == 0 {
		return false
	}

	// The old gradients' memory becomes the pair's.
	preconditioned := l.preconditioner.solve(gradient)
	floats.Scale(length, direction)
	pair := curvaturePair{
		step:           direction,
		change:         floats.SubTo(l.gradient.Data, gradient.Data, l.gradient.Data),
		preconditioned: floats.SubTo(l.preconditioned, preconditioned, l.preconditioned),
	}
	pair.product = floats.Dot(pair.step, pair.change)
	if pair.product > 0 { // or H would not be definite
		l.pairs = append(l.pairs[max(len(l.pairs)+1-maxPairs, 0):], pair)
	}
	l.at.Hi = at
	l.value = value
	l.gradient = gradient
	l.preconditioned = preconditioned
	return true
}

// direction returns −H⁻¹g by the two-loop recursion, for the H that agrees with the pairs.
// M⁻¹ is linear, so it need not be applied again.
func (l *lbfgs) direction() []float64 {
	rest, result := slices.Clone(l.gradient.Data), slices.Clone(l.preconditioned)
	alpha := make([]float64, len(l.pairs))
	for i, pair := range slices.Backward(l.pairs) {
		alpha[i] = floats.Dot(pair.step, rest) / pair.product
		floats.AddScaled(rest, -alpha[i], pair.change)
		floats.AddScaled(result, -alpha[i], pair.preconditioned)
	}
	if len(l.pairs) > 0 {
		latest := l.pairs[len(l.pairs)-1]
		gamma := latest.product / floats.Dot(latest.change, latest.preconditioned) // sᵀy / yᵀM⁻¹y
		floats.Scale(gamma, result)
	}
	for i, pair := range l.pairs {
		beta := floats.Dot(pair.change, result) / pair.product
		floats.AddScaled(result, alpha[i]-beta, pair.step)
	}
	floats.Scale(-1, result)
	return result
}
