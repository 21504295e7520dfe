package solvers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// QDA is quadratic discriminant analysis: each class is a normal distribution
// with its own mean and covariance, and scores
//
//	log πₖ − ½ log det Σₖ − ½ (x − μₖ)ᵀ Σₖ⁻¹ (x − μₖ).
//
// Priors come from the counts, and a covariance is divided by its class's count.
// One that is singular gives a [*SingularError].
type QDA struct {
	Setup
	// Reg makes each covariance (1 − Reg)·Σ + Reg·I.
	Reg float64
}

// Fit implements [Method].
func (q QDA) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	t, err := q.prepareClassifier(ctx, QDAName, data)
	if err = cmp.Or(checkReg(q.Reg), err); err != nil {
		return nil, err
	}
	byClass, err := t.sumByClass(ctx)
	if err != nil {
		return nil, err
	}
	classes := slices.Collect(maps.Keys(byClass))
	datasets.SortClasses(classes)
	if err := needClasses(data.Schema(), classes); err != nil {
		return nil, err
	}

	p, size := parameters(QDAName, data.Schema(), t.m, classes), t.m.Size()
	p.Means, p.Intercept, p.Factors = linalg.NewDense(len(classes), size), make([]float64, len(classes)), make([]linalg.Dense, len(classes))
	rows, total := 0, 0.0
	for _, name := range classes {
		rows, total = rows+byClass[name].Schema.Rows, total+byClass[name].Weight().Hi
	}
	failures, inner := make([]error, len(classes)), t.Engine.Share(len(classes))
	workers.Of(t.Engine).For(len(classes), func(k int) {
		s := byClass[classes[k]]
		copy(p.Means.Row(k), classMeans(s, t.m.Pending()).Data)
		s.GramAbout(inner, s.Gram, s.Mean(0), false)
		u := s.Gram.Hi
		regularize(u, s.Weight().Hi, t.m.Pending(), q.Reg)
		if weak := weakPivots(inner, u, singularShare); weak != nil {
			failures[k] = &SingularError{Class: classes[k], Column: featureName(p.Schema, t.m, weak[0]), Reg: q.Reg}
		}
		p.Factors[k], p.Intercept[k] = u, math.Log(s.Weight().Hi/total)
		for j := range size {
			p.Intercept[k] -= math.Log(u.At(j, j))
		}
	})
	if err := cmp.Or(ctx.Err(), cmp.Or(failures...)); err != nil {
		return nil, err
	}
	return newModel(p, q.Engine, Summary{Rows: rows})
}

func (t *training) sumByClass(ctx context.Context) (map[string]*sums.Sums, error) {
	seen, size := map[string]bool{}, float64(t.m.Size())
	options := sums.Options{Engine: t.Engine, Features: &t.m, Precision: sums.Float64}
	return sums.Grouped(ctx, t.data, options, func(block datasets.Block, _ int) (map[string][]int, error) {
		if block.Labels == nil {
			return nil, datasets.NoLabels(t.data.Schema())
		}
		groups := map[string][]int{}
		for k, rows := range block.ByClass() {
			if rows != nil {
				groups[block.Classes[k]], seen[block.Classes[k]] = rows, true
			}
		}
		return groups, t.CheckMemory(8*size*size*float64(len(seen)+2), fmt.Sprintf("qda with %d classes of %.0f features", len(seen), size))
	})
}

// scoreQuadratic sets the scores of the rows x, whose scaling is still pending.
func (m *Model) scoreQuadratic(e linalg.Engine, scores linalg.Dense, x linalg.View) {
	rows, size, scaling := scores.Rows, m.p.Means.Cols, m.p.Features.Pending()
	scratch := memory.Borrow(rows*size + 2*size)
	defer scratch.Release()
	z := linalg.Dense{Rows: rows, Cols: size, Stride: size, Data: scratch.Data}
	centre, factors := scratch.Data[rows*size:][:size], scratch.Data[(rows+1)*size:]
	x = x.RowMajor()
	for k, u := range m.p.Factors {
		for j, scaled := range m.p.Means.Row(k) {
			mean, divisor := scaling.At(j)
			centre[j], factors[j] = mean+scaled*divisor, 1/divisor
		}
		z.CopyFrom(x.Shifted(centre))
		for i := 0; scaling.Divisor != nil && i < rows; i++ {
			floats.Mul(z.Row(i), factors)
		}
		e.SolveRight(z, linalg.Triangular{Stored: u})
		for i := range rows {
			scores.Row(i)[k] = m.p.Intercept[k] - floats.Dot(z.Row(i), z.Row(i))/2
		}
	}
}
