package gaussian

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// solve returns the model on the kept columns. In float64 it may return neither a model
// nor an error. The scores are measured from the centre μ, which takes the same amount
// from every class's:
//
//	wₖ = Σ⁻¹(μₖ − μ),    gₖ(x) = log πₖ + wₖᵀ(x − (μₖ + μ)/2)
func (f *ldaFit) solve(kept []int, precise bool) (*Fitted, error) {
	factor, err := factorCovariance(f.Run, f.Engine, f.within.Pick(kept, precise), f.reg, "")
	if factor == nil {
		return nil, err
	}
	backend, size := workers.Kernels(f.Engine), f.Map.Size()
	scaler := rescale.New(backend, f.Map.Pending(), size)
	scaled := f.means.Scaled(scaler)
	d := f.discriminate(factor, scaled, kept)

	// Each class's solve is rounded apart, and its error is then multiplied by a row's
	// distance from the centre. Scoring adds its own, which grows with any offset.
	distance, farthest := farthestRow(d.whitened.Hi)
	extents := scaler.Extents(scaled.Means.Hi)
	floats.Add(extents, d.deviations)
	solveGrowth := scoring.LargestAbsoluteDot(d.weights.Hi, d.deviations) * distance
	scoreGrowth := scoring.LargestAbsoluteDot(d.weights.Hi, extents)
	const solveTolerance = ladder.Tolerance / 10 // which leaves most of it to scoring
	if !precise && !(solveGrowth*ladder.Float64Unit <= solveTolerance) {
		return nil, nil
	}
	lost := (solveGrowth + scoreGrowth) * ladder.DoubleUnit
	if lost > ladder.Tolerance && lost > ladder.Tolerance*leastSeparation(backend, d.whitened) {
		return nil, fmt.Errorf("class %q lies so far from the others, or from zero, beside the spread within the "+
			"classes, that not even double-double can tell the closest two apart; look for a wrong cell, or "+
			"subtract an offset", f.classes[farthest])
	}

	p := scoring.Define(scoring.LogOdds, f.Data.Schema(), f.Map, f.classes)
	p.SetWeights(d.weights, d.intercept, precise || scoring.ScoresMayCancel(scoreGrowth, size))
	model, err := scoring.New(p, f.Engine)
	if err != nil {
		return nil, err
	}
	return &Fitted{Model: model, Rows: f.rows, Precise: precise, Dropped: f.namesBesides(kept, p.Schema.Columns)}, nil
}

// The discriminants are the classes' linear scores, and what is needed to judge their rounding.
type discriminants struct {
	weights    ddmat.Matrix // a row wₖ for each class, with zeros in the dropped columns
	intercept  ddvec.Vector
	whitened   ddmat.Matrix // a row U⁻ᵀ(μₖ − μ) for each class, over the kept columns
	deviations []float64    // of each column within the classes, or zero if it was dropped
}

// discriminate solves UᵀU·wₖ = μₖ − μ on the kept columns, in the precision of the factor.
func (f *ldaFit) discriminate(factor *covarianceFactor, scaled moments.ClassMeans, kept []int) discriminants {
	backend, precise := workers.Kernels(f.Engine), factor.U.Precise()
	classes, size := len(f.classes), f.Map.Size()
	d := discriminants{
		weights:    ddmat.New(classes, size, true),
		intercept:  ddmat.NewVector(classes),
		whitened:   ddmat.New(classes, len(kept), precise),
		deviations: make([]float64, size),
	}
	centre := scaled.Centre(backend)
	solved := ddmat.New(len(kept), classes, precise)
	for i, j := range kept {
		row := solved.Row(i)
		for k := range classes {
			row.Set(k, scaled.Means.At(k, j).Sub(centre.At(j)))
		}
	}
	factor.Forward(f.Engine, solved)
	d.whitened.CopyFrom(solved, true)
	factor.Backward(f.Engine, solved)

	for i, j := range kept {
		d.deviations[j] = factor.deviations[i]
		for k := range classes {
			d.weights.Set(k, j, solved.At(i, k))
		}
	}
	total := scaled.Total()
	for k, weight := range scaled.Weights {
		logPrior := dd.Of(math.Log(weight.Div(total).Hi))
		d.intercept.Set(k, logPrior.Add(midpointScore(backend, d.weights.Row(k), scaled.Means.Row(k), centre)))
	}
	return d
}

// namesBesides returns the names of the features that were not kept, given those of the inputs.
func (f *ldaFit) namesBesides(kept []int, inputs []string) (dropped []string) {
	if len(kept) == f.Map.Size() {
		return nil
	}
	names := f.Map.Names(inputs)
	for _, j := range moments.Without(indices.Sequence(f.Map.Size()), kept) {
		dropped = append(dropped, names[j])
	}
	return dropped
}

// farthestRow returns the largest Euclidean norm of a row, and that row's number.
func farthestRow(rows linalg.Dense) (norm float64, row int) {
	for k := range rows.Rows {
		if own := floats.Norm(rows.Row(k), 2); own > norm {
			norm, row = own, k
		}
	}
	return norm, row
}

// leastSeparation returns the least squared distance between two rows. For whitened means,
// that is the size of the log odds between the two closest classes.
func leastSeparation(backend *micro.Backend, rows ddmat.Matrix) float64 {
	least := math.Inf(1)
	difference := ddmat.NewVector(rows.Hi.Cols)
	for k := range rows.Hi.Rows {
		for other := range k {
			backend.ScaleAddDD(difference, rows.Row(k), rows.Row(other), dd.Of(-1))
			least = min(least, floats.Dot(difference.Hi, difference.Hi))
		}
	}
	return least
}
