package solvers

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// linear is a model's weights with any pending scaling folded in, so that they
// apply to rows as they are stored.
type linear struct {
	weights   linalg.DD // a row for each output
	intercept kernels.Pairs
	// reach is set if there are low words. Element k is the sum, over features of
	// degree k, of the largest magnitude among their weights.
	reach []float64
}

func newLinear(backend *kernels.Backend, p *Parameters) *linear {
	outputs, size, scaling := p.Weights.Rows, p.Weights.Cols, p.Features.Pending()
	l := &linear{weights: linalg.DD{Hi: p.Weights, Lo: p.WeightsLow}, intercept: kernels.Pairs{Hi: p.Intercept, Lo: p.InterceptLow}}
	if scaling.Divisor != nil || scaling.Mean != nil {
		given, factors := *l, linalg.NewDD(1, size, true).Row(0)
		l.weights, l.intercept = linalg.NewDD(outputs, size, given.weights.Precise()), linalg.NewDD(1, outputs, given.weights.Precise()).Row(0)
		for j := range size {
			_, divisor := scaling.At(j)
			factors.Set(j, dd.Of(divisor).Inverse())
		}
		for k := range outputs {
			backend.MulAddPairs(l.weights.Row(k), kernels.Pairs{}, given.weights.Row(k), factors)
			l.intercept.Set(k, given.intercept.At(k).Sub(backend.DotPairs(kernels.Pairs{Hi: scaling.Mean}, l.weights.Row(k))))
		}
	}
	if l.weights.Precise() {
		l.findReach(p.Features)
	}
	return l
}

func (l *linear) findReach(m features.Map) {
	l.reach = make([]float64, 1+max(m.Order, 1))
	for _, x := range l.intercept.Hi {
		l.reach[0] = max(l.reach[0], math.Abs(x))
	}
	largest := make([]float64, l.weights.Hi.Cols)
	for k := range l.weights.Hi.Rows {
		for j, w := range l.weights.Hi.Row(k) {
			if w = math.Abs(w); w > largest[j] {
				largest[j] = w
			}
		}
	}
	for degree, from := 1, 0; degree < len(l.reach); degree++ {
		to := len(largest)
		if m.Order > 0 {
			to = features.Monomials(m.Inputs, degree) - 1
		}
		l.reach[degree], from = floats.Sum(largest[from:to]), to
	}
}

// scoreError bounds the rounding error of a float64 score, 2dε·Σ|xⱼwⱼ|, for a row
// whose inputs are no larger than radius.
func (l *linear) scoreError(radius float64) (sum float64) {
	for k := len(l.reach) - 1; k >= 0; k-- {
		sum = sum*radius + l.reach[k]
	}
	return 2 * float64(l.weights.Hi.Cols+len(l.reach)) * float64Unit * sum
}

// decide sets the class of each row, if there is room for them. It first scores
// again, in double-double, any row where large weights may have cancelled enough
// to matter. Radii are from [features.Map.Radii].
func (m *Model) decide(e linalg.Engine, classes []int, scores linalg.Dense, x linalg.View, radii []float64, widest float64) {
	l, worst, rule := m.linear, -1.0, m.p.Rule
	if l != nil && l.reach != nil {
		worst = l.scoreError(widest)
	} else if classes == nil {
		return
	}
	var leaders kernels.Leaders
	strict := rule == OneVsOne || rule == OneVsRest
	for i := range scores.Rows {
		class, allowed, n := 0, math.Inf(1), uint(i)%kernels.LeadersRows
		if m.p.Classes != nil {
			if n == 0 {
				e.Kernels().FindLeaders(&leaders, scores.Data[i*scores.Stride:], min(kernels.LeadersRows, scores.Rows-i), scores.Cols, scores.Stride)
			}
			top, second := leaders.Top[n], leaders.Second[n]
			if class, allowed = leaders.Best[n], (top-second)/2; strict {
				class = rule.pick(class, top, second)
			}
		} else {
			for _, y := range scores.Row(i) {
				allowed = min(allowed, 1e-10*math.Abs(y))
			}
		}
		if worst >= allowed && l.scoreError(radii[i]) >= allowed {
			if m.rescore(e, scores.Row(i), x.Slice(i, i+1, 0, m.p.Features.Inputs)); classes != nil {
				class = rule.Decide(scores.Row(i))
			}
		}
		if classes != nil {
			classes[i] = class
		}
	}
}

func (m *Model) rescore(e linalg.Engine, scores []float64, row linalg.View) {
	expanded := linalg.NewDD(1, m.Features(), true)
	m.p.Features.ExpandDD(e, expanded, row)
	for k := range scores {
		scores[k] = m.linear.intercept.At(k).Add(e.Kernels().DotPairs(expanded.Row(0), m.linear.weights.Row(k))).Hi
	}
}
