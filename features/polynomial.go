package features

import (
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/monomial"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// MaxOrder is the highest order of polynomial.
const MaxOrder = 1000

var polynomialKind = kind{
	of: func(m Map) stage.Stage {
		if m.Order <= 0 {
			return nil
		}
		return polynomial{m.Order}
	},
	ask: func(m *Map, s Spec, _ datasets.Schema) error {
		m.Order = s.Order
		return nil
	},
	check: func(m Map, inputs int) error { return checkOrder(m.Order, inputs) },
	store: func(m *Map, _ int, archive stage.Archive) error {
		archive.Setting("order", &m.Order)
		return nil
	},
}

func checkOrder(order, inputs int) error {
	if order < 0 || order > MaxOrder {
		return fmt.Errorf("the order is %d, and the limit is from 1 to %d", order, MaxOrder)
	}
	if size := monomial.Estimate(inputs, order) - 1; size > limits.MaxColumns {
		problem := fmt.Sprintf("order %d on %d inputs makes %.4g features, and the limit is %d",
			order, inputs, size, limits.MaxColumns)
		return &SpecError{Field: "Order", Problem: problem}
	}
	return nil
}

// polynomial is the stage whose outputs are every product of from one to order inputs, in the
// order of package monomial. It implements [stage.Products].
type polynomial struct{ order int }

func (p polynomial) Size(inputs int) int { return monomial.Count(inputs, p.order) - 1 }

func (p polynomial) Degree() int { return p.order }

func (p polynomial) Traits() stage.Traits { return stage.Traits{KeepsInputs: true} }

func (p polynomial) Names(inputs []string) []string {
	names := inputs
	for _, run := range monomial.Runs(len(inputs), p.order) {
		for _, factor := range names[run.From:][:run.Count] {
			names = append(names, inputs[run.Input]+"·"+factor)
		}
	}
	return names
}

// polynomialBatch is how many rows are expanded at a time.
const polynomialBatch = 56

func (p polynomial) Expand(e linalg.Engine, in stage.Rows, buffer *stage.Buffer) stage.Rows {
	backend, x, scaling := workers.Kernels(e), in.X, in.Scaling
	rows, inputs := x.Dims()
	size := p.Size(inputs)
	out := linalg.Dense{Rows: rows, Cols: size, Stride: size, Data: buffer.Floats(rows * size)}
	runs := monomial.Runs(inputs, p.order)
	if rows == 1 { // sharing out the work would cost more than doing it
		expandBatch(backend, out, x, scaling, runs)
	} else {
		workers.Of(e).Batches(rows, polynomialBatch, func(from, to int) {
			expandBatch(backend, out.Slice(from, to, 0, size), x.Slice(from, to, 0, inputs), scaling, runs)
		})
	}
	return stage.Rows{X: out.View()}
}

// expandBatch sets dst to the features of up to polynomialBatch rows.
func expandBatch(backend *micro.Backend, dst linalg.Dense, x linalg.View, scaling stage.Scaling, runs []monomial.Run) {
	scratch := memory.Borrow(ddmat.Size(dst.Cols, polynomialBatch, false))
	defer scratch.Release()
	byFeature := ddmat.Over(scratch.Data, dst.Cols, dst.Rows, false).Hi
	multiplyOut(backend, byFeature, x, scaling, runs)
	dst.CopyFrom(byFeature.View().T())
}

func (p polynomial) ExpandTransposed(backend *micro.Backend, in stage.Rows, scratch []float64) linalg.View {
	rows, inputs := in.X.Dims()
	byFeature := ddmat.Over(scratch, p.Size(inputs), rows, false).Hi
	multiplyOut(backend, byFeature, in.X, in.Scaling, monomial.Runs(inputs, p.order))
	return byFeature.View().T()
}

// multiplyOut sets row j of dst to feature j of the rows x. That makes every product a long vector.
func multiplyOut(backend *micro.Backend, dst linalg.Dense, x linalg.View, scaling stage.Scaling, runs []monomial.Run) {
	rows, inputs := x.Dims()
	dst.Slice(0, inputs, 0, rows).CopyFrom(x.T())
	from := func(feature int) []float64 { return dst.Data[feature*dst.Stride:] }
	for j := range inputs {
		padded := from(j)[:dst.Stride]
		centre, divisor := scaling.At(j)
		if centre.Hi != 0 || divisor != 1 {
			for i, input := range padded[:rows] {
				padded[i] = (input - centre.Hi - centre.Lo) / divisor
			}
		}
		clear(padded[rows:])
	}
	for _, run := range runs {
		backend.ScaleColumns(from(run.To), from(run.From), from(run.Input), run.Count, rows, dst.Stride)
	}
}

func (p polynomial) ExpandDD(e linalg.Engine, dst ddmat.Matrix, in stage.Rows) {
	const batch = 64
	backend := workers.Kernels(e)
	_, inputs := in.X.Dims()
	rows, size := dst.Hi.Rows, p.Size(inputs)
	scratch := ddmat.New(size, min(batch, rows), true)
	for from := 0; from < rows; from += batch {
		to := min(from+batch, rows)
		part := stage.Rows{X: in.X.Slice(from, to, 0, inputs), Scaling: in.Scaling}
		byFeature := scratch.Slice(0, size, 0, to-from)
		part.ByInputDD(backend, byFeature.Slice(0, inputs, 0, to-from))
		monomial.MultiplyOut(backend, byFeature, inputs, p.order)
		dst.Slice(from, to, 0, size).CopyFrom(byFeature, true)
	}
}
