package onnx

import (
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// quadraticScores adds QDA's scores, Intercept[k] − ½‖(z − μₖ)Uₖ⁻¹‖². ONNX has no triangular solve, so
// each factor is inverted here.
func (e *exporter) quadraticScores(t featureTable) (scoring, error) {
	t = e.oneHot(t)
	var whitened []value
	for k := range e.model.Classes {
		whitener := e.whitener(k)
		if err := e.checkWhitener(whitener, k); err != nil {
			return scoring{}, err
		}
		whitened = append(whitened, e.affine(e.fromMean(t.dense, k), whitener, make([]float64, t.width)))
	}
	scores := e.apply("Add", e.minusHalfSquares(whitened), e.vector("intercept", e.model.Intercept...))
	return scoring{scores: scores, contrasts: scores}, nil
}

// whitener returns D⁻¹Uₖ⁻¹, where D holds the divisors of the pending scaling. It is found in double-double.
func (e *exporter) whitener(k int) linalg.Dense {
	stored := ddmat.Matrix{Hi: e.model.Factors[k]}
	if e.model.FactorsLow != nil {
		stored.Lo = e.model.FactorsLow[k]
	}
	size := stored.Hi.Rows
	factor, inverse := ddmat.New(size, size, true), ddmat.New(size, size, true)
	factor.CopyFrom(stored, false)
	for j := range size {
		inverse.Set(j, j, dd.Of(1))
	}
	ddmat.Backward(linalg.Engine{}, factor, inverse)

	scaling, whitener := e.model.Features.Pending(), linalg.NewDense(size, size)
	for i := range size {
		_, divisor := scaling.At(i)
		for j := i; j < size; j++ {
			whitener.Row(i)[j] = inverse.At(i, j).Div(dd.Of(divisor)).Hi
		}
	}
	return whitener
}

// classMeans returns a row for each class, of scaled features.
func (e *exporter) classMeans() ddmat.Matrix {
	return ddmat.Matrix{Hi: e.model.Means, Lo: e.model.MeansLow}
}

// unscaledMean returns the mean of class k, before any pending scaling.
func (e *exporter) unscaledMean(k int) (high, low []float64) {
	scaling, means := e.model.Features.Pending(), e.classMeans()
	for j := range means.Hi.Cols {
		_, divisor := scaling.At(j)
		mean := means.At(k, j).Mul(dd.Of(divisor)).Add(scaling.Centre(j))
		high, low = append(high, mean.Hi), append(low, mean.Lo)
	}
	return high, low
}

// fromMean takes the mean of class k from the features. Far from the origin, its low words are a real
// part of what is left.
func (e *exporter) fromMean(features value, k int) value {
	high, low := e.unscaledMean(k)
	return e.subtract(e.subtract(features, high), low)
}

// minusHalfSquares returns a column for each matrix, with −½‖row‖² for each of its rows.
func (g *graph) minusHalfSquares(matrices []value) value {
	var squares []value
	for _, x := range matrices {
		squares = append(squares, g.applyWith("ReduceSumSquare", attributes{"axes": []int{1}}, x))
	}
	return g.apply("Mul", g.sideBySide(squares), g.vector("minus_half", -0.5))
}
