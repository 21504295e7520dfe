package moments

import (
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/sums"
)

// ClassMeans are the mean of each class's features, and each class's weight.
type ClassMeans struct {
	Means   ddmat.Matrix // a row for each class
	Weights []dd.Float
}

// MeansOf returns the means of the classes in some sums, in order, with their scaling
// still pending. No class may be in two of the sums.
func MeansOf(backend *micro.Backend, parts ...*sums.Sums) ClassMeans {
	var c ClassMeans
	for _, s := range parts {
		for k := range s.Classes {
			c.Weights = append(c.Weights, s.Outputs.At(1+k, 0)) // output 0 is the constant
		}
	}
	c.Means = ddmat.New(len(c.Weights), len(parts[0].Shift), true)
	row := 0
	for _, s := range parts {
		for k := range s.Classes {
			// The sums are about a shift: μₖ = shift + Σ w·(x − shift) / Σ w.
			shift := ddvec.Vector{Hi: s.Shift}
			backend.ScaleAddDD(c.Means.Row(row), shift, s.Cross.Row(1+k), c.Weights[row].Inverse())
			row++
		}
	}
	return c
}

// Scaled returns a copy with the scaling applied.
func (c ClassMeans) Scaled(s rescale.Scaler) ClassMeans {
	means := ddmat.New(c.Means.Hi.Rows, c.Means.Hi.Cols, true)
	for k := range c.Weights {
		means.Row(k).CopyFrom(c.Means.Row(k))
		s.Apply(means.Row(k))
	}
	return ClassMeans{means, c.Weights}
}

// Total returns the weight of all the classes.
func (c ClassMeans) Total() (weight dd.Float) {
	for _, own := range c.Weights {
		weight = weight.Add(own)
	}
	return weight
}

// Centre returns the mean of all the rows. It is summed about the first class's mean,
// so it is exact for a feature whose means are all equal.
func (c ClassMeans) Centre(backend *micro.Backend) ddvec.Vector {
	centre, offset := ddmat.NewVector(c.Means.Hi.Cols), ddmat.NewVector(c.Means.Hi.Cols)
	first := c.Means.Row(0)
	total := c.Total()
	for k, weight := range c.Weights {
		backend.ScaleAddDD(offset, c.Means.Row(k), first, dd.Of(-1))
		backend.ScaleAddDD(centre, centre, offset, weight.Div(total))
	}
	backend.AddDD(centre, first)
	return centre
}

// AddBetween adds sign·Σₖ wₖ(μₖ − μ)(μₖ − μ)ᵀ, the scatter between the classes, to the
// upper half of dst.
func (c ClassMeans) AddBetween(e linalg.Engine, dst ddmat.Matrix, sign float64) {
	backend, classes, size := workers.Kernels(e), len(c.Weights), c.Means.Hi.Cols
	centre := c.Centre(backend)
	offsets, weighted := ddmat.New(classes, size, true), ddmat.New(classes, size, true)
	for k, weight := range c.Weights {
		backend.ScaleAddDD(offsets.Row(k), c.Means.Row(k), centre, dd.Of(-1))
		backend.ScaleAddDD(weighted.Row(k), ddvec.Vector{}, offsets.Row(k), weight)
	}
	ddmat.MulAdd(e, ddmat.Product{C: dst, A: weighted, B: offsets, Sign: sign, Upper: true})
}
