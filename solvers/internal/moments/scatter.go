package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/rounding"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/sums"
)

// A Scatter is S = Σ w·(x − μ)(x − μ)ᵀ, over features whose scaling is still pending.
// It is the one judge of which features are constant or dependent.
type Scatter struct {
	Matrix    ddmat.Matrix // the upper half
	Weight    dd.Float
	Precision sums.Precision // of the sums that it came from
	Columns   []Column
}

// A Column is what is known of one feature, besides its place in the matrix.
// Each of the squares is summed over the rows, as the diagonal is.
type Column struct {
	Feature int     // its number
	Squares float64 // Σ w·x², about zero
	Summed  float64 // the diagonal as it was when it was rounded
	Noise   float64 // what the rounding of stored values can give to the diagonal
}

// NewScatter sets matrix to the scatter of summed rows about their mean.
// It may be the sums' own Gram matrix, which is then lost.
func NewScatter(e linalg.Engine, s *sums.Sums, matrix ddmat.Matrix) Scatter {
	c := Scatter{Matrix: matrix, Weight: s.Weight(), Precision: s.Precision, Columns: make([]Column, len(s.Shift))}
	for j := range c.Columns {
		c.Columns[j] = Column{Feature: j, Summed: s.Gram.Hi.At(j, j)}
	}
	mean := s.Mean(0)
	s.GramAbout(e, matrix, mean, false)
	c.findNoise(s.Features, s.Rounding, mean)
	return c
}

// findNoise fills in the columns' squares and noise. A product's relative error is the
// sum of its factors', and centring an input magnifies the input's own.
func (c *Scatter) findNoise(m features.Map, stored float64, mean []dd.Float) {
	weight := c.Weight.Hi
	deviation := func(j int) float64 { return math.Sqrt(max(c.Matrix.Hi.At(j, j), 0) / weight) }
	relative := slices.Repeat([]float64{stored}, len(mean))
	if m.Stages().Rounds() {
		ofInputs := make([]float64, m.Inputs)
		for j := range ofInputs {
			centre, divisor := m.Scaling.At(j)
			if size := math.Hypot(mean[j].Hi, deviation(j)); size > 0 {
				uncentred := math.Hypot(mean[j].Hi+centre/divisor, deviation(j))
				ofInputs[j] = rounding.Relative(stored) * uncentred / size
			}
		}
		for j, powers := range m.Stages().Exponents() {
			relative[j] = 0
			for input, power := range powers {
				relative[j] += float64(power) * ofInputs[input]
			}
		}
	}
	for j := range c.Columns {
		size, level := math.Hypot(mean[j].Hi, deviation(j)), rounding.Level(relative[j], mean[j].Hi, deviation(j))
		c.Columns[j].Squares, c.Columns[j].Noise = weight*size*size, weight*level*level
	}
}

// isConstant reports whether column j is surely constant, even if the sums erred.
func (c Scatter) isConstant(j int) bool {
	column := c.Columns[j]
	return c.Matrix.Hi.At(j, j)+ladder.UnitOf(c.Precision)*column.Summed <= column.Noise
}

// Varying returns the columns that are not surely constant.
func (c Scatter) Varying() (columns []int) {
	for j := range c.Columns {
		if !c.isConstant(j) {
			columns = append(columns, j)
		}
	}
	return columns
}

// Independent returns the columns that are neither constant nor dependent on those
// before them. The scatter must be in double-double, or [Scatter.ShowsNoise].
//
// A column is dependent if it has a mix Xβ with earlier ones that is no more than their
// rounding: βᵀSβ ≤ βᵀNβ, for the diagonal matrix N of noise. That is just when its pivot
// in the Cholesky factor of S − N is not positive.
func (c Scatter) Independent(e linalg.Engine) (columns []int) {
	varying := c.Varying()
	less := c.Pick(varying, true)
	for j, column := range less.Columns {
		less.Matrix.Set(j, j, less.Matrix.At(j, j).Sub(dd.Of(column.Noise)))
	}
	ddmat.SkippingCholesky(e, less.Matrix)
	for i, j := range varying {
		if less.Matrix.Hi.At(i, i) > 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

// ShowsNoise reports whether the sums' own errors are slight beside the rounding of the stored
// values, so that they can tell which columns are dependent.
func (c Scatter) ShowsNoise() bool {
	return !slices.ContainsFunc(c.Columns, func(column Column) bool {
		return !(100*ladder.UnitOf(c.Precision)*column.Summed <= column.Noise)
	})
}

// Suspects returns those of the listed columns that float64 sees in some mix that all but
// vanishes. Dependence is mostly among a few, which double-double can then settle alone.
func (c Scatter) Suspects(e linalg.Engine, listed []int) (columns []int) {
	// A trace of ridge lets the factorization pass over dependent columns.
	const ridge, weakShare, leastPart = 1e-13, 1e-9, 1e-5
	u, lengths := c.Pick(listed, false).Matrix.Hi, make([]float64, len(listed))
	for i := range listed {
		lengths[i] = math.Sqrt(u.At(i, i))
		u.Row(i)[i] *= 1 + ridge
	}
	factor, err := e.Cholesky(u, linalg.Upper)
	if err != nil {
		return listed
	}
	weak := slices.DeleteFunc(indices.Sequence(len(listed)), func(i int) bool {
		return u.At(i, i) > math.Sqrt(weakShare)*lengths[i]
	})

	// The mix that leaves pivot i solves Uβ = Uᵢᵢeᵢ. Here its own column has length 1.
	mixes := linalg.NewDense(len(listed), len(weak))
	for n, i := range weak {
		mixes.Row(i)[n] = u.At(i, i) / lengths[i]
	}
	e.SolveLeft(factor, mixes)
	for i, j := range listed {
		if len(weak) > 0 && floats.Norm(mixes.Row(i), math.Inf(1))*lengths[i] > leastPart {
			columns = append(columns, j)
		}
	}
	return columns
}

// Pick returns a copy of the listed columns, which ascend, with or without low words.
func (c Scatter) Pick(columns []int, precise bool) Scatter {
	part := c
	part.Matrix, part.Columns = ddmat.New(len(columns), len(columns), precise), nil
	for _, j := range columns {
		part.Columns = append(part.Columns, c.Columns[j])
	}
	CopyUpper(part.Matrix.Hi, c.Matrix.Hi, columns)
	if precise {
		CopyUpper(part.Matrix.Lo, c.Matrix.Lo, columns)
	}
	return part
}

// CopyUpper sets the upper half of dst to the listed rows and columns of src, which ascend.
func CopyUpper(dst, src linalg.Dense, listed []int) {
	for i, from := range listed {
		row, source := dst.Row(i)[i:], src.Row(from)
		for n, j := range listed[i:] {
			row[n] = source[j]
		}
	}
}

// Overflowed returns the first column whose sums are out of range, or −1.
// Only the powers of inputs get this far.
func (c Scatter) Overflowed() int {
	return slices.IndexFunc(c.Columns, func(column Column) bool {
		return !(column.Summed < ladder.MaxDiagonal)
	})
}

// Without returns the numbers of a list that are not in another, which ascends.
func Without(list, others []int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(j int) bool {
		_, found := slices.BinarySearch(others, j)
		return found
	})
}
