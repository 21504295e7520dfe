package onnx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/linalg"
)

// This file estimates what float64 loses of the scores, on rows like the training rows. Each term
// of a sum is taken to be in error by a rounding or two of its usual size.

const (
	// unit is the spacing of float64s near 1.
	unit = 0x1p-52
	// tolerance is the error that is allowed, as a share of the scores' size.
	tolerance = 1e-9
	// leadTolerance is the same as a share of the gap between two classes' scores, which may be far smaller.
	leadTolerance = 1e-6
)

// featureError returns the error in a feature less a centre, given their usual sizes. An input is exact, so only
// the difference is rounded. A monomial has been rounded for each of its factors before the centre is taken.
func (e *exporter) featureError(feature, difference float64) float64 {
	return unit * (difference + math.Sqrt(float64(e.model.Features.Order))*feature)
}

// linearErrors returns the error in each output of a linear function.
func (e *exporter) linearErrors(f linear, c cloud) []float64 {
	errors := make([]float64, len(f.intercept))
	for k, b := range f.intercept {
		errors[k] = unit * math.Abs(b)
	}
	for j, mean := range c.means {
		own := e.featureError(math.Abs(mean)+c.spreads[j], math.Abs(mean-f.centre[j])+c.spreads[j])
		addMagnitudes(errors, own, f.weights.Row(j))
	}
	return errors
}

// addMagnitudes adds scale·|x| to sums.
func addMagnitudes(sums []float64, scale float64, x []float64) {
	for k := range sums {
		sums[k] += scale * math.Abs(x[k])
	}
}

// checkLinear refuses a linear function whose terms cancel.
func (e *exporter) checkLinear(f linear, c cloud) error {
	errors := e.linearErrors(f, c)
	worst, largestScore := floats.Max(errors), floats.Norm(f.atMeans(c), math.Inf(1))
	switch {
	case math.IsNaN(floats.Sum(errors)) || math.IsInf(worst, 1):
		return e.errPrecision("its terms overflow", c.located)
	case e.model.Means.Rows > 0:
		_, farthest := e.separations()
		return e.checkShare(worst, max(farthest, largestScore), tolerance, c.located)
	case e.model.WeightsLow.Rows == 0:
		return nil // the fit found that float64 is enough, and the model is never scored in more
	case e.model.Classes != nil:
		// Fitted zeros and ones, and log-odds, count as at least 1.
		size, lead := max(largestScore, 1), max(largestScore*f.leadShare(c), 1)
		return cmp.Or(
			e.checkShare(worst, size, tolerance, c.located),
			e.checkShare(worst, lead, leadTolerance, c.located))
	}
	for k, size := range e.targetSizes(f, c, worst) {
		if err := e.checkShare(errors[k], size, tolerance, c.located); err != nil {
			return err
		}
	}
	return nil
}

// targetSizes returns the usual size of each of a regression's targets. It is at least that of their mean, and
// of the residuals. An exact fit has none, and is tried one spread to each side of each input's mean instead.
func (e *exporter) targetSizes(f linear, c cloud, rounding float64) []float64 {
	sizes := make([]float64, len(f.intercept))
	atLeast := func(outputs []float64) {
		for k, y := range outputs {
			sizes[k] = max(sizes[k], math.Abs(y))
		}
	}
	atLeast(f.atMeans(c))
	var residual float64
	if e.summary.Objective != nil && e.summary.Rows > 0 {
		residual = math.Sqrt(*e.summary.Objective / float64(e.summary.Rows*len(sizes)))
	}
	const exactRoundings = 10 // in the residuals of an exact fit
	if residual > exactRoundings*rounding {
		atLeast(slices.Repeat([]float64{residual}, len(sizes)))
		return sizes
	}
	if !c.located && e.model.Features.IsLinear() {
		return sizes // the origin may be far from any row
	}
	inputs := e.encodedInputs()
	for j := range inputs {
		for _, step := range []float64{-c.spreads[j], c.spreads[j]} {
			row := slices.Clone(c.means[:inputs])
			row[j] += step
			atLeast(f.at(monomials(row, max(e.model.Features.Order, 1))))
		}
	}
	return sizes
}

// at returns the outputs for one row of features.
func (f linear) at(features []float64) []float64 {
	outputs := slices.Clone(f.intercept)
	for j, x := range features {
		floats.AddScaled(outputs, x-f.centre[j], f.weights.Row(j))
	}
	return outputs
}

// atMeans returns the mean of each output, or zeros if that is unknown.
func (f linear) atMeans(c cloud) []float64 {
	if !c.located {
		return make([]float64, len(f.intercept))
	}
	return f.at(c.means)
}

// leadShare returns the usual gap between the scores of the two most alike classes, as a share of the largest score.
// LDA's scores grow as the square of the classes' distance, and its weights as that distance, so this is the square
// of the weights' least relative difference.
func (f linear) leadShare(c cloud) float64 {
	byClass := f.weights.View().T().Clone()
	largest, leastDifference := 0.0, math.Inf(1)
	for k := range byClass.Rows {
		floats.Mul(byClass.Row(k), c.spreads)
		largest = max(largest, floats.Norm(byClass.Row(k), 2))
		for other := range k {
			leastDifference = min(leastDifference, floats.Distance(byClass.Row(k), byClass.Row(other), 2))
		}
	}
	if largest == 0 {
		return 1
	}
	share := min(leastDifference/largest, 1)
	return share * share
}

// checkWhitener refuses QDA if the rows of class k cannot be whitened, which should leave them with a spread of 1.
func (e *exporter) checkWhitener(whitener linalg.Dense, k int) error {
	scaling, factor := e.model.Features.Pending(), e.model.Factors[k]
	errors := make([]float64, whitener.Cols)
	for j := range whitener.Rows {
		var spread float64 // the covariance is UᵀU, so this is the norm of column j
		for i := range j + 1 {
			spread = math.Hypot(spread, factor.At(i, j))
		}
		_, divisor := scaling.At(j)
		own := e.featureError(math.Abs(e.model.Means.At(k, j))+spread, spread)
		addMagnitudes(errors, own*divisor, whitener.Row(j))
	}
	return e.checkShare(floats.Norm(errors, math.Inf(1)), 1, tolerance, true)
}

// checkShare refuses an error that is more than the allowed share of a size.
func (e *exporter) checkShare(rounding, size, allowed float64, located bool) error {
	if rounding <= allowed*size {
		return nil
	}
	effect := "rounding leaves no digits"
	if digits := math.Floor(math.Log10(size / rounding)); digits >= 1 {
		effect = fmt.Sprintf("rounding leaves about %.0f of the %.0f digits that are needed",
			digits, -math.Log10(allowed))
	}
	return e.errPrecision(effect, located)
}

// errPrecision returns an [ErrPrecision], with the changes that may mend it.
func (e *exporter) errPrecision(effect string, located bool) error {
	m := e.model.Features
	cause, options := "some features are nearly dependent", []option.Name{option.Drop}
	switch {
	case m.Order > 1:
		cause, options = fmt.Sprint("it is a polynomial of order ", m.Order), []option.Name{option.LowerOrder}
		if m.Scaling.Mean == nil {
			options = append(options, option.Standardize)
		}
	case !located:
		cause, options = "its features' means were not measured", []option.Name{option.Standardize}
	case e.model.Classes != nil:
		cause += ", or some classes lie far apart"
	}
	if e.summary.Lambda != nil {
		options = append(options, option.LargerLambda)
	}
	return option.Mends(fmt.Errorf("%w: %s, so %s", ErrPrecision, cause, effect), options...)
}
