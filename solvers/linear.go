package solvers

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// linear is a model's weights with any pending scaling folded in, so that they
// apply to rows as they are stored. With low words, it is a [rescorer].
type linear struct {
	weights   ddmat.Matrix // a row for each output
	intercept ddvec.Vector
	features  features.Map
	logOdds   bool // see [Model.givesLogOdds]
	// reach is set if there are low words. Element k is the sum, over features of
	// degree k, of the largest magnitude among their weights.
	reach []float64
}

func newLinear(backend *micro.Backend, p *Parameters, logOdds bool) *linear {
	l := &linear{
		weights: ddmat.Matrix{Hi: p.Weights, Lo: p.WeightsLow}, intercept: ddvec.Vector{Hi: p.Intercept, Lo: p.InterceptLow},
		features: p.Features, logOdds: logOdds,
	}
	if scaling := p.Features.Pending(); scaling.Divisor != nil || scaling.Mean != nil {
		l.fold(backend, scaling)
	}
	if l.weights.Precise() {
		l.findReach()
	}
	return l
}

// fold replaces w·(x − mean)/divisor + b with the same function of x. If a mean is far
// from zero, the new intercept cancels most of w·x, so both get low words.
func (l *linear) fold(backend *micro.Backend, scaling features.Scaling) {
	outputs, size := l.weights.Hi.Rows, l.weights.Hi.Cols
	precise, s := l.weights.Precise() || centresFarFromZero(scaling), newScaler(backend, scaling, size)
	weights, intercept := ddmat.New(outputs, size, precise), ddmat.New(1, outputs, precise).Row(0)
	for k := range outputs {
		backend.MulAddPairs(weights.Row(k), ddvec.Vector{}, l.weights.Row(k), s.factors)
		intercept.Set(k, l.intercept.At(k))
		if scaling.Mean != nil {
			intercept.Set(k, l.intercept.At(k).Sub(backend.DotPairs(s.origin, weights.Row(k))))
		}
	}
	l.weights, l.intercept = weights, intercept
}

func (l *linear) findReach() {
	stages, largest := l.features.Stages(), columnExtents(l.weights.Hi)
	l.reach = make([]float64, 1+stages.Degree())
	l.reach[0] = floats.Norm(l.intercept.Hi, math.Inf(1))
	for degree, from := 1, 0; degree < len(l.reach); degree++ {
		to := stages.SizeUpTo(degree)
		l.reach[degree], from = floats.Sum(largest[from:to]), to
	}
}

// errorBound implements [rescorer], with 2dε·Σ|xⱼwⱼ| for a row whose inputs are no
// larger than radius.
func (l *linear) errorBound(radius float64) (fixed, relative float64) {
	var sum float64
	for k := len(l.reach) - 1; k >= 0; k-- {
		sum = sum*radius + l.reach[k]
	}
	return dotError(l.weights.Hi.Cols+len(l.reach)) * sum, 0
}

// rescore implements [rescorer].
func (l *linear) rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int) {
	expanded, precise := expandListed(e, l.features, x, listed), newPairs(scores.Cols)
	for n, i := range listed {
		for k := range scores.Cols {
			precise.Set(k, l.intercept.At(k).Add(workers.Kernels(e).DotPairs(expanded.Row(n), l.weights.Row(k))))
		}
		if l.logOdds {
			roundLogOdds(scores.Row(i), precise)
		} else {
			copy(scores.Row(i), precise.Hi)
		}
	}
}

// dotError bounds the error of a float64 dot product of so many terms, as a share of Σ|xⱼwⱼ|.
func dotError(terms int) float64 { return 2 * float64(terms) * float64Unit }

// scoresMayCancel reports whether scores of about 1 need low words, if Σ|xⱼwⱼ| has the given
// size on rows like the training rows. It leaves room for rows that lie well beyond them.
func scoresMayCancel(size float64, terms int) bool { return dotError(terms)*size > tolerance/100 }

// columnExtents returns the largest magnitude in each column.
func columnExtents(a linalg.Dense) []float64 {
	largest := make([]float64, a.Cols)
	for k := range a.Rows {
		for j, x := range a.Row(k) {
			if x = math.Abs(x); x > largest[j] {
				largest[j] = x
			}
		}
	}
	return largest
}

// largestAbsoluteDot returns the largest Σ|wⱼ|·sizes[j] over the rows w of a matrix.
func largestAbsoluteDot(weights linalg.Dense, sizes []float64) (largest float64) {
	for k := range weights.Rows {
		var sum float64
		for j, w := range weights.Row(k) {
			sum += math.Abs(w) * sizes[j]
		}
		largest = max(largest, sum)
	}
	return largest
}
