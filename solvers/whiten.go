package solvers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// A whitened problem is the penalized objective in the variables Z = W·Uᵀ, where
// UᵀU stands in for each class's Hessian. L-BFGS then has little left to learn.
type whitened struct {
	*objective
	lambda       float64
	u            linalg.Triangular
	roots        []float64 // U, if it is diagonal
	at, gradient linalg.Dense
	value        float64
	latest       []float64 // the Z that value and gradient belong to
}

// whiten moves the origin to the mean, and factors curvature·XᵀX + 2λI. If that
// would cost as much as the iterations that it saves, it takes only the diagonal.
func whiten(ctx context.Context, o *objective, lambda float64) (*whitened, error) {
	size, n, e := len(o.origin), len(o.raw.Data), o.Engine
	w := &whitened{objective: o, lambda: lambda, at: o.point(make([]float64, n)), gradient: o.point(make([]float64, n))}
	full := size <= min(o.rows.Len(), 1000*o.rows.outputs()) && o.CheckMemory(bytesPerElement*float64(size)*float64(size), "") == nil
	rows := datasets.InMemory(o.rows.schema, o.rows.Block)
	s, spread, err := o.rows.sums, features.Map{}, error(nil)
	if !full {
		spread, err = features.Spec{Standardize: true}.Learn(ctx, e, rows)
	} else if s, err = sums.Of(ctx, rows, sums.Options{Engine: e}); err == nil {
		spread.Scaling = s.Standardization()
	}
	if err != nil {
		return nil, err
	}
	o.origin = spread.Scaling.Mean
	for j, mean := range o.origin {
		o.shifted = o.shifted || math.Abs(mean) > 1e4*spread.Scaling.Divisor[j]
	}
	if o.shifted {
		o.rows.X = o.rows.X.Shifted(o.origin)
	}

	// p(1 − p) is at most 1/K on average, and far less near a good fit.
	curvature := 0.03 / float64(o.rows.outputs())
	if !full {
		for j, deviation := range spread.Scaling.Divisor {
			w.roots = append(w.roots, math.Sqrt(curvature*s.Weight().Hi*(deviation/o.divisors[j])*(deviation/o.divisors[j])+2*lambda))
		}
		w.roots = append(w.roots, math.Sqrt(curvature*s.Weight().Hi))
		return w, nil
	}
	hessian := linalg.NewDD(size+1, size+1, false)
	s.GramAbout(e, hessian.Slice(0, size, 0, size), s.Mean(0), false)
	regularize(hessian.Hi.Slice(0, size, 0, size), 1/curvature, features.Scaling{Divisor: o.divisors}, 0)
	hessian.Hi.Row(size)[size] = curvature * s.Weight().Hi
	for j := range size {
		diagonal := &hessian.Hi.Row(j)[j]
		*diagonal = cmp.Or(*diagonal*(1+1e-9)+2*lambda, 1) // definite, even with no penalty
	}
	w.u, err = e.Cholesky(hessian.Hi, linalg.Upper)
	return w, err
}

// divide replaces rows with rows·T⁻¹, where T is U or its transpose.
func (w *whitened) divide(rows linalg.Dense, t linalg.Triangular) {
	if w.roots == nil {
		w.Engine.SolveRight(rows, t)
	}
	for k := 0; w.roots != nil && k < rows.Rows; k++ {
		floats.Div(rows.Row(k), w.roots)
	}
}

// moveTo evaluates the problem at z, unless it is there already.
func (w *whitened) moveTo(z []float64) {
	if slices.Equal(z, w.latest) {
		return
	}
	w.latest = append(w.latest[:0], z...)
	copy(w.at.Data, z)
	w.divide(w.at, w.u.T())
	w.value = w.evaluate(w.gradient, w.at)
	for k := range w.at.Rows {
		weights := w.at.Row(k)[:len(w.origin)]
		w.value += w.lambda * floats.Dot(weights, weights)
		floats.AddScaled(w.gradient.Row(k)[:len(weights)], 2*w.lambda, weights)
	}
	w.divide(w.gradient, w.u)
}
