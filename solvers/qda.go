package solvers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/stream"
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
//
// It works in float64 for each class for which that promises six digits, and reads the
// others' rows again in double-double. Failing both, the error is a [*SingularError].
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
	classes, parts, err := t.sumByClass(ctx, sums.Float64, nil)
	if err = cmp.Or(err, needClasses(data.Schema(), classes)); err != nil {
		return nil, err
	}
	factors, err := q.factorEach(t, parts, false)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}

	precise := slices.Contains(factors, nil)
	if precise {
		if err := q.refit(ctx, t, classes, parts, factors); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}

	backend, size := workers.Kernels(t.Engine), t.m.Size()
	scaled := meansOf(backend, parts...).scaled(newScaler(backend, t.m.Pending(), size))
	p, summary := parameters(QDAName, data.Schema(), t.m, classes), Summary{Precision: precisionName(precise)}
	p.Means, p.MeansLow = scaled.means.Hi, scaled.means.Lo
	total := scaled.total()
	for k, factor := range factors {
		intercept := math.Log(scaled.weights[k].Div(total).Hi)
		for j := range size {
			intercept -= math.Log(factor.u.Hi.At(j, j))
		}
		p.Intercept, p.Factors = append(p.Intercept, intercept), append(p.Factors, factor.u.Hi)
		if factor.u.Precise() {
			p.FactorsLow = append(p.FactorsLow, factor.u.Lo)
		} else if precise {
			p.FactorsLow = append(p.FactorsLow, linalg.NewDense(size, size))
		}
		summary.Rows += parts[k].Schema.Rows
	}
	return newModel(p, q.Engine, summary)
}

// factorEach returns the factor of each class's covariance, or nil where float64 is not
// enough. It uses up the sums' Gram matrices.
func (q QDA) factorEach(t *training, parts []*sums.Sums, precise bool) ([]*covarianceFactor, error) {
	factors, failures := make([]*covarianceFactor, len(parts)), make([]error, len(parts))
	inner := workers.Share(t.Engine, len(parts))
	workers.Of(t.Engine).For(len(parts), func(k int) {
		s := parts[k]
		matrix := s.Gram
		if !precise {
			matrix.Lo = linalg.Dense{}
		} else if !matrix.Precise() {
			matrix = ddmat.New(t.m.Size(), t.m.Size(), true)
		}
		factors[k], failures[k] = t.factorCovariance(inner, newScatter(inner, s, matrix), q.Reg, s.Classes[0])
	})
	return factors, cmp.Or(failures...)
}

// refit replaces the sums of each class that has no factor, and factors them in double-double.
func (q QDA) refit(ctx context.Context, t *training, classes []string, parts []*sums.Sums, factors []*covarianceFactor) error {
	unresolved := map[string]bool{}
	for k, name := range classes {
		unresolved[name] = factors[k] == nil
	}
	names, precise, err := t.sumByClass(ctx, sums.DoubleDouble, unresolved)
	if err != nil {
		return err
	}
	found, err := q.factorEach(t, precise, true)
	for n, k := range indices.Of(names, classes) {
		parts[k], factors[k] = precise[n], found[n]
	}
	if err == nil && slices.Contains(factors, nil) {
		return stream.Changed(t.data.Schema())
	}
	return err
}

// sumByClass returns the sorted classes, and the sums of each. Unless wanted is nil, it
// takes only the classes for which that is true.
func (t *training) sumByClass(ctx context.Context, precision sums.Precision, wanted map[string]bool) ([]string, []*sums.Sums, error) {
	// In double-double, a model holds float64 factors, low words and a copy to score with.
	bytesEach := 8 * float64(t.m.Size()) * float64(t.m.Size())
	if precision > sums.Float64 {
		bytesEach *= 5
	}
	seen := map[string]bool{}
	split := func(block datasets.Block, _ int) (map[string][]int, error) {
		if block.Labels == nil {
			return nil, stream.NoLabels(t.data.Schema())
		}
		groups := map[string][]int{}
		for k, rows := range stream.ByClass(block) {
			if name := block.Classes[k]; rows != nil {
				seen[name] = true
				if wanted == nil || wanted[name] {
					groups[name] = rows
				}
			}
		}
		work := fmt.Sprintf("a %v covariance for each of %d classes of %d features", precision, len(seen), t.m.Size())
		return groups, t.CheckMemory(bytesEach*float64(len(seen)+2), work)
	}
	byClass, err := sums.Grouped(ctx, t.data, sums.Options{Engine: t.Engine, Features: &t.m, Precision: precision}, split)
	if err != nil {
		return nil, nil, err
	}
	classes := slices.Collect(maps.Keys(byClass))
	classname.Sort(classes)
	parts := make([]*sums.Sums, len(classes))
	for k, name := range classes {
		parts[k] = byClass[name]
	}
	return classes, parts, nil
}
