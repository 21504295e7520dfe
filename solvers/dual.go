package solvers

import (
	"context"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// dual is the system (XXᵀ + λ/weights)A = Y. It takes X a run of columns at a
// time, so each order of a sweep only adds its own columns to XXᵀ.
type dual struct {
	Ridge
	rows     *heldRows
	m        features.Map
	x        linalg.View // the features, unless they are in expanded
	expanded linalg.DD
	centre   sums.Origin
	total    dd.Float      // weight
	kernels  [2]dualKernel // in float64, and in double-double
}

// A dualKernel is XXᵀ over X's first columns.
type dualKernel struct {
	k       linalg.DD
	columns int
}

func (d *dual) solve(fits []Fit) error {
	l := ladder{e: d.Engine, skipFloat64: isSmall(d.rows.Len(), d.m.Size()), unresolved: d.unresolved}
	for i, fit := range fits {
		l.build = func(precise bool) (*system, error) { return d.system(withOrder(d.m, fit.Order), precise) }
		outcomes, err := l.climb(d.rows.Len())
		if err != nil {
			return err
		}
		fits[i].Model, fits[i].Err = outcomes[0].model, outcomes[0].err
	}
	return nil
}

func (f *ridgeFit) newDual(ctx context.Context) (*dual, error) {
	if f.t.standardize {
		if err := f.t.learnFeatures(ctx); err != nil {
			return nil, err
		}
	}
	held, err := hold(ctx, f.rows)
	if err != nil {
		return nil, err
	}
	r, m := f.Ridge, f.t.m
	d := &dual{Ridge: r, rows: held, m: m}
	if m.Order > 0 {
		d.expanded = linalg.NewDD(held.Len(), m.Size(), true)
		m.ExpandDD(r.Engine, d.expanded, held.X)
	} else {
		d.x = m.Expand(r.Engine, held.X, nil)
	}
	if r.Intercept == FreeIntercept {
		d.findCentre()
	}
	return d, nil
}

func (d *dual) unresolved(index int, overflow bool) error {
	return &UnresolvedError{Where: fmt.Sprint("row ", index+1), Lambda: *d.Lambda, Overflow: overflow, Standard: d.Features.Standardize}
}

// eachRun calls visit with runs of the columns [from, to), which it may change.
func (d *dual) eachRun(from, to int, precise bool, visit func(x linalg.DD, from, to int)) {
	n := d.rows.Len()
	width := max(1<<16/n&^7, 512)
	scratch := linalg.NewDD(n, min(width, to-from), precise || d.expanded.Precise())
	for ; from < to && !d.Engine.Cancelled(); from += width {
		end := min(from+width, to)
		x := scratch.Slice(0, n, 0, end-from)
		if d.expanded.Precise() {
			x.CopyFrom(d.expanded.Slice(0, n, from, end), false)
		} else {
			x.SetView(d.x.Slice(0, n, from, end))
		}
		visit(x, from, end)
	}
}

func (d *dual) findCentre() {
	var total dd.Float
	d.centre.Targets = make([]dd.Float, d.rows.outputs())
	for i := range d.rows.Len() {
		total = total.Add(dd.Of(d.rows.Weight(i)))
		for k, sum := range d.centre.Targets {
			d.centre.Targets[k] = sum.Add(dd.Product(d.rows.Weight(i), d.rows.output(i, k)))
		}
	}
	d.total = total
	for k, sum := range d.centre.Targets {
		d.centre.Targets[k] = sum.Div(total)
	}
	backend, means := d.Engine.Kernels(), linalg.NewDD(1, d.m.Size(), true).Row(0)
	d.eachRun(0, d.m.Size(), false, func(x linalg.DD, from, to int) {
		for i, sum := 0, means.Slice(from, to); i < x.Hi.Rows; i++ {
			backend.ScaleAddPairs(sum, sum, x.Row(i), dd.Of(d.rows.Weight(i)))
		}
	})
	backend.ScaleAddPairs(means, kernels.Pairs{}, means, total.Inverse())
	d.centre.Features = make([]dd.Float, len(means.Hi))
	for j := range means.Hi {
		d.centre.Features[j] = means.At(j)
	}
}

// eachScaledRun is eachRun for the columns once they are centred and scaled.
func (d *dual) eachScaledRun(from, to int, precise bool, visit func(x linalg.DD, from, to int)) {
	backend, scaling := d.Engine.Kernels(), d.m.Pending()
	d.eachRun(from, to, precise, func(x linalg.DD, from, to int) {
		adjust := linalg.NewDD(2, to-from, true)
		origin, factor := adjust.Row(0), adjust.Row(1)
		for j := range origin.Hi {
			mean, divisor := scaling.At(from + j)
			if origin.Hi[j] = mean; d.centre.Features != nil {
				origin.Set(j, d.centre.Features[from+j])
			}
			if scaling.Divisor != nil {
				factor.Set(j, dd.Of(divisor).Inverse())
			}
		}
		for i := range x.Hi.Rows {
			row := x.Row(i)
			if backend.ScaleAddPairs(row, row, origin, dd.Of(-1)); scaling.Divisor != nil {
				backend.MulAddPairs(row, kernels.Pairs{}, row, factor)
			}
		}
		visit(x, from, to)
	})
}

// kernel returns XXᵀ over at least as many columns as it last did.
func (d *dual) kernel(columns int, precise bool) linalg.DD {
	n, sum := d.rows.Len(), &d.kernels[0]
	if precise {
		sum = &d.kernels[1]
	}
	if sum.columns == 0 {
		sum.k = linalg.NewDD(n, n, precise)
	}
	d.eachScaledRun(sum.columns, columns, precise, func(x linalg.DD, from, to int) {
		if !precise {
			d.Engine.GramAdd(sum.k.Hi, linalg.Upper, 1, x.Hi.View().T(), 1)
			return
		}
		byColumn := linalg.NewDD(to-from, n, true)
		byColumn.CopyFrom(x, true)
		d.Engine.MulAddDD(linalg.DDProduct{C: sum.k, A: byColumn, B: byColumn, Sign: 1, Upper: true})
	})
	sum.columns = columns
	return sum.k
}

func (d *dual) system(m features.Map, precise bool) (*system, error) {
	n, outputs := d.rows.Len(), d.rows.outputs()
	if precise {
		if err := d.checkPreciseSize(n); err != nil {
			return nil, err
		}
	}
	k := d.kernel(m.Size(), precise)

	// A column of ones adds 1 to every element. Centred rows sum to zero, which
	// leaves A singular but for λ; as A's own rows sum to zero too, adding any
	// constant cures that and changes nothing.
	constant := float64(d.constants())
	for i := 0; d.Intercept == FreeIntercept && i < n; i++ {
		constant += k.Hi.At(i, i) / float64(n) / float64(n)
	}
	sys := &system{b: linalg.NewDD(n, outputs, true), penalty: make([]float64, n)}
	sys.a, sys.release = scratchSquare(n, precise)
	ones := kernels.Pairs{Hi: slices.Repeat([]float64{1}, n)}
	for i := range n {
		d.Engine.Kernels().ScaleAddPairs(sys.a.Row(i), k.Row(i), ones, dd.Of(constant))
		penalty := dd.Of(*d.Lambda).Div(dd.Of(d.rows.Weight(i)))
		sys.a.Set(i, i, sys.a.At(i, i).Add(penalty))
		sys.penalty[i] = penalty.Hi
		for j := range outputs {
			if sys.b.Set(i, j, dd.Of(d.rows.output(i, j))); d.centre.Targets != nil {
				sys.b.Set(i, j, sys.b.At(i, j).Sub(d.centre.Targets[j]))
			}
		}
	}
	sys.model = func(solved solution) (*Model, error) { return d.modelOf(m, solved) }
	return sys, nil
}

// centredIdentity sets b to I less, for a free intercept, each column's weighted mean.
func (d *dual) centredIdentity(b linalg.DD) {
	means := linalg.NewDD(1, b.Hi.Cols, true).Row(0)
	for j := 0; d.Intercept == FreeIntercept && j < b.Hi.Cols; j++ {
		means.Set(j, dd.Of(-d.rows.Weight(j)).Div(d.total))
	}
	for i := range b.Hi.Rows {
		b.Row(i).CopyFrom(means)
		b.Set(i, i, b.At(i, i).Add(dd.Of(1)))
	}
}

// modelOf forms W = XᵀA.
func (d *dual) modelOf(m features.Map, solved solution) (*Model, error) {
	outputs, precise := d.rows.outputs(), solved.w.Precise()
	weights, constant := linalg.NewDD(outputs, m.Size(), precise), linalg.NewDD(1, outputs, true).Row(0)
	d.eachScaledRun(0, m.Size(), precise, func(x linalg.DD, from, to int) {
		if part := weights.Slice(0, outputs, from, to); precise {
			d.Engine.MulAddDD(linalg.DDProduct{C: part, A: solved.w, B: x, Sign: 1})
		} else {
			d.Engine.Mul(part.Hi, solved.w.Hi.View().T(), x.Hi.View())
		}
	})
	for i := range d.rows.Len() {
		d.Engine.Kernels().AddPairs(constant, solved.w.Row(i))
	}
	return d.model(parameters(RidgeName, d.rows.schema, m, d.rows.classes), d.rows.Len(), ridgeSolution{
		solution: solved, form: Dual, weights: weights, constant: constant, centre: d.centre,
		objective: *d.Lambda * solved.explained.Hi,
	})
}
