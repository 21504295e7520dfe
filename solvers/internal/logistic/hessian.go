package logistic

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// A newtonStep solves Hd = −g.
type newtonStep struct {
	direction ddmat.Matrix // shaped as the weights are
	decrement float64      // dᵀHd
	complete  bool         // rounding hid no direction that could matter
}

// maxHessianGrowth is the condition number up to which a float64 step has a few digits.
const maxHessianGrowth = 1e12

// findStep returns the Newton step. Only differences between the classes' weights matter,
// so it holds one class's still: the one on which the loss curves most.
func (n *newton) findStep() (newtonStep, error) {
	e, size := n.Engine, n.w.Hi.Rows
	fixed := n.mostCurvedClass()
	s := &ladder.System{A: n.hessian(fixed)}
	gradient := n.gradient()
	unknowns := s.A.Hi.Rows
	solved := ddmat.New(unknowns, 1, true)
	// An unknown is the weight of column j in class k.
	eachUnknown := func(do func(unknown, j, k int)) {
		for unknown := range unknowns {
			k := unknown / size
			if k >= fixed {
				k++
			}
			do(unknown, unknown%size, k)
		}
	}
	eachUnknown(func(unknown, j, k int) { solved.Set(unknown, 0, gradient.At(j, k).Neg()) })

	step := newtonStep{direction: ddmat.New(size, n.w.Hi.Cols, true), complete: true}
	if n.x.Precise() {
		// With no penalty, a direction that the rows do not determine can be left alone.
		skipped := factorSkipping(e, s.A)
		step.complete = !skipped || n.lambda == 0
	} else {
		s.Penalty = make([]float64, unknowns)
		if s.FactorFloat64(e, maxHessianGrowth) > maxHessianGrowth {
			if err := n.usePrecision(); err != nil {
				return step, err
			}
			return n.findStep()
		}
		solved.Lo = linalg.Dense{}
	}
	factor := ladder.Factor{U: s.A}
	factor.Forward(e, solved)
	step.decrement = ladder.Dot(solved, solved).Hi
	factor.Backward(e, solved)
	eachUnknown(func(unknown, j, k int) { step.direction.Set(j, k, solved.At(unknown, 0)) })
	centreRows(step.direction)
	return step, nil
}

// factorSkipping factors H in double-double, and reports whether it left out any unknown whose
// pivot is lost in rounding. The solves leave such an unknown at zero.
func factorSkipping(e linalg.Engine, h ddmat.Matrix) (skipped bool) {
	const lost = 1e-29 // the share of a diagonal element that double-double's rounding may reach
	for j := range h.Hi.Rows {
		h.Set(j, j, h.At(j, j).Mul(dd.Sum(1, -lost)))
	}
	absent := make([]bool, h.Hi.Rows)
	for j := range absent {
		absent[j] = h.Hi.At(j, j) == 0 // no row with any curvature has it, so it has no slope either
	}
	ddmat.SkippingCholesky(e, h)
	for j := range absent {
		if h.Hi.At(j, j) == 0 && !absent[j] {
			return true
		}
	}
	return false
}

// mostCurvedClass returns the class with the largest Σ w·p(1 − p).
func (n *newton) mostCurvedClass() int {
	totals := make([]float64, n.probabilities.Cols)
	for i := range n.probabilities.Rows {
		for k, p := range n.probabilities.Row(i) {
			totals[k] += n.rows.Weight(i) * p * (1 - p)
		}
	}
	return floats.MaxIdx(totals)
}

// gradient returns Xᵀw(P − Y) + 2λW. A row's own class takes minus the sum of the others'
// residuals, which keeps its digits when p is nearly 1.
func (n *newton) gradient() ddmat.Matrix {
	e, precise := n.Engine, n.x.Precise()
	residuals := ddmat.New(n.x.Hi.Rows, n.w.Hi.Cols, precise)
	for i, class := range n.rows.ClassOf {
		row := residuals.Row(i)
		floats.ScaleTo(row.Hi, n.rows.Weight(i), n.probabilities.Row(i))
		row.Hi[class] = 0
		row.Set(class, sumOf(row).Neg())
	}
	gradient := ddmat.New(n.w.Hi.Rows, n.w.Hi.Cols, true)
	if precise {
		ddmat.MulAdd(e, ddmat.Product{C: gradient, A: n.x, B: residuals, Sign: 1})
	} else {
		e.Mul(gradient.Hi, n.x.Hi.View().T(), residuals.Hi.View())
	}
	for j := range n.origin {
		workers.Kernels(e).ScaleAddDD(gradient.Row(j), gradient.Row(j), n.w.Row(j), dd.Of(2*n.lambda))
	}
	for _, j := range n.frozen {
		clear(gradient.Hi.Row(j))
		clear(gradient.Lo.Row(j))
	}
	return gradient
}

