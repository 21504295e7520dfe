package onnx

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers"
)

// tieRoundings is how many times its estimated error may part two scores that are equal in exact arithmetic.
const tieRoundings = 4

// nearestScores adds the scores of nearest means. They are linear, and as large as the square of the farthest mean.
// Where that would swamp the difference between two that lie close, the classes are compared by distance.
func (e *exporter) nearestScores(t featureTable) (scoring, error) {
	if e.model.Rule == solvers.OneVsRest || e.model.Means.Rows == 0 {
		return e.linearScores(t)
	}
	cloud := e.trainingCloud()
	weights, intercept := e.weightsOfMeans()
	f := e.fold(weights, intercept, cloud.centre(t.width))
	if err := e.checkLinear(f, cloud); err != nil {
		return scoring{}, err
	}
	rounding := floats.Max(e.linearErrors(f, cloud))
	gaps, _ := e.separations()
	closest := floats.Min(gaps)
	scores := e.evaluate(f, t)
	if rounding <= tolerance*closest {
		return scoring{scores: scores, contrasts: scores, tie: tieRoundings * rounding}, nil
	}

	// As in [solvers.Model.Scores], the best score is added back only if that leaves room for the best class's lead.
	hasRoom := make([]float64, len(gaps))
	for k, gap := range gaps {
		if rounding <= leadTolerance*gap {
			hasRoom[k] = 1
		}
	}
	contrasts := e.lessBest(e.nearness(t))
	best := e.applyWith("ArgMax", attributes{"axis": 1}, contrasts)
	footing := e.apply("Mul", e.rowMaxima(scores), e.apply("Gather", e.vector("has_room", hasRoom...), best))
	scores = e.apply("Add", contrasts, footing)
	return scoring{scores: scores, contrasts: contrasts, tie: tieRoundings * unit * closest}, nil
}

// weightsOfMeans returns the model's weights with the low words that it does not keep. Class k scores
//
//	(μₖ − ν)ᵀ(z − (μₖ + ν)/2)
//
// for a point ν that all share, and which the first class's weights give.
func (e *exporter) weightsOfMeans() (weights ddmat.Matrix, intercept ddvec.Vector) {
	means := e.classMeans()
	classes, size := means.Hi.Rows, means.Hi.Cols
	weights, intercept = ddmat.New(classes, size, true), ddmat.NewVector(classes)
	for j := range size {
		shared := means.At(0, j).Sub(dd.Of(e.model.Weights.At(0, j)))
		for k := range classes {
			weight := means.At(k, j).Sub(shared)
			midpoint := means.At(k, j).Add(shared).Mul(dd.Of(0.5))
			weights.Set(k, j, weight)
			intercept.Set(k, intercept.At(k).Sub(weight.Mul(midpoint)))
		}
	}
	return weights, intercept
}

// separations returns the squared distance from each mean to the closest other, and the greatest between any two.
// Means that are equal are passed over.
func (e *exporter) separations() (gaps []float64, farthest float64) {
	means := e.model.Means
	gaps = slices.Repeat([]float64{math.Inf(1)}, means.Rows)
	for k := range means.Rows {
		for other := range k {
			distance := floats.Distance(means.Row(k), means.Row(other), 2)
			if square := distance * distance; square > 0 {
				gaps[k], gaps[other] = min(gaps[k], square), min(gaps[other], square)
				farthest = max(farthest, square)
			}
		}
	}
	return gaps, farthest
}

// nearness adds −½‖z − μₖ‖² for each class k, where z is the scaled features.
func (e *exporter) nearness(t featureTable) value {
	features := e.oneHot(t).dense
	var offsets []value
	for k := range e.model.Classes {
		offsets = append(offsets, e.divide(e.fromMean(features, k), e.model.Features.Pending().Divisor))
	}
	return e.minusHalfSquares(offsets)
}
