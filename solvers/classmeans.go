package solvers

import (
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// classMeans are the mean of each class's features, and each class's weight.
type classMeans struct {
	means   ddmat.Matrix // a row for each class
	weights []dd.Float
}

// meansOf returns the means of the classes in some sums, in order, with their scaling
// still pending. No class may be in two of the sums.
func meansOf(backend *micro.Backend, parts ...*sums.Sums) classMeans {
	var c classMeans
	for _, s := range parts {
		for k := range s.Classes {
			c.weights = append(c.weights, s.Outputs.At(1+k, 0))
		}
	}
	c.means = ddmat.New(len(c.weights), len(parts[0].Shift), true)
	row := 0
	for _, s := range parts {
		for k := range s.Classes {
			backend.ScaleAddPairs(c.means.Row(row), ddvec.Vector{Hi: s.Shift}, s.Cross.Row(1+k), c.weights[row].Inverse())
			row++
		}
	}
	return c
}

// scaled returns a copy with the scaling applied.
func (c classMeans) scaled(s scaler) classMeans {
	means := ddmat.New(c.means.Hi.Rows, c.means.Hi.Cols, true)
	for k := range c.weights {
		means.Row(k).CopyFrom(c.means.Row(k))
		s.apply(means.Row(k))
	}
	return classMeans{means, c.weights}
}

// total returns the weight of all the classes.
func (c classMeans) total() (weight dd.Float) {
	for _, own := range c.weights {
		weight = weight.Add(own)
	}
	return weight
}

// centre returns the mean of all the rows. It is summed about the first class's mean,
// so it is exact for a feature whose means are all equal.
func (c classMeans) centre(backend *micro.Backend) ddvec.Vector {
	centre, offset := newPairs(c.means.Hi.Cols), newPairs(c.means.Hi.Cols)
	first, total := c.means.Row(0), c.total()
	for k, weight := range c.weights {
		backend.ScaleAddPairs(offset, c.means.Row(k), first, dd.Of(-1))
		backend.ScaleAddPairs(centre, centre, offset, weight.Div(total))
	}
	backend.AddPairs(centre, first)
	return centre
}

// addBetween adds sign·Σₖ wₖ(μₖ − μ)(μₖ − μ)ᵀ, the scatter between the classes, to the
// upper half of dst.
func (c classMeans) addBetween(e linalg.Engine, dst ddmat.Matrix, sign float64) {
	backend, classes, size := workers.Kernels(e), len(c.weights), c.means.Hi.Cols
	centre := c.centre(backend)
	offsets, weighted := ddmat.New(classes, size, true), ddmat.New(classes, size, true)
	for k, weight := range c.weights {
		backend.ScaleAddPairs(offsets.Row(k), c.means.Row(k), centre, dd.Of(-1))
		backend.ScaleAddPairs(weighted.Row(k), ddvec.Vector{}, offsets.Row(k), weight)
	}
	ddmat.MulAdd(e, ddmat.Product{C: dst, A: weighted, B: offsets, Sign: sign, Upper: true})
}

// midpointScore returns −w·(a + b)/2, the intercept that gives a score of zero midway
// between two points.
func midpointScore(backend *micro.Backend, w, a, b ddvec.Vector) dd.Float {
	return backend.DotPairs(w, a).Add(backend.DotPairs(w, b)).Mul(dd.Of(-0.5))
}