// hessian returns the upper half of H, without one class's rows and columns. H is a sum
// over the pairs of classes, in which nothing cancels:
//
//	H = Σ (eₖ − eₗ)(eₖ − eₗ)ᵀ ⊗ Gₖₗ,    Gₖₗ = Σ w·pₖpₗ·xxᵀ + (2λ/K)·I
func (n *newton) hessian(fixed int) ddmat.Matrix {
	classes, size, precise := n.w.Hi.Cols, n.w.Hi.Rows, n.x.Precise()
	var pairs [][2]int
	for l := range classes {
		for k := range l {
			pairs = append(pairs, [2]int{k, l})
		}
	}
	grams := ddmat.New(len(pairs)*size, size, precise)
	gram := func(pair int) ddmat.Matrix { return grams.Slice(pair*size, (pair+1)*size, 0, size) }
	team := workers.Of(n.Engine).Worth(float64(len(pairs)) * n.gramCost(n.x.Hi.Rows))
	inner := workers.Share(n.Engine, min(len(pairs), team.Size()))
	team.For(len(pairs), func(pair int) { n.pairGram(inner, gram(pair), pairs[pair][0], pairs[pair][1]) })

	h := ddmat.New((classes-1)*size, (classes-1)*size, precise)
	start := func(class int) int {
		if class > fixed {
			class--
		}
		return class * size
	}
	add := func(k, l int, g ddmat.Matrix, sign float64) {
		if k == fixed || l == fixed {
			return
		}
		for j := range size {
			row := h.Row(start(k)+j).Slice(start(l), start(l)+size)
			workers.Kernels(n.Engine).ScaleAddDD(row, row, g.Row(j), dd.Of(sign))
		}
	}
	for pair, both := range pairs {
		k, l := both[0], both[1]
		add(k, k, gram(pair), 1)
		add(l, l, gram(pair), 1)
		add(k, l, gram(pair), -1)
	}
	return h
}

// pairGram sets g, which starts as zeros, to Gₖₗ.
func (n *newton) pairGram(e linalg.Engine, g ddmat.Matrix, k, l int) {
	rows, size := n.x.Hi.Rows, n.x.Hi.Cols
	weights := make([]float64, rows)
	for i := range weights {
		p := n.probabilities.Row(i)
		weights[i] = n.rows.Weight(i) * p[k] * p[l]
	}
	if n.x.Precise() {
		addWeightedGram(e, g, n.x, weights)
	} else {
		for i, weight := range weights {
			weights[i] = math.Sqrt(weight)
		}
		e.GramAdd(g.Hi, linalg.Upper, 1, n.x.Hi.View().Scaled(weights), 0)
	}
	g.Symmetrize()
	penalty := dd.Of(2 * n.lambda).Div(dd.Of(float64(n.w.Hi.Cols)))
	for j := range n.origin {
		g.Set(j, j, g.At(j, j).Add(penalty))
	}
	for _, j := range n.frozen {
		for i := range size {
			g.Set(i, j, dd.Float{})
			g.Set(j, i, dd.Float{})
		}
		g.Set(j, j, dd.Of(1))
	}
}

// addWeightedGram adds Σ w·xxᵀ to the upper half of g, in double-double.
func addWeightedGram(e linalg.Engine, g, x ddmat.Matrix, weights []float64) {
	const chunk = 512 // rows that are weighted at a time
	rows, size := x.Hi.Rows, x.Hi.Cols
	scratch := ddmat.New(min(chunk, rows), size, true)
	for from := 0; from < rows; from += chunk {
		if workers.Of(e).Cancelled() {
			return
		}
		part := x.Slice(from, min(from+chunk, rows), 0, size)
		weighted := scratch.Slice(0, part.Hi.Rows, 0, size)
		for i := range part.Hi.Rows {
			workers.Kernels(e).ScaleAddDD(weighted.Row(i), ddvec.Vector{}, part.Row(i), dd.Of(weights[from+i]))
		}
		ddmat.MulAdd(e, ddmat.Product{C: g, A: weighted, B: part, Sign: 1, Upper: true})
	}
}
