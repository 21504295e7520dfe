package scoring

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
)

// The kinds whose scores are weights·features + intercept.
var (
	Linear = &Kind{Shape: linearShape, prepare: prepareLinear}
	// LogOdds is for scores whose softmax is the classes' probabilities.
	LogOdds = &Kind{Shape: linearShape, prepare: prepareLinear, logOdds: true}
)

func linearShape(outputs int) Shape { return Shape{Intercepts: outputs, Weights: true} }

func prepareLinear(backend *micro.Backend, m *Model) {
	m.linear = newLinear(backend, &m.Definition)
	if m.linear.weights.Precise() {
		m.rescorer = m.linear
	}
}

// linear is a model's weights with any pending scaling folded in, so that they
// apply to rows as they are stored. With low words, it is a [rescorer].
type linear struct {
	weights   ddmat.Matrix // a row for each output
	intercept ddvec.Vector
	features  features.Map
	encoder   stage.OneHot // nil unless the features are one-hot
	terms     int          // the most that are not zero in a score's sum
	logOdds   bool         // as the [Kind] has it
	// reach is set if there are low words. Element k is the sum, over features of
	// degree k, of the largest magnitude among their weights.
	reach []float64
}

func newLinear(backend *micro.Backend, d *Definition) *linear {
	l := &linear{weights: d.Weights, intercept: d.Intercept, features: d.Features, logOdds: d.Kind.logOdds}
	scaling := d.Features.Pending()
	if scaling.Divisor != nil || scaling.Mean != nil {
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
	precise := l.weights.Precise() || rescale.CentresFarFromZero(scaling)
	scaler := rescale.New(backend, scaling, size)
	weights := ddmat.New(outputs, size, precise)
	intercept := ddmat.New(1, outputs, precise).Row(0)
	for k := range outputs {
		backend.MulAddDD(weights.Row(k), ddvec.Vector{}, l.weights.Row(k), scaler.Factors)
		intercept.Set(k, l.intercept.At(k))
		if scaling.Mean != nil {
			intercept.Set(k, l.intercept.At(k).Sub(backend.DotDD(scaler.Origin, weights.Row(k))))
		}
	}
	l.weights, l.intercept = weights, intercept
}

// findReach sets reach: the coefficients of a polynomial in a row's radius that bounds Σ|xⱼwⱼ|.
func (l *linear) findReach() {
	stages := l.features.Stages()
	largest := rescale.ColumnExtents(l.weights.Hi)
	l.reach = make([]float64, 1+stages.Degree())
	l.reach[0] = floats.Norm(l.intercept.Hi, math.Inf(1))
	l.terms = len(largest) + len(l.reach)
	if l.encoder = stages.OneHot(); l.encoder != nil {
		// A category adds one of its weights, whatever the radius.
		groups := l.encoder.Groups()
		for n := range len(groups) - 1 {
			l.reach[0] += floats.Norm(largest[groups[n]:groups[n+1]], math.Inf(1))
		}
		l.reach[1] = floats.Sum(largest[:groups[0]])
		l.terms = groups[0] + len(groups) + 1
		return
	}
	from := 0
	for degree := 1; degree < len(l.reach); degree++ {
		to := stages.SizeUpTo(degree)
		l.reach[degree] = floats.Sum(largest[from:to])
		from = to
	}
}

// errorBound implements [rescorer], with 2dε·Σ|xⱼwⱼ| for a row whose inputs are no
// larger than radius.
func (l *linear) errorBound(radius float64) (fixed, relative float64) {
	var sum float64
	for k := len(l.reach) - 1; k >= 0; k-- {
		sum = sum*radius + l.reach[k]
	}
	return dotError(l.terms) * sum, 0
}

// rescore implements [rescorer].
func (l *linear) rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int) {
	precise := ddmat.New(len(listed), scores.Cols, true)
	if l.encoder != nil {
		var rows linalg.RowBuffer
		rows.Append(x, listed)
		l.preciseOneHot(e, precise, rows.View())
	} else {
		l.preciseDense(e, precise, expandListed(e, l.features, x, listed))
	}
	for n, i := range listed {
		if l.logOdds {
			roundLogOdds(scores.Row(i), precise.Row(n))
		} else {
			copy(scores.Row(i), precise.Hi.Row(n))
		}
	}
}

// preciseDense sets dst to the double-double scores of some rows' features.
func (l *linear) preciseDense(e linalg.Engine, dst, expanded ddmat.Matrix) {
	backend := workers.Kernels(e)
	for i := range dst.Hi.Rows {
		for k := range dst.Hi.Cols {
			dst.Set(i, k, l.intercept.At(k).Add(backend.DotDD(expanded.Row(i), l.weights.Row(k))))
		}
	}
}

// dotError bounds the error of a float64 dot product of so many terms, as a share of Σ|xⱼwⱼ|.
func dotError(terms int) float64 { return 2 * float64(terms) * ladder.Float64Unit }

// ScoresMayCancel reports whether scores of about 1 need low words, if Σ|xⱼwⱼ| has the given
// size on rows like the training rows. It leaves room for rows that lie well beyond them.
func ScoresMayCancel(size float64, terms int) bool {
	return dotError(terms)*size > negligible
}

// LargestAbsoluteDot returns the largest Σ|wⱼ|·sizes[j] over the rows w of a matrix.
func LargestAbsoluteDot(weights linalg.Dense, sizes []float64) (largest float64) {
	for k := range weights.Rows {
		var sum float64
		for j, w := range weights.Row(k) {
			sum += math.Abs(w) * sizes[j]
		}
		largest = max(largest, sum)
	}
	return largest
}
