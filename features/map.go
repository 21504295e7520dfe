package features

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// MaxOrder is the highest order of polynomial.
const MaxOrder = 1000

// The range of divisors whose squares stay well inside float64's.
const minDivisor, maxDivisor = 1e-150, 1e150

// A Map turns inputs into features: it scales them, and then it may expand them.
type Map struct {
	Inputs  int
	Scaling Scaling
	Order   int // of the polynomial, or zero
	Conv    *Convolution
}

var errConvAlone = errors.New("--conv works on the pixels as they are, so --scale and --order do not apply with it")

// Check returns an error if the map is inconsistent or too large.
func (m Map) Check() error {
	s := m.Scaling
	switch {
	case m.Inputs < 1 || m.Inputs > limits.MaxColumns:
		return fmt.Errorf("there are %d inputs, and the limit is from 1 to %d", m.Inputs, limits.MaxColumns)
	case m.Order < 0 || m.Order > MaxOrder:
		return fmt.Errorf("the order is %d, and the limit is from 1 to %d", m.Order, MaxOrder)
	case !s.fits(m.Inputs):
		return errors.New("the scaling does not fit the inputs")
	case slices.ContainsFunc(s.Divisor, func(d float64) bool { return !(d >= minDivisor && d <= maxDivisor) }):
		return errors.New("a scale, or a column's standard deviation, is not between 1e-150 and 1e150; use other units")
	}
	if m.Conv != nil {
		if m.Order != 0 || s.Divisor != nil || s.Mean != nil {
			return errConvAlone
		}
		return m.Conv.check(m.Inputs)
	}
	if size := countMonomials(m.Inputs, m.Order) - 1; size > limits.MaxColumns {
		return fmt.Errorf("order %d on %d inputs makes %.4g features, and the limit is %d; use a lower --order (--orders, in a sweep) or fewer --columns",
			m.Order, m.Inputs, size, limits.MaxColumns)
	}
	return nil
}

// Expands reports whether the features are more than scaled inputs.
func (m Map) Expands() bool { return m.Order > 0 || m.Conv != nil }

// Size returns the number of features. A polynomial's constant is not one.
func (m Map) Size() int {
	if m.Order > 0 {
		return Monomials(m.Inputs, m.Order) - 1
	}
	if m.Conv != nil {
		return m.Conv.Size
	}
	return m.Inputs
}

// Pending returns the scaling that [Map.Expand] leaves to its caller: all of it
// if the map does not expand, and otherwise none.
func (m Map) Pending() Scaling {
	if m.Expands() {
		return Scaling{}
	}
	return m.Scaling
}

// Equal reports whether two maps give the same features.
func (m Map) Equal(other Map) bool {
	same := m.Inputs == other.Inputs && m.Order == other.Order && reflect.DeepEqual(m.Conv, other.Conv)
	for j := 0; same && j < m.Inputs; j++ {
		_, divisor := m.Scaling.At(j)
		_, otherDivisor := other.Scaling.At(j)
		same = m.Scaling.Centre(j) == other.Scaling.Centre(j) && divisor == otherDivisor
	}
	return same
}

// Clone returns a copy that shares no memory with m.
func (m Map) Clone() Map {
	m.Scaling = Scaling{slices.Clone(m.Scaling.Mean), slices.Clone(m.Scaling.MeanLow), slices.Clone(m.Scaling.Divisor)}
	if m.Conv != nil {
		m.Conv = new(*m.Conv)
		m.Conv.Filters = slices.Clone(m.Conv.Filters)
	}
	return m
}

// A Buffer is memory that [Map.Expand] uses again, for the same map. Its zero value is ready.
type Buffer stage.Buffer

// Expand returns the features of the rows x, but for any [Map.Pending] scaling.
// They are valid until the buffer is used again. It may be nil.
func (m Map) Expand(e linalg.Engine, x linalg.View, buffer *Buffer) linalg.View {
	if !m.Expands() {
		return x
	}
	rows, _ := x.Dims()
	size := m.Size()
	if buffer == nil {
		buffer = new(Buffer)
	}
	if m.Conv != nil {
		if cap(buffer.Bytes) < rows*size {
			buffer.Bytes = memory.Aligned[uint8](rows * size)
		}
		m.Conv.apply(e, buffer.Bytes[:rows*size], x, &buffer.Spare)
		return linalg.NewView(buffer.Bytes[:rows*size], rows, size)
	}
	out := linalg.Dense{Rows: rows, Cols: size, Stride: size, Data: buffer.take(rows * size)}
	const batch = 56
	runs := productRuns(m.Inputs, m.Order)
	workers.Of(e).Batches(rows, batch, func(from, to int) {
		scratch := memory.Borrow(ddmat.Size(size, batch, false))
		defer scratch.Release()
		out.Slice(from, to, 0, size).CopyFrom(m.byFeature(workers.Kernels(e), x.Slice(from, to, 0, m.Inputs), runs, scratch.Data))
	})
	return out.View()
}

