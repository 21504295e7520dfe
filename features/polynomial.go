package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Monomials are in scikit-learn's order: by degree, and then with earlier inputs
// first. For inputs a and b that is 1, a, b, a², ab, b², a³, and so on. So the
// features of each order begin those of the next.

func countMonomials(inputs, order int) float64 {
	count := 1.0
	for k := 1; k <= min(order, inputs); k++ {
		count = math.Round(count * float64(max(order, inputs)+k) / float64(k))
	}
	return count
}

// Monomials returns how many monomials of degree at most order there are in so
// many inputs, the constant included. It saturates at 2³⁰.
func Monomials(inputs, order int) int {
	if order < 0 {
		return 0
	}
	return int(min(countMonomials(inputs, order), 1<<30))
}

// A run makes consecutive features, each an input times an earlier feature.
type run struct{ input, from, count int }

// productRuns returns the runs that make the features after the inputs themselves.
// Input i multiplies those of the degree below that hold no earlier input.
func productRuns(inputs, order int) []run {
	starts, size := make([]int, inputs), inputs
	for i := range starts {
		starts[i] = i
	}
	runs := make([]run, 0, inputs*max(order-1, 0))
	for range order - 1 {
		end := size
		for i, from := range starts {
			runs = append(runs, run{i, from, end - from})
			starts[i] = size
			size += end - from
		}
	}
	return runs
}

// Exponents returns, for each monomial from the constant on, the power of each input.
func Exponents(inputs, order int) [][]int {
	powers := make([][]int, Monomials(inputs, order))
	for n := range powers {
		powers[n] = make([]int, inputs)
		if n > 0 && n <= inputs {
			powers[n][n-1] = 1
		}
	}
	next := 1 + inputs
	for _, r := range productRuns(inputs, order) {
		for _, parent := range powers[1+r.from:][:r.count] {
			copy(powers[next], parent)
			powers[next][r.input]++
			next++
		}
	}
	return powers
}

// byFeature returns the polynomial features of a few rows, as the transpose of a
// matrix with a row for each feature. That makes every product a long vector.
func (m Map) byFeature(backend *micro.Backend, x linalg.View, runs []run, buffer []float64) linalg.View {
	rows, _ := x.Dims()
	out := ddmat.Over(buffer, m.Size(), rows, false).Hi
	out.Slice(0, m.Inputs, 0, rows).CopyFrom(x.T())
	for j := range m.Inputs {
		mean, divisor := m.Scaling.At(j)
		low, row := m.Scaling.Centre(j).Lo, out.Data[j*out.Stride:][:out.Stride]
		for i := 0; i < rows && (mean != 0 || divisor != 1); i++ {
			row[i] = (row[i] - mean - low) / divisor
		}
		clear(row[rows:])
	}
	next := m.Inputs
	for _, r := range runs {
		backend.ScaleColumns(out.Data[next*out.Stride:], out.Data[r.from*out.Stride:], out.Data[r.input*out.Stride:], r.count, rows, out.Stride)
		next += r.count
	}
	return out.View().T()
}

// ScaleDD sets row j of dst to input j of the rows x, scaled in double-double.
func (m Map) ScaleDD(backend *micro.Backend, dst ddmat.Matrix, x linalg.View) {
	dst.SetView(x.T())
	for j := range m.Inputs {
		row := dst.Row(j)
		mean, divisor := m.Scaling.At(j)
		for i := 0; mean != 0 && i < len(row.Hi); i++ {
			row.Set(i, dd.Of(row.Hi[i]).Sub(m.Scaling.Centre(j)))
		}
		if divisor != 1 {
			backend.ScaleAddPairs(row, ddvec.Vector{}, row, dd.Of(divisor).Inverse())
		}
	}
}

// MultiplyOut fills in the rows of dst after the first inputs, so that it has a
// row for each monomial but the constant.
func MultiplyOut(backend *micro.Backend, dst ddmat.Matrix, inputs, order int) {
	next := inputs
	for _, r := range productRuns(inputs, order) {
		for n := range r.count {
			backend.MulAddPairs(dst.Row(next), ddvec.Vector{}, dst.Row(r.from+n), dst.Row(r.input))
			next++
		}
	}
}

// ExpandDD sets dst to what [Map.Expand] returns, in double-double.
func (m Map) ExpandDD(e linalg.Engine, dst ddmat.Matrix, x linalg.View) {
	if m.Order == 0 {
		dst.SetView(m.Expand(e, x, nil))
		return
	}
	// With a row for each feature, every product is a long vector.
	const batch = 64
	rows, size := dst.Hi.Rows, m.Size()
	scratch := ddmat.New(size, min(batch, rows), true)
	for from := 0; from < rows; from += batch {
		to := min(from+batch, rows)
		byFeature := scratch.Slice(0, size, 0, to-from)
		m.ScaleDD(workers.Kernels(e), byFeature.Slice(0, m.Inputs, 0, to-from), x.Slice(from, to, 0, m.Inputs))
		MultiplyOut(workers.Kernels(e), byFeature, m.Inputs, m.Order)
		dst.Slice(from, to, 0, size).CopyFrom(byFeature, true)
	}
}

// Names returns the features' names, given the inputs'. Those default to x1, x2
// and so on.
func (m Map) Names(inputs []string) []string {
	var names []string
	if m.Conv == nil {
		names = slices.Clone(inputs)
	}
	for j := len(names); j < m.Inputs && m.Conv == nil; j++ {
		names = append(names, fmt.Sprint("x", j+1))
	}
	for _, r := range productRuns(m.Inputs, max(m.Order, 1)) {
		for _, parent := range names[r.from:][:r.count] {
			names = append(names, names[r.input]+"·"+parent)
		}
	}
	for j := len(names); j < m.Size(); j++ {
		names = append(names, fmt.Sprint("feature ", j+1))
	}
	return names[:m.Size()]
}
