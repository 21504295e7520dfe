package sums

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// An Origin is a point from which features and targets are measured.
// A nil part is zero.
type Origin struct{ Features, Targets []dd.Float }

// Centre returns the means of the features and of the outputs.
func (s *Sums) Centre() Origin {
	o := Origin{Features: s.Mean(0), Targets: make([]dd.Float, s.Outputs.Hi.Rows-1)}
	for k := range o.Targets {
		o.Targets[k] = s.Outputs.At(1+k, 0).Div(s.Weight()).Add(dd.Of(s.targetShift(k)))
	}
	return o
}

func (s *Sums) targetShift(k int) float64 {
	if k < len(s.TargetShift) {
		return s.TargetShift[k]
	}
	return 0
}

// offset returns δ, which moves the features from the shift to the origin.
func (s *Sums) offset(origin []dd.Float) ddvec.Vector {
	delta := ddmat.NewVector(len(s.Shift))
	for j, shift := range s.Shift {
		if origin == nil {
			delta.Hi[j] = shift
		} else {
			delta.Set(j, dd.Of(shift).Sub(origin[j]))
		}
	}
	return delta
}

// GramAbout sets the upper half of dst to the Gram matrix of the features,
// measured from origin. If add is set, it adds that to dst instead. Dst may be Gram.
//
// With s = Σ w·x, moving x by δ adds sδᵀ + δtᵀ, where t = s + Σ w·δ is zero about
// the mean. That is done in double-double, which holds centred byte sums exactly
// to far below one unit.
func (s *Sums) GramAbout(e linalg.Engine, dst ddmat.Matrix, origin []dd.Float, add bool) {
	backend, size := workers.Kernels(e), len(s.Shift)
	sum := s.Cross.Row(0)
	delta := s.offset(origin)
	moved := ddmat.NewVector(size) // t
	backend.ScaleAddDD(moved, sum, delta, s.Weight())
	shifts := slices.ContainsFunc(delta.Hi, func(x float64) bool { return x != 0 })
	centres := true // t is zero but for rounding
	for j, t := range moved.Hi {
		centres = centres && math.Abs(t) <= 0x1p-102*math.Abs(sum.Hi[j])
	}

	batch := max(1<<15/size, 16)
	workers.Of(e).Batches(size, batch, func(first, end int) {
		scratch := ddmat.NewVector(size)
		for i := first; i < end; i++ {
			from := i - min(i, -(size-i)&7) // whole vectors are quicker than a ragged end
			row := s.Gram.Row(i).Slice(from, size)
			out := dst.Row(i).Slice(from, size)
			if add && !shifts {
				backend.ScaleAddDD(out, out, row, dd.Of(1))
				continue
			}
			partial := scratch.Slice(from, size)
			if add {
				backend.ScaleAddDD(partial, out, row, dd.Of(1))
				row = partial
			}
			if shifts && !centres {
				backend.ScaleAddDD(partial, row, moved.Slice(from, size), delta.At(i))
				row = partial
			}
			if shifts {
				backend.ScaleAddDD(out, row, delta.Slice(from, size), sum.At(i))
			} else {
				out.CopyFrom(row)
			}
		}
	})
}

// CrossAbout returns Cross and Outputs as they would be about an origin.
//
// Moving x by δ adds δ·Σ w·y to Σ w·yx. Moving y by η then adds η·Σ w·x to that, η·Σ w to Σ w·y,
// and η times the total of the old and the new Σ w·y to Σ w·y².
func (s *Sums) CrossAbout(e linalg.Engine, origin Origin) (cross, outputs ddmat.Matrix) {
	backend := workers.Kernels(e)
	delta, weight := s.offset(origin.Features), s.Weight()
	cross = ddmat.New(s.Cross.Hi.Rows, len(s.Shift), true)
	outputs = ddmat.New(s.Cross.Hi.Rows, 2, true)
	for k := range cross.Hi.Rows {
		sum, squares := s.Outputs.At(k, 0), s.Outputs.At(k, 1)
		backend.ScaleAddDD(cross.Row(k), s.Cross.Row(k), delta, sum)
		if k > 0 {
			eta := dd.Of(s.targetShift(k - 1))
			if origin.Targets != nil {
				eta = eta.Sub(origin.Targets[k-1])
			}
			backend.ScaleAddDD(cross.Row(k), cross.Row(k), cross.Row(0), eta)
			moved := sum.Add(weight.Mul(eta))
			squares = squares.Add(eta.Mul(sum.Add(moved)))
			sum = moved
		}
		outputs.Set(k, 0, sum)
		outputs.Set(k, 1, squares)
	}
	return cross, outputs
}
