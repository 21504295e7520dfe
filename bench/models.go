package bench

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/reference"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// A task is a workload on labelled rows that is being put together.
type task struct {
	*workload
	dataSet
	ctx   context.Context
	setup solvers.Setup
	order int // from a shape that ends in "@ORDER"
}

func onData(build func(t task) error) recipe {
	return func(ctx context.Context, e linalg.Engine, shape string) (*workload, error) {
		shape, order, _ := strings.Cut(shape, "@")
		data, err := openData(ctx, shape)
		if err != nil {
			return nil, err
		}
		t := task{workload: &workload{ways: map[string]func() error{}}, dataSet: data, ctx: ctx}
		t.setup = solvers.Setup{Engine: e, Features: features.Spec{Divisor: data.divisor}}
		t.order, _ = strconv.Atoi(order)
		return t.workload, build(t)
	}
}

// A chooser picks a method for a setup.
type chooser func(solvers.Setup) solvers.Method

func ridge(s solvers.Setup) solvers.Method        { return solvers.Ridge{Setup: s} }
func nearestMeans(s solvers.Setup) solvers.Method { return solvers.NearestMeans{Setup: s} }
func lda(s solvers.Setup) solvers.Method          { return solvers.LDA{Setup: s} }
func qda(s solvers.Setup) solvers.Method          { return solvers.QDA{Setup: s, Reg: 0.1} }
func softmax(s solvers.Setup) solvers.Method      { return solvers.Softmax{Setup: s} }

// fit is everything from rows in memory to weights.
func fit(method chooser) func(task) error {
	return func(t task) error {
		t.ways[Ours] = func() error {
			model, err := method(t.setup).Fit(t.ctx, t.train)
			if err == nil && model.Summary().Objective != nil {
				t.value = *model.Summary().Objective
			}
			return err
		}
		return nil
	}
}

func fitRidge(t task) error {
	m, err := t.setup.Features.Fixed(t.train.Schema())
	problem := reference.Problem{
		Rows: t.train, Scaling: m.Scaling, Classes: t.train.All().Classes,
		Lambda: solvers.DefaultRidgeLambda, Free: true,
	}
	t.ways[Gonum] = func() error {
		_, err := problem.Solve(t.ctx)
		return err
	}
	return cmp.Or(err, fit(ridge)(t))
}

// fitTextbook has gonum fit ridge as its users usually do: with package mat, on
// the whole matrix at once. It centres the sums, which leaves gonum zeros to skip.
func fitTextbook(t task) error {
	rows := t.train.All()
	t.ways[Gonum] = func() error {
		var x, w mat.Dense
		x.SetRawMatrix(blas64.General(rows.X.Clone()))
		n, d := x.Dims()
		y := mat.NewDense(n, len(rows.Classes), nil)
		mean := make([]float64, d)
		counts := make([]float64, len(rows.Classes))
		for i, label := range rows.Labels {
			y.Set(i, int(label), 1)
			counts[label]++
			floats.AddScaled(mean, 1/float64(n), x.RawRowView(i))
		}
		var gram mat.SymDense
		var cholesky mat.Cholesky
		gram.SymOuterK(1, x.T())
		gram.SymRankOne(&gram, -float64(n), mat.NewVecDense(d, mean))
		for j := range d {
			gram.SetSym(j, j, gram.At(j, j)+solvers.DefaultRidgeLambda*max(t.divisor*t.divisor, 1))
		}
		w.Mul(x.T(), y)
		w.RankOne(&w, -1, mat.NewVecDense(d, mean), mat.NewVecDense(len(counts), counts))
		if !cholesky.Factorize(&gram) {
			return errIndefinite
		}
		return cholesky.SolveTo(&w, &w)
	}
	return fit(ridge)(t)
}

// classify predicts the test rows.
func classify(method chooser) func(task) error {
	return func(t task) error {
		model, err := method(t.setup).Fit(t.ctx, t.train)
		classes := make([]int, t.test.Schema().Rows)
		t.ways[Ours] = func() error { return model.Classify(classes, t.test.All().X) }
		return err
	}
}

// predictRow predicts one row of float64.
func predictRow(t task) error {
	model, err := ridge(t.setup).Fit(t.ctx, t.train)
	row := t.test.All().Slice(0, 1).X.Clone().Data
	t.ways[Ours] = func() error {
		_, err := model.Predict(row)
		return err
	}
	return err
}

// sweep fits and scores every order up to the shape's, or to 30.
func sweep(t task) error {
	s := selection.Sweep{Ridge: solvers.Ridge{Setup: t.setup}, Orders: indices.Sequence(1 + cmp.Or(t.order, 30))[1:]}
	t.ways[Ours] = func() error {
		_, _, err := s.Run(t.ctx, t.train, t.test)
		return err
	}
	return nil
}

// crossValidate scores twenty values of λ, from 1e-4 to 1e4.
func crossValidate(folds int) func(task) error {
	return func(t task) error {
		lambdas := floats.LogSpan(make([]float64, 20), 1e-4, 1e4)
		t.ways[Ours] = func() error {
			validation := selection.CrossValidation{Folds: folds}
			_, err := validation.Ridge(t.ctx, t.train, solvers.Ridge{Setup: t.setup}, lambdas)
			return err
		}
		return nil
	}
}
