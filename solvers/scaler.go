package solvers

import (
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A scaler applies a feature map's pending scaling in double-double: a row x, as the
// map expands it, becomes (x − origin)∘factors.
type scaler struct {
	backend         *micro.Backend
	origin, factors ddvec.Vector
	divisors        []float64 // nil if they are all 1
}

func newScaler(backend *micro.Backend, scaling features.Scaling, size int) scaler {
	vectors := ddmat.New(2, size, true)
	s := scaler{backend: backend, origin: vectors.Row(0), factors: vectors.Row(1), divisors: scaling.Divisor}
	copy(s.origin.Hi, scaling.Mean)
	copy(s.origin.Lo, scaling.MeanLow)
	for j := range size {
		if _, divisor := scaling.At(j); divisor == 1 {
			s.factors.Hi[j] = 1
		} else {
			s.factors.Set(j, dd.Of(divisor).Inverse())
		}
	}
	return s
}

// apply scales a row in place.
func (s scaler) apply(row ddvec.Vector) {
	s.backend.ScaleAddPairs(row, row, s.origin, dd.Of(-1))
	if s.divisors != nil {
		s.backend.MulAddPairs(row, ddvec.Vector{}, row, s.factors)
	}
}

// undo returns scaled rows in the units in which they were stored.
func (s scaler) undo(rows ddmat.Matrix) ddmat.Matrix {
	stored := ddmat.New(rows.Hi.Rows, rows.Hi.Cols, true)
	for i := range rows.Hi.Rows {
		if s.divisors == nil {
			s.backend.ScaleAddPairs(stored.Row(i), s.origin, rows.Row(i), dd.Of(1))
		} else {
			s.backend.MulAddPairs(stored.Row(i), s.origin, rows.Row(i), ddvec.Vector{Hi: s.divisors})
		}
	}
	return stored
}

// extents returns the largest magnitude that each column of some scaled rows had before it
// was centred, which is the size at which scoring meets it.
func (s scaler) extents(scaled linalg.Dense) []float64 {
	extents := columnExtents(scaled)
	for j := range extents {
		extents[j] += math.Abs(s.origin.Hi[j]) * s.factors.Hi[j]
	}
	return extents
}

// farFromZero reports whether a column's centre so dwarfs its spread that float64
// products must be taken about that centre, or else they cancel.
func farFromZero(centre, spread float64) bool { return math.Abs(centre) > 1e4*spread }

// centresFarFromZero reports whether a scaling takes some such centre from a column.
func centresFarFromZero(scaling features.Scaling) bool {
	for j := range scaling.Mean {
		if farFromZero(scaling.At(j)) {
			return true
		}
	}
	return false
}

func newPairs(n int) ddvec.Vector { return ddmat.New(1, n, true).Row(0) }
