package logistic

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
)

// newton is Newton's method for softmax. It works in float64 until the scores would cancel or
// the Hessian is too ill-conditioned for that, and from then on in double-double.
//
// Let the step d change row i's log probabilities by δ, to first order. If no δ is below −1,
// then qₖ = pₖ(1 + δₖ) are probabilities, and are feasible in the dual problem. The duality gap
// there shows that the objective is within dᵀHd of its minimum. Without that condition dᵀHd
// proves nothing: an outlier can hold it near zero, far from the minimum.
type newton struct {
	*minimization
	x       ddmat.Matrix // the scaled features about the origin, and a column of ones
	extents []float64    // the largest magnitude in each of those columns
	w       ddmat.Matrix // a column for each class; each row sums to zero
	frozen  []int        // columns whose weights are left as they are

	margins, probabilities linalg.Dense // a row's scores less its own class's, and their softmax
	value                  float64

	steps     int // taken so far
	polishing int // those of them that gave a bound
}

const (
	maxNewtonSteps = 400
	// maxFall is the most that a step may lower a log probability, and still give a bound.
	// An outlier alone falls by exactly 1, so this stays well clear of that.
	maxFall = 0.5
	// leastLogProbability is where a probability is taken as zero. That changes no digit of the
	// objective, and can only lower its minimum, so the bound still holds.
	leastLogProbability = -230
	// maxPolishing limits the steps that follow the first bound, in search of settled scores.
	maxPolishing = 30
	// settledChange is the most that a step may change a log probability once the scores have settled.
	settledChange = 1e-4
)

// runNewton goes on from the latest point.
func (m *minimization) runNewton(ctx context.Context) error {
	n := newNewton(m)
	if err := n.start(ctx); err != nil {
		return err
	}
	for ; ; n.steps++ {
		done, err := n.iterate(ctx)
		if err != nil {
			return err
		}
		if done {
			break
		}
	}
	m.at = ddmat.New(n.w.Hi.Cols, n.w.Hi.Rows, n.x.Precise())
	m.at.CopyFrom(n.w, true)
	return nil
}

// start checks the columns, and evaluates the first point.
func (n *newton) start(ctx context.Context) error {
	largestSafe := math.Sqrt(ladder.MaxDiagonal / n.totalWeight())
	if !(floats.Max(n.extents) < largestSafe) {
		return n.errOverflow()
	}
	if err := n.freezeDependent(ctx); err != nil {
		return err
	}
	if err := n.evaluate(); err != nil {
		return err
	}
	if n.summary.History == nil {
		n.record(n.value)
	}
	return nil
}

// iterate finds a step, bounds the gap with it if it can, and takes it.
func (n *newton) iterate(ctx context.Context) (done bool, err error) {
	step, err := n.findStep()
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return false, err
	}
	changes := n.marginsOf(step.direction)
	bounded, settled := n.judge(step, changes)
	if bounded {
		n.summary.Gap = new(step.decrement) // no later step can raise the objective
		n.polishing++
	}
	mayFallForEver := !bounded && n.lambda == 0 && step.decrement <= n.share*n.value
	if mayFallForEver {
		gap, err := n.gapInTheLimit(changes)
		if err != nil {
			return false, err
		}
		if gap <= gapShare*n.value {
			n.summary.Gap = &gap
			return true, nil
		}
	}

	moved := n.move(step.direction, changes)
	if err := n.evaluate(); err != nil {
		return false, err
	}
	return n.finishStep(moved, bounded && settled)
}

// finishStep records the new objective, and decides whether to go on, and in what precision.
func (n *newton) finishStep(moved, converged bool) (done bool, err error) {
	atLimit := n.record(n.value)
	hasBound := n.summary.Gap != nil
	separable := n.lambda == 0 && n.value <= negligibleLoss*n.totalWeight()
	switch {
	case separable:
		n.summary.Gap = new(n.value) // zero is the limit
		return true, nil
	case converged || n.polishing > maxPolishing:
		return true, nil
	case atLimit:
		n.summary.Capped = !hasBound
		return true, nil
	case !moved && !n.x.Precise():
		return false, n.usePrecision()
	case !moved || n.steps == maxNewtonSteps:
		if !hasBound {
			return false, ErrNotConverged
		}
		return true, nil
	}
	return false, nil
}

func newNewton(m *minimization) *newton {
	rows, classes := m.rows.Len(), m.rows.Outputs()
	n := &newton{
		minimization:  m,
		w:             ddmat.New(m.at.Hi.Cols, classes, true),
		probabilities: linalg.NewDense(rows, classes),
	}
	n.w.CopyFrom(m.at, true)
	centreRows(n.w)
	n.x = m.designMatrix(false)
	n.extents = rescale.ColumnExtents(n.x.Hi)
	return n
}

// usePrecision moves to double-double.
func (n *newton) usePrecision() error {
	if err := n.CheckMemory(n.newtonBytes(true), "softmax in double-double"); err != nil {
		return err
	}
	n.x = n.designMatrix(true)
	return n.evaluate()
}

// evaluate finds the margins, the probabilities and the objective.
func (n *newton) evaluate() error {
	const maxRounding = ladder.Tolerance / 100 // the steps magnify it
	if !n.x.Precise() && n.roundingInScores() > maxRounding {
		return n.usePrecision()
	}
	n.margins = n.marginsOf(n.w)
	n.value = 0
	for i := range n.margins.Rows {
		n.value += n.rows.Weight(i) * softmaxLoss(n.probabilities.Row(i), n.margins.Row(i))
	}
	for j := range n.origin {
		n.value += n.lambda * floats.Dot(n.w.Hi.Row(j), n.w.Hi.Row(j))
	}
	return nil
}

