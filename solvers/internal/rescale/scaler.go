package rescale

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A Scaler applies a feature map's pending scaling in double-double: a row x, as the
// map expands it, becomes (x − origin)∘factors.
type Scaler struct {
	Backend         *micro.Backend
	Origin, Factors ddvec.Vector
	Divisors        []float64 // nil if they are all 1
}

// New returns the scaler for so many features.
func New(backend *micro.Backend, scaling features.Scaling, size int) Scaler {
	vectors := ddmat.New(2, size, true)
	s := Scaler{Backend: backend, Origin: vectors.Row(0), Factors: vectors.Row(1), Divisors: scaling.Divisor}
	copy(s.Origin.Hi, scaling.Mean)
	copy(s.Origin.Lo, scaling.MeanLow)
	for j := range size {
		if _, divisor := scaling.At(j); divisor == 1 {
			s.Factors.Hi[j] = 1
		} else {
			s.Factors.Set(j, dd.Of(divisor).Inverse())
		}
	}
	return s
}

// Apply scales a row in place.
func (s Scaler) Apply(row ddvec.Vector) {
	s.Backend.ScaleAddDD(row, row, s.Origin, dd.Of(-1))
	if s.Divisors != nil {
		s.Backend.MulAddDD(row, ddvec.Vector{}, row, s.Factors)
	}
}

// Undo returns scaled rows in the units in which they were stored.
func (s Scaler) Undo(rows ddmat.Matrix) ddmat.Matrix {
	stored := ddmat.New(rows.Hi.Rows, rows.Hi.Cols, true)
	for i := range rows.Hi.Rows {
		if s.Divisors == nil {
			s.Backend.ScaleAddDD(stored.Row(i), s.Origin, rows.Row(i), dd.Of(1))
		} else {
			s.Backend.MulAddDD(stored.Row(i), s.Origin, rows.Row(i), ddvec.Vector{Hi: s.Divisors})
		}
	}
	return stored
}

// Extents returns the largest magnitude that each column of some scaled rows had before it
// was centred, which is the size at which scoring meets it.
func (s Scaler) Extents(scaled linalg.Dense) []float64 {
	extents := ColumnExtents(scaled)
	for j := range extents {
		extents[j] += math.Abs(s.Origin.Hi[j]) * s.Factors.Hi[j]
	}
	return extents
}

// FarFromZero reports whether a column's centre so dwarfs its spread that float64
// products must be taken about that centre, or else they cancel.
func FarFromZero(centre, spread float64) bool {
	const maxRatio = 1e4 // which costs a product four of its digits
	return math.Abs(centre) > maxRatio*spread
}

// CentresFarFromZero reports whether a scaling takes some such centre from a column.
func CentresFarFromZero(scaling features.Scaling) bool {
	for j := range scaling.Mean {
		if FarFromZero(scaling.At(j)) {
			return true
		}
	}
	return false
}

// ColumnExtents returns the largest magnitude in each column.
func ColumnExtents(a linalg.Dense) []float64 {
	largest := memory.Aligned[float64](a.Cols)
	for k := range a.Rows {
		for j, x := range a.Row(k) {
			if size := math.Abs(x); size > largest[j] {
				largest[j] = size
			}
		}
	}
	return largest
}

// Symmetric replaces the upper half of A with that of common·D⁻¹AD⁻¹, where D holds
// a scaling's divisors.
func Symmetric(backend *micro.Backend, a ddmat.Matrix, scaling features.Scaling, common dd.Float) {
	n := a.Hi.Rows
	factors := New(backend, scaling, n).Factors
	for i := range n {
		// Whole vectors are quicker than a ragged end, so the row starts a little before the diagonal.
		const lanes = 8
		shortfall := -(n - i) & (lanes - 1)
		from := i - min(i, shortfall)
		row := a.Row(i).Slice(from, n)
		backend.MulAddDD(row, ddvec.Vector{}, row, factors.Slice(from, n))
		backend.ScaleAddDD(row, ddvec.Vector{}, row, factors.At(i).Mul(common))
	}
}

// Columns returns x with each column times its factor, as a view and a common
// factor. Kernels shift columns as they read them, but only a copy can scale each.
func Columns(x linalg.View, factors []float64) (linalg.View, float64) {
	if floats.Min(factors) == floats.Max(factors) {
		return x, factors[0]
	}
	scaled := x.Clone()
	for i := range scaled.Rows {
		floats.Mul(scaled.Row(i), factors)
	}
	return scaled.View(), 1
}
