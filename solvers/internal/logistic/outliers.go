package logistic

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// An outlier's loss is a wall: flat where the row is well classified, and sheer beyond. L-BFGS
// crawls along such walls. So it first solves with each outlier pulled in towards the origin,
// and then lets them out in stages, each of which starts near its minimum.
type outliers struct {
	rows   []int     // ascending
	excess []float64 // how many times too far out each one is
	reach  float64   // the most excess that this stage leaves them
}

// findOutliers returns the rows that lie far beyond the typical one, with each column in units
// of its spread in a sample.
func (o *objective) findOutliers() outliers {
	const far = 30 // times the typical distance
	if o.stored.X.IsBytes() {
		return outliers{}
	}
	lengths := o.distancesFromOrigin()
	found := outliers{reach: 1}
	limit := far * medianAboveZero(slices.Clone(lengths))
	for i, length := range lengths {
		if length > limit {
			found.rows = append(found.rows, i)
			found.excess = append(found.excess, length/limit)
		}
	}
	return found
}

// distancesFromOrigin returns the length of each row, with each column in units of its spread.
func (o *objective) distancesFromOrigin() []float64 {
	const chunk, chunksPerTask = 64, 16 // a chunk is the rows that are copied at a time
	n, size := o.rows.Len(), len(o.origin)
	factors := o.inverseSpreads()
	centred := o.stored.X.Shifted(o.origin)
	lengths := make([]float64, n)
	workers.Of(o.Engine).Batches(n, chunksPerTask*chunk, func(from, to int) {
		rows := linalg.NewDense(min(chunk, to-from), size)
		for ; from < to; from += chunk {
			rows.Rows = min(chunk, to-from)
			rows.CopyFrom(centred.Slice(from, from+rows.Rows, 0, size))
			for i := range rows.Rows {
				floats.Mul(rows.Row(i), factors)
				lengths[from+i] = math.Sqrt(floats.Dot(rows.Row(i), rows.Row(i)))
			}
		}
	})
	return lengths
}

// inverseSpreads returns one over each column's typical distance from the origin. A column that
// does not vary in the sample is taken to be like the others.
func (o *objective) inverseSpreads() []float64 {
	columns := o.sampleColumns()
	spreads := make([]float64, columns.Rows)
	for j := range spreads {
		column := columns.Row(j)
		for i, x := range column {
			column[i] = math.Abs(x - o.origin[j])
		}
		spreads[j] = medianAboveZero(column)
	}
	typical := medianAboveZero(slices.Clone(spreads))
	for j, spread := range spreads {
		spreads[j] = 1 / cmp.Or(spread, typical, 1)
	}
	return spreads
}

// medianAboveZero sorts numbers that are not negative, and returns the median of those that are
// positive, or else zero.
func medianAboveZero(numbers []float64) float64 {
	slices.Sort(numbers)
	first := slices.IndexFunc(numbers, func(x float64) bool { return x > 0 })
	if first < 0 {
		return 0
	}
	return numbers[(first+len(numbers)-1)/2]
}

// pulledIn reports whether any outlier is short of its true place.
func (o outliers) pulledIn() bool { return len(o.rows) > 0 && o.reach < floats.Max(o.excess) }

// each visits the outliers among so many rows from the first, with the factor that pulls each in.
func (o outliers) each(first, rows int, visit func(i int, factor float64)) {
	n, _ := slices.BinarySearch(o.rows, first)
	for ; n < len(o.rows) && o.rows[n] < first+rows; n++ {
		visit(o.rows[n]-first, min(o.reach/o.excess[n], 1))
	}
}

// pullIn multiplies the outliers' scores in a batch, or their derivatives, by their factors.
func (o outliers) pullIn(b batch) {
	o.each(b.first, b.scores.Cols, func(i int, factor float64) {
		for k := range b.scores.Rows {
			b.scores.Row(k)[i] *= factor
		}
	})
}

// pullInWeights scales the rows' weights, so that sums of squares of the true
// rows are those of the rows as they are pulled in.
func (o outliers) pullInWeights(weights []float64) {
	o.each(0, len(weights), func(i int, factor float64) { weights[i] *= factor * factor })
}
