package ridge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/sums"
)

// vectorWidth is how many elements the widest vector instructions take at once.
const vectorWidth = 8

// A dualKernel is XXᵀ over X's first columns, in one precision. X is the features
// once they are centred and scaled.
type dualKernel struct {
	*dual
	precise bool
	centre  sums.Origin // for a free intercept
	weight  dd.Float    // of all the rows

	origin, factors ddvec.Vector // X is (features − origin)·factors
	x               linalg.View  // in float64, X is this times factor
	factor          float64

	k       ddmat.Matrix // XXᵀ, in its upper half
	columns int          // of X, that k has so far
}

// newKernel returns a kernel of no columns.
func (d *dual) newKernel(ctx context.Context, precise bool) (*dualKernel, error) {
	s, err := d.centringSums(ctx, precise)
	if err != nil {
		return nil, err
	}
	n := d.rows.Len()
	scaler := rescale.New(workers.Kernels(d.Engine), d.m.Pending(), d.m.Size())
	k := &dualKernel{
		dual:    d,
		precise: precise,
		weight:  s.Weight(),
		origin:  scaler.Origin,
		factors: scaler.Factors,
		k:       ddmat.New(n, n, precise),
	}
	if d.Intercept == FreeIntercept {
		k.centre = s.Centre()
		for j, mean := range k.centre.Features {
			k.origin.Set(j, mean)
		}
	}
	if !precise {
		k.x, k.factor = rescale.Columns(d.x.Shifted(k.origin.Hi), k.factors.Hi)
	}
	return k, nil
}

// centringSums returns sums that have the rows' weight and, for a free intercept, the features' means. Those held
// with the rows will do, unless the means must be in double-double or of expanded features.
func (d *dual) centringSums(ctx context.Context, precise bool) (*sums.Sums, error) {
	if d.Intercept != FreeIntercept || !precise && !d.m.Expands() {
		return d.rows.Sums, nil
	}
	options := sums.Options{Engine: d.Engine, Features: &d.m, Precision: sums.DoubleDouble, NoGram: true}
	return sums.Of(ctx, datasets.InMemory(d.rows.Schema, d.rows.Block), options)
}

// eachRun calls visit with runs of X's columns [from, to), in double-double.
func (k *dualKernel) eachRun(from, to int, visit func(x ddmat.Matrix, from, to int)) {
	// A run stays in the cache if it can, but must be wide enough to repay a pass over XXᵀ.
	const runElements, minWidth = 1 << 16, 512
	backend := workers.Kernels(k.Engine)
	n := k.rows.Len()
	width := runElements / n
	width = max(width-width%vectorWidth, minWidth)
	scratch := ddmat.New(n, min(width, to-from), true)
	for ; from < to; from += width {
		if workers.Of(k.Engine).Cancelled() {
			return
		}
		end := min(from+width, to)
		x := scratch.Slice(0, n, 0, end-from)
		if k.expanded.Precise() {
			x.CopyFrom(k.expanded.Slice(0, n, from, end), false)
		} else {
			x.SetView(k.dual.x.Slice(0, n, from, end))
		}
		for i := range n {
			row := x.Row(i)
			backend.ScaleAddDD(row, row, k.origin.Slice(from, end), dd.Of(-1))
			backend.MulAddDD(row, ddvec.Vector{}, row, k.factors.Slice(from, end))
		}
		visit(x, from, end)
	}
}

// extend adds X's columns, up to the given one, to XXᵀ.
func (k *dualKernel) extend(columns int) {
	n := k.rows.Len()
	from := k.columns
	k.columns = columns
	if !k.precise {
		k.Engine.GramAdd(k.k.Hi, linalg.Upper, k.factor*k.factor, k.x.Slice(0, n, from, columns).T(), 1)
		return
	}
	k.eachRun(from, columns, func(x ddmat.Matrix, from, to int) {
		byColumn := ddmat.New(to-from, n, true)
		byColumn.CopyFrom(x, true)
		ddmat.MulAdd(k.Engine, ddmat.Product{C: k.k, A: byColumn, B: byColumn, Sign: 1, Upper: true})
	})
}

// weights returns AᵀX, over the columns that XXᵀ has.
func (k *dualKernel) weights(a ddmat.Matrix) ddmat.Matrix {
	weights := ddmat.New(a.Hi.Cols, k.columns, k.precise)
	if !k.precise {
		k.Engine.MulAdd(weights.Hi, k.factor, a.Hi.View().T(), k.x.Slice(0, k.rows.Len(), 0, k.columns), 0)
		return weights
	}
	k.eachRun(0, k.columns, func(x ddmat.Matrix, from, to int) {
		ddmat.MulAdd(k.Engine, ddmat.Product{C: weights.Slice(0, a.Hi.Cols, from, to), A: a, B: x, Sign: 1})
	})
	return weights
}

// cancellationInWeights returns how far the terms of a fitted value xᵢᵀXᵀA can exceed the
// outputs, whose root mean square is given, and the longest row. Rows far longer than the
// rest can have large parts in XᵀA that all but cancel.
func (k *dualKernel) cancellationInWeights(
	a linalg.Dense, outputs int, outputSize float64,
) (ratio float64, longest int) {
	var terms float64 // Σ ‖xᵢ‖²·Aᵢₖ², over the rows and outputs
	for i := range a.Rows {
		row, square := a.Row(i)[:outputs], k.k.Hi.At(i, i)
		terms += square * floats.Dot(row, row)
		if square > k.k.Hi.At(longest, longest) {
			longest = i
		}
	}
	if terms == 0 {
		return 0, longest
	}
	const margin = 8 // the worst output can be that much worse than their mean
	return margin * math.Sqrt(k.k.Hi.At(longest, longest)) * math.Sqrt(terms/float64(outputs)) / outputSize, longest
}
