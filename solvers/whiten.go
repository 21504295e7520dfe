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

// A whitened problem is the penalized objective in the variables Z = (W − start)·Uᵀ/unit,
// where UᵀU stands in for each class's Hessian. L-BFGS then has little left to learn.
type whitened struct {
	*objective
	lambda     float64
	sums       *sums.Sums
	deviations []float64 // of the features, if the sums have no Gram matrix
	// A class's loss curves most on rows near its own, so its intercept is measured
	// there. Each has a row, which leads most of the way from the mean to the class's.
	pivots linalg.Dense

	start        []float64
	unit         float64 // of Z, such that L-BFGS's first step, of length 1, is about right
	meanLoss     float64 // at start, or 1 if that is less
	u            linalg.Triangular
	roots        []float64 // U, if it is diagonal
	at, gradient linalg.Dense
	value        float64
	latest       []float64 // the Z that value and gradient belong to
}

// newWhitened moves the origin to the mean, and sums XᵀX or only its diagonal.
func newWhitened(ctx context.Context, o *objective, lambda float64) (w *whitened, err error) {
	size, n, e := len(o.origin), len(o.raw.Data), o.Engine
	w = &whitened{objective: o, lambda: lambda, sums: o.rows.sums, at: o.point(make([]float64, n)), gradient: o.point(make([]float64, n))}
	w.value = w.sums.Weight().Hi * math.Log(float64(w.at.Rows))
	var spread features.Map
	rows := datasets.InMemory(o.rows.schema, o.rows.Block)
	if size > o.rows.Len() || !o.affordsGram(size, bytesPerElement*float64(size)*float64(size)) {
		spread, err = features.Spec{Standardize: true}.Learn(ctx, e, rows)
		w.deviations = spread.Scaling.Divisor
	} else if w.sums, err = sums.Of(ctx, rows, sums.Options{Engine: e}); err == nil {
		spread.Scaling, w.u.Stored = w.sums.Standardization(), linalg.NewDense(size+1, size+1)
	}
	if err != nil {
		return nil, err
	}
	o.origin = spread.Scaling.Mean
	w.pivots = linalg.NewDense(w.at.Rows, size)
	for k := range w.at.Rows {
		for j, mean := range w.sums.Mean(1 + k) {
			w.pivots.Row(k)[j] = 0.75 * (mean.Hi - o.origin[j]) / o.divisors[j]
		}
	}
	for j, mean := range o.origin {
		o.shifted = o.shifted || math.Abs(mean) > 1e4*spread.Scaling.Divisor[j]
	}
	if o.shifted {
		o.rows.X = o.rows.X.Shifted(o.origin)
	}
	return w, nil
}

// outgrown reports whether the loss has fallen so far that U overrates its curvature
// beside the penalty's. That happens when the classes are nearly separable.
func (w *whitened) outgrown(value float64) bool {
	return w.lambda > 0 && 30*value/w.sums.Weight().Hi < w.meanLoss
}

// whiten starts afresh from the latest point, and factors curvature·XᵀX + 2λI.
func (w *whitened) whiten() (err error) {
	size, weight := len(w.origin), w.sums.Weight().Hi
	w.start, w.latest, w.roots, w.meanLoss = slices.Clone(w.at.Data), nil, nil, min(w.value/weight, 1)
	w.unit = 0.2 * math.Sqrt(w.value)
	// On average p(1 − p) is at most 1/K. Near a good fit it is far less, and falls with the loss.
	curvature := 0.03 * w.meanLoss / float64(w.at.Rows)
	if w.deviations != nil {
		for j, deviation := range w.deviations {
			w.roots = append(w.roots, math.Sqrt(curvature*weight*(deviation/w.divisors[j])*(deviation/w.divisors[j])+2*w.lambda))
		}
		w.roots = append(w.roots, math.Sqrt(curvature*weight))
		return nil
	}
	hessian := w.u.Stored
	clear(hessian.Data)
	w.sums.GramAbout(w.Engine, linalg.DD{Hi: hessian.Slice(0, size, 0, size)}, w.sums.Mean(0), false)
	regularize(hessian.Slice(0, size, 0, size), 1/curvature, features.Scaling{Divisor: w.divisors}, 0)
	hessian.Row(size)[size] = curvature * weight
	for j := range size {
		diagonal := &hessian.Row(j)[j]
		*diagonal = cmp.Or(*diagonal*(1+1e-9)+2*w.lambda, 1) // definite, even with no penalty
	}
	w.u, err = w.Engine.Cholesky(hessian, linalg.Upper)
	return err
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
	floats.ScaleTo(w.at.Data, w.unit, z)
	w.divide(w.at, w.u.T())
	size, common := len(w.origin), make([]float64, w.at.Cols)
	for k := range w.at.Rows {
		row := w.at.Row(k)
		row[size] -= floats.Dot(row[:size], w.pivots.Row(k))
		floats.AddScaled(common, 1/float64(w.at.Rows), row)
	}
	// What all classes share changes no probability, so the least penalty has none of it.
	for k := range w.at.Rows {
		floats.Sub(w.at.Row(k), common)
	}
	floats.Add(w.at.Data, w.start)

	w.value = w.evaluate(w.gradient, w.at)
	for k := range w.at.Rows {
		weights, gradient := w.at.Row(k)[:size], w.gradient.Row(k)
		w.value += w.lambda * floats.Dot(weights, weights)
		floats.AddScaled(gradient[:size], 2*w.lambda, weights)
		floats.AddScaled(gradient[:size], -gradient[size], w.pivots.Row(k))
	}
	w.divide(w.gradient, w.u)
	floats.Scale(w.unit, w.gradient.Data)
}