// FewRows returns how many rows' features stay in the L2 cache.
func (m Map) FewRows() int { return min(max(48<<10/m.Size()&^15, 80), 112) + 8 }

// WithFew calls use with what [Map.Expand] returns for up to [Map.FewRows] rows,
// though perhaps stored as its transpose.
func (m Map) WithFew(e linalg.Engine, x linalg.View, buffer *Buffer, use func(linalg.View)) {
	rows, _ := x.Dims()
	if m.Order == 0 || rows < 8 {
		use(m.Expand(e, x, buffer))
		return
	}
	scratch := memory.Borrow(ddmat.Size(m.Size(), rows, false))
	defer scratch.Release()
	use(m.byFeature(workers.Kernels(e), x, productRuns(m.Inputs, m.Order), scratch.Data))
}

func (b *Buffer) take(n int) []float64 {
	if len(b.Floats) < n {
		b.Floats = memory.Aligned[float64](n)
	}
	return b.Floats[:n]
}

// BlockRows returns how many rows are worth expanding at a time.
func (m Map) BlockRows() int {
	if m.Conv != nil {
		return min(max(1<<25/m.Size(), 8), 1<<16) // bytes are small, and their sums have a high fixed cost
	}
	return max(2<<20/m.Size(), min(2048, 8<<20/m.Size()))
}

// Hold returns the features of a source that has so many rows, in memory.
func (m Map) Hold(ctx context.Context, e linalg.Engine, source datasets.Source, count int) (*datasets.Memory, error) {
	images, err := datasets.Load(ctx, source, count)
	if err == nil && images == nil {
		err = stream.Changed(source.Schema())
	}
	if err != nil {
		return nil, err
	}
	rows := images.All()
	if err := stream.CheckFinite(rows, source.Schema(), 0); err != nil {
		return nil, err
	}
	rows.X = m.Expand(e, rows.X, nil)
	return datasets.InMemory(m.Expanded(e, source).Schema(), rows), ctx.Err()
}

// Expanded returns the rows of a source as [Map.Expand] gives them.
func (m Map) Expanded(e linalg.Engine, source datasets.Source) datasets.Source {
	if !m.Expands() {
		return source
	}
	inputs, schema := source.Schema(), source.Schema()
	schema.Features, schema.Columns, schema.Height, schema.Width = m.Size(), nil, 0, 0
	return stream.Derive(source, schema, func() stream.Step {
		var buffer Buffer
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			if err := stream.CheckFinite(block, inputs, firstRow); err != nil {
				return err
			}
			for part := range block.Parts(m.BlockRows()) {
				part.X = m.Expand(e, part.X, &buffer)
				if err := emit(part); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Radii sets radii[i] so that no feature of row i with degree k exceeds its kth
// power in magnitude, and returns the largest. Only polynomials have degrees above 1.
func (m Map) Radii(radii []float64, x linalg.View) (largest float64) {
	if m.Conv != nil || m.Order == 0 && x.IsBytes() {
		for i := range radii {
			radii[i] = math.MaxUint8
		}
		return math.MaxUint8
	}
	// With a row for each input, the loops are long however few the inputs are.
	scratch := memory.Borrow(len(radii) * m.Inputs)
	defer scratch.Release()
	byInput := linalg.Dense{Rows: m.Inputs, Cols: len(radii), Stride: len(radii), Data: scratch.Data}
	byInput.CopyFrom(x.T())
	clear(radii)
	for j := range m.Inputs {
		centre, factor := dd.Float{}, 1.0
		if m.Expands() {
			_, divisor := m.Scaling.At(j)
			centre, factor = m.Scaling.Centre(j), 1/divisor
		}
		for i, input := range byInput.Row(j) {
			radii[i] = max(radii[i], math.Abs(input-centre.Hi-centre.Lo)*factor)
		}
	}
	return slices.Max(radii)
}
