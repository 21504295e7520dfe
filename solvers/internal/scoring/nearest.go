package scoring

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
)

// Nearest is the kind whose weights come from its means.
var Nearest = &Kind{Shape: linearShape, prepare: func(backend *micro.Backend, m *Model) {
	prepareLinear(backend, m)
	if m.Rule != OneVsRest && m.Means.Hi.Rows > 0 {
		m.rescorer = newDistances(backend, &m.Definition)
	}
}}

// distances is the [rescorer] of nearest means. A linear score is as large as the square
// of the farthest mean, which can swamp the difference between two that lie close. So it
// measures each class k from a near one, b:
//
//	gₖ(z) − g_b(z) = (μₖ − μ_b)ᵀ(z − (μₖ + μ_b)/2)
type distances struct {
	model  *Definition
	scaler rescale.Scaler
	size   float64 // of Σ|xⱼwⱼ|, on rows that lie among the means
}

func newDistances(backend *micro.Backend, model *Definition) *distances {
	scaler := rescale.New(backend, model.Features.Pending(), model.Means.Hi.Cols)
	size := LargestAbsoluteDot(model.Weights.Hi, scaler.Extents(model.Means.Hi))
	return &distances{model: model, scaler: scaler, size: size}
}

// errorBound implements [rescorer].
func (d *distances) errorBound(float64) (fixed, relative float64) {
	relative = dotError(d.model.Means.Hi.Cols + 1)
	return relative * d.size, relative
}

// rescore implements [rescorer].
func (d *distances) rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int) {
	expanded := expandListed(e, d.model.Features, x, listed)
	fixed, relative := d.errorBound(0)
	for n, i := range listed {
		z := expanded.Row(n)
		row := scores.Row(i)
		d.scaler.Apply(z)
		best, top, _ := micro.BestTwo(row)
		d.measureFrom(row, z, best)
		if nearest := floats.MaxIdx(row); nearest != best {
			best = nearest
			top += row[nearest]
			d.measureFrom(row, z, best)
		}
		// The scores are put back on their usual footing only if float64 has room for that.
		if fixed+relative*math.Abs(top) <= ladder.Tolerance*d.leadScale(row, best) {
			floats.AddConst(top, row)
		}
	}
}

// measureFrom sets each class's score, less that of class b.
func (d *distances) measureFrom(scores []float64, z ddvec.Vector, b int) {
	const meanRoundings = 16 // a mean's relative error, in units of one rounding
	backend := d.scaler.Backend
	means := d.model.Means
	vectors := ddmat.New(3, len(z.Hi), true)
	fromBest, between, fromMidpoint := vectors.Row(0), vectors.Row(1), vectors.Row(2)
	backend.ScaleAddDD(fromBest, z, means.Row(b), dd.Of(-1)) // z − μ_b
	meanError := meanRoundings * ladder.DoubleUnit * floats.Norm(means.Hi.Row(b), 2)
	for k := range scores {
		backend.ScaleAddDD(between, means.Row(k), means.Row(b), dd.Of(-1)) // μₖ − μ_b
		backend.ScaleAddDD(fromMidpoint, fromBest, between, dd.Of(-0.5))   // z − (μₖ + μ_b)/2
		scores[k] = backend.DotDD(between, fromMidpoint).Hi
		noise := meanError * (floats.Norm(fromMidpoint.Hi, 2) + floats.Norm(between.Hi, 2))
		if math.Abs(scores[k]) <= noise {
			scores[k] = 0 // a tie, but for the rounding of the means
		}
	}
}

// leadScale returns the size beside which the best class's lead needs six digits: the lead
// itself or, near a boundary, the squared distance between the two means.
func (d *distances) leadScale(fromBest []float64, best int) float64 {
	scale := math.Inf(1)
	for k, score := range fromBest {
		distance := floats.Distance(d.model.Means.Hi.Row(k), d.model.Means.Hi.Row(best), 2)
		own := max(-score, distance*distance)
		if own > 0 {
			scale = min(scale, own)
		}
	}
	return scale
}
