package onnx

import (
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A linear function gives the outputs (f − centre)·weights + intercept, for features f whose scaling is pending.
type linear struct {
	centre    []float64
	weights   linalg.Dense // a row for each feature
	intercept []float64
}

// linearScores adds the scores weights·features + intercept.
func (e *exporter) linearScores(t featureTable) (scoring, error) {
	weights := ddmat.Matrix{Hi: e.model.Weights, Lo: e.model.WeightsLow}
	intercept := ddvec.Vector{Hi: e.model.Intercept, Lo: e.model.InterceptLow}
	cloud := e.trainingCloud()
	// With no intercept a row of zeros ties exactly, unless it is centred.
	f := e.fold(weights, intercept, make([]float64, weights.Hi.Cols))
	hasIntercept := slices.ContainsFunc(f.intercept, func(b float64) bool { return b != 0 })
	if hasIntercept || e.checkLinear(f, cloud) != nil {
		f = e.fold(weights, intercept, cloud.centre(t.width))
	}
	if err := e.checkLinear(f, cloud); err != nil {
		return scoring{}, err
	}
	scores := e.evaluate(f, t)
	return scoring{scores: scores, contrasts: scores}, nil
}

// fold writes a linear function of the scaled features as one of the features less a centre c:
//
//	w·(f − mean)/divisor + b = v·(f − c) + (b + v·(c − mean)), where v = w/divisor.
//
// Far from the origin the new intercept is a small difference of large terms, so it is found in double-double.
func (e *exporter) fold(weights ddmat.Matrix, intercept ddvec.Vector, centre []float64) linear {
	scaling, outputs := e.model.Features.Pending(), len(intercept.Hi)
	f := linear{centre: centre, weights: linalg.NewDense(len(centre), outputs), intercept: make([]float64, outputs)}
	for k := range outputs {
		sum := intercept.At(k)
		for j, c := range centre {
			_, divisor := scaling.At(j)
			v := weights.At(k, j).Div(dd.Of(divisor))
			f.weights.Row(j)[k] = v.Hi
			sum = sum.Add(v.Mul(dd.Of(c).Sub(scaling.Centre(j))))
		}
		f.intercept[k] = sum.Hi
	}
	return f
}

// evaluate adds a linear function of a table. A category looks up its level's weights, and forms no one-hot columns.
func (e *exporter) evaluate(f linear, t featureTable) value {
	outputs := len(f.intercept)
	var terms []value
	if t.width > 0 {
		centred := e.subtract(t.dense, f.centre[:t.width])
		terms = append(terms, e.affine(centred, f.weights.Slice(0, t.width, 0, outputs), f.intercept))
	} else {
		terms = append(terms, e.vector("intercept", f.intercept...))
	}
	first := t.width
	for _, c := range t.categories {
		byLevel := linalg.NewDense(c.levels+1, outputs) // the last row, for no level, stays zero
		for level := range c.levels {
			copy(byLevel.Row(level), f.weights.Row(first+level))
		}
		terms = append(terms, e.apply("Gather", e.matrix("level_weights", byLevel), e.flatten(c.cells)))
		first += c.levels
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return e.apply("Sum", terms...)
}

// pairwiseScores adds the scores that give each class its least discriminant against any other.
func (e *exporter) pairwiseScores(t featureTable) (scoring, error) {
	pairs, err := e.linearScores(t)
	if err != nil {
		return scoring{}, err
	}
	// The discriminant for class i against a later class j is column j(j − 1)/2 + i. That for j is its negative.
	classes, count := len(e.model.Classes), len(e.model.Intercept)
	bothWays := e.sideBySide([]value{pairs.scores, e.apply("Neg", pairs.scores)})
	var columns []int
	for own := range classes {
		for earlier := range own {
			columns = append(columns, count+own*(own-1)/2+earlier)
		}
		for later := own + 1; later < classes; later++ {
			columns = append(columns, later*(later-1)/2+own)
		}
	}
	shape := []int{classes, classes - 1}
	opponents := e.constant(tensor{name: "pairs", elements: int64Type, shape: shape, ints: columns})
	byClass := e.applyWith("Gather", attributes{"axis": 1}, bothWays, opponents)
	scores := e.applyWith("ReduceMin", attributes{"axes": []int{2}, "keepdims": 0}, byClass)
	scores = e.voidedBy(scores, pairs.scores) // ReduceMin may pass over a NaN
	return scoring{scores: scores, contrasts: scores}, nil
}
