package moments

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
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

// findNoise fills in the columns' squares and noise, given the relative rounding of the stored values.
func (c Scatter) findNoise(m features.Map, stored float64, mean []dd.Float) {
	weight := c.Weight.Hi
	for j, relative := range c.relativeErrors(m, stored, mean) {
		size := math.Hypot(mean[j].Hi, c.deviation(j))
		level := rounding.Level(relative, mean[j].Hi, c.deviation(j))
		c.Columns[j].Squares = weight * size * size
		c.Columns[j].Noise = weight * level * level
	}
}

// deviation returns the standard deviation of column j.
func (c Scatter) deviation(j int) float64 {
	return math.Sqrt(max(c.Matrix.Hi.At(j, j), 0) / c.Weight.Hi)
}

// relativeErrors returns that of each feature. A product's is the sum of its factors', and
// centring an input magnifies the input's own.
func (c Scatter) relativeErrors(m features.Map, stored float64, mean []dd.Float) []float64 {
	relative := slices.Repeat([]float64{stored}, len(mean))
	if !m.Stages().Rounds() {
		return relative
	}
	ofInputs := make([]float64, m.Stages().Factors())
	for j := range ofInputs {
		centre, divisor := m.Scaling.At(j)
		if size := math.Hypot(mean[j].Hi, c.deviation(j)); size > 0 {
			uncentred := math.Hypot(mean[j].Hi+centre/divisor, c.deviation(j))
			ofInputs[j] = rounding.Relative(stored) * uncentred / size
		}
	}
	for j, powers := range m.Stages().Exponents() {
		relative[j] = 0
		for input, power := range powers {
			relative[j] += float64(power) * ofInputs[input]
		}
	}
	return relative
}

// Pick returns a copy of the listed columns, which ascend, with or without low words.
func (c Scatter) Pick(columns []int, precise bool) Scatter {
	part := c
	part.Matrix = ddmat.New(len(columns), len(columns), precise)
	part.Columns = nil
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
