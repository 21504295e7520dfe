package onnx

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/monomial"
)

// A cloud says where the training rows' features lay, before any pending scaling.
type cloud struct {
	means, spreads []float64
	// located is false if the means are unknown, and stand at zero.
	located bool
}

// trainingCloud returns what was measured of the features, or else the best guess that the parameters allow.
func (e *exporter) trainingCloud() cloud {
	switch {
	case len(e.summary.FeatureMeans) > 0:
		return cloud{means: e.summary.FeatureMeans, spreads: e.summary.FeatureSpreads, located: true}
	case e.model.Means.Rows > 0:
		return e.cloudOfClasses()
	case e.model.Features.IsLinear():
		return e.cloudOfInputs()
	}
	return e.cloudOfMonomials()
}

// cloudOfClasses returns the box that holds the classes' means.
func (e *exporter) cloudOfClasses() cloud {
	lowest, _ := e.unscaledMean(0)
	highest := slices.Clone(lowest)
	for k := range e.model.Means.Rows {
		mean, _ := e.unscaledMean(k)
		for j, x := range mean {
			lowest[j], highest[j] = min(lowest[j], x), max(highest[j], x)
		}
	}
	c := cloud{located: true}
	for j, low := range lowest {
		halfWidth := (highest[j] - low) / 2
		c.means, c.spreads = append(c.means, low+halfWidth), append(c.spreads, halfWidth)
	}
	return c
}

// encodedInputs returns the number of features before any polynomial.
func (e *exporter) encodedInputs() int {
	m := e.model.Features
	m.Order = 0
	return m.Size()
}

// cloudOfInputs places the encoded inputs at the means that scale them or fill them. It
// supposes that they have a spread of 1 once they are scaled.
func (e *exporter) cloudOfInputs() cloud {
	m, size := e.model.Features, e.encodedInputs()
	c := cloud{means: make([]float64, size), spreads: make([]float64, size)}
	for j := range c.means {
		c.means[j], c.spreads[j] = m.Scaling.At(j)
	}
	c.located = m.Scaling.Mean != nil || m.Encoding.Means != nil
	if m.Scaling.Mean == nil {
		place := 0
		for j, mean := range m.Encoding.Means {
			if !e.model.Schema.Kind(j).Category {
				c.means[place] = mean
				place++
			}
		}
	}
	return c
}

// cloudOfMonomials gives each monomial the size that it has one spread beyond the inputs' means.
func (e *exporter) cloudOfMonomials() cloud {
	m, inputs := e.model.Features, e.cloudOfInputs()
	sizes := make([]float64, len(inputs.means))
	for j, mean := range inputs.means {
		centre, divisor := m.Scaling.At(j)
		sizes[j] = (math.Abs(mean-centre) + inputs.spreads[j]) / divisor
	}
	return cloud{means: make([]float64, m.Size()), spreads: monomials(sizes, m.Order)}
}

// monomials returns the polynomial's features of one row of scaled inputs.
func monomials(inputs []float64, order int) []float64 {
	products := make([]float64, monomial.Count(len(inputs), order)-1)
	copy(products, inputs)
	for _, run := range monomial.Runs(len(inputs), order) {
		floats.ScaleTo(products[run.To:][:run.Count], inputs[run.Input], products[run.From:][:run.Count])
	}
	return products
}

// centre returns a point near the means of the first few features, with zeros for the others. Each mean is rounded
// to a multiple of a power of two a little above its spread. So whole numbers stay whole, and a feature that lies
// about zero stays as it is.
func (c cloud) centre(dense int) []float64 {
	centre := make([]float64, len(c.means))
	for j, mean := range c.means[:dense] {
		centre[j] = mean
		if c.spreads[j] > 0 {
			_, exponent := math.Frexp(c.spreads[j])
			centre[j] -= math.Remainder(mean, math.Ldexp(2, exponent))
		}
	}
	return centre
}