// roundingInScores returns about the largest error in any row's float64 scores.
func (n *newton) roundingInScores() (rounding float64) {
	for j, extent := range n.extents {
		if n.inputs != nil && j < len(n.origin) {
			extent += math.Abs(n.origin[j]) // powers were rounded before they were centred
		}
		rounding += ladder.Float64Unit * extent * floats.Norm(n.w.Hi.Row(j), math.Inf(1))
	}
	return rounding
}

// marginsOf returns each row's scores under some weights, less that of its own class.
func (n *newton) marginsOf(weights ddmat.Matrix) linalg.Dense {
	scores := ddmat.New(n.x.Hi.Rows, weights.Hi.Cols, n.x.Precise())
	if !n.x.Precise() {
		n.Engine.Mul(scores.Hi, n.x.Hi.View(), weights.Hi.View())
		for i, class := range n.rows.ClassOf {
			row := scores.Hi.Row(i)
			floats.AddConst(-row[class], row)
		}
		return scores.Hi
	}
	ddmat.MulAdd(n.Engine, ddmat.Product{C: scores, A: n.x, B: weights, Sign: 1, Transposed: true})
	for i, class := range n.rows.ClassOf {
		row := scores.Row(i)
		own := row.At(class)
		for k := range row.Hi {
			row.Hi[k] = row.At(k).Sub(own).Hi
		}
	}
	return scores.Hi
}

// softmaxLoss sets a row's probabilities from its margins, and returns −log p for the class
// whose margin is zero. The loss keeps its digits however small it is.
func softmaxLoss(probabilities, margins []float64) float64 {
	best := floats.MaxIdx(margins)
	top := margins[best]
	var others float64 // Σ exp(margin − top), without the best class's 1
	for k, margin := range margins {
		probabilities[k] = 0
		if k != best && margin-top > leastLogProbability {
			probabilities[k] = math.Exp(margin - top)
			others += probabilities[k]
		}
	}
	probabilities[best] = 1
	for k := range probabilities {
		probabilities[k] /= 1 + others
	}
	return top + math.Log1p(others)
}

// judge reports whether a step proves the objective close enough to its minimum, and whether
// the step is too small to be worth another.
func (n *newton) judge(step newtonStep, changes linalg.Dense) (bounded, settled bool) {
	var fall, rise float64
	n.eachChange(changes, func(_, change float64) {
		fall = max(fall, -change)
		rise = max(rise, change)
	})
	bounded = step.complete && fall <= maxFall && step.decrement <= gapShare*n.value
	if n.share == gapShare {
		return bounded, true
	}
	// With no penalty, the scores of a class that is separable never settle.
	scoresSettled := n.lambda == 0 || max(fall, rise) <= settledChange
	return bounded, step.decrement <= n.share*n.value && scoresSettled
}

// eachChange visits the probabilities above zero, each with the first-order change in its logarithm,
// given the changes in the margins.
func (n *newton) eachChange(changes linalg.Dense, visit func(probability, change float64)) {
	for i := range changes.Rows {
		probabilities := n.probabilities.Row(i)
		mean := floats.Dot(probabilities, changes.Row(i))
		for k, change := range changes.Row(i) {
			if probabilities[k] > 0 {
				visit(probabilities[k], change-mean)
			}
		}
	}
}

// move goes as far along a direction as pays, and reports whether that was anywhere.
func (n *newton) move(direction ddmat.Matrix, changes linalg.Dense) bool {
	// Along the line, the penalty is λ‖w + td‖² = λ(wᵀw + 2t·wᵀd + t²·dᵀd).
	var ww, wd, dSquared float64
	for j := range n.origin {
		w, d := n.w.Hi.Row(j), direction.Hi.Row(j)
		ww += floats.Dot(w, w)
		wd += floats.Dot(w, d)
		dSquared += floats.Dot(d, d)
	}
	margins, probabilities := make([]float64, changes.Cols), make([]float64, changes.Cols)
	phi := line(func(t float64) (value, slope float64) {
		for i := range changes.Rows {
			change, weight := changes.Row(i), n.rows.Weight(i)
			floats.AddScaledTo(margins, n.margins.Row(i), t, change)
			value += weight * softmaxLoss(probabilities, margins)
			slope += weight * floats.Dot(probabilities, change)
		}
		return value + n.lambda*(ww+t*(2*wd+t*dSquared)), slope + 2*n.lambda*(wd+t*dSquared)
	})
	startSlope := 2 * n.lambda * wd
	for i := range changes.Rows {
		startSlope += n.rows.Weight(i) * floats.Dot(n.probabilities.Row(i), changes.Row(i))
	}
	if !(startSlope < 0) {
		return false
	}
	length := phi.search(n.value, startSlope, 1, closeSearch)
	for j := range n.w.Hi.Rows {
		workers.Kernels(n.Engine).ScaleAddDD(n.w.Row(j), n.w.Row(j), direction.Row(j), dd.Of(length))
	}
	return length > 0
}

// centreRows takes each row's mean from it. What all classes' weights share changes no
// probability, so the least penalty has none of it.
func centreRows(a ddmat.Matrix) {
	for j := range a.Hi.Rows {
		row := a.Row(j)
		mean := sumOf(row).Div(dd.Of(float64(len(row.Hi))))
		for k := range row.Hi {
			row.Set(k, row.At(k).Sub(mean))
		}
	}
}

func sumOf(x ddvec.Vector) (sum dd.Float) {
	for k := range x.Hi {
		sum = sum.Add(x.At(k))
	}
	return sum
}
