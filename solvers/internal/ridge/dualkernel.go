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

	k       ddmat.Matrix
	columns int
}

func (d *dual) newKernel(ctx context.Context, precise bool) (*dualKernel, error) {
	n, size, scaling := d.rows.Len(), d.m.Size(), d.m.Pending()
	s := d.rows.Sums
	if d.Intercept == FreeIntercept && (precise || d.m.Expands()) {
		var err error
		options := sums.Options{Engine: d.Engine, Features: &d.m, Precision: sums.DoubleDouble, NoGram: true}
		if s, err = sums.Of(ctx, datasets.InMemory(d.rows.Schema, d.rows.Block), options); err != nil {
			return nil, err
		}
	}
	scaler := rescale.New(workers.Kernels(d.Engine), scaling, size)
	k := &dualKernel{dual: d, precise: precise, weight: s.Weight(), origin: scaler.Origin, factors: scaler.Factors, k: ddmat.New(n, n, precise)}
	if d.Intercept == FreeIntercept {
		k.centre = s.Centre()
		for j, mean := range k.centre.Features {
			k.origin.Set(j, mean)
		}
	}
	if precise {
		return k, nil
	}
	k.x, k.factor = rescale.Columns(d.x.Shifted(k.origin.Hi), k.factors.Hi)
	return k, nil
}

// eachRun calls visit with runs of X's columns [from, to), in double-double.
func (k *dualKernel) eachRun(from, to int, visit func(x ddmat.Matrix, from, to int)) {
	n, backend := k.rows.Len(), workers.Kernels(k.Engine)
	width := max(1<<16/n&^7, 512)
	scratch := ddmat.New(n, min(width, to-from), true)
	for ; from < to && !workers.Of(k.Engine).Cancelled(); from += width {
		end := min(from+width, to)
		x := scratch.Slice(0, n, 0, end-from)
		if k.expanded.Precise() {
			x.CopyFrom(k.expanded.Slice(0, n, from, end), false)
		} else {
			x.SetView(k.dual.x.Slice(0, n, from, end))
		}
		for i := range n {
			row := x.Row(i)
			backend.ScaleAddPairs(row, row, k.origin.Slice(from, end), dd.Of(-1))
			backend.MulAddPairs(row, ddvec.Vector{}, row, k.factors.Slice(from, end))
		}
		visit(x, from, end)
	}
}

// extend adds X's columns, up to the given one, to XXᵀ.
func (k *dualKernel) extend(columns int) {
	n, from := k.rows.Len(), k.columns
	if k.columns = columns; !k.precise {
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
func (k *dualKernel) cancellationInWeights(a linalg.Dense, outputs int, outputSize float64) (ratio float64, longest int) {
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
