package gaussian

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// A qdaFit is one fit of QDA under way.
type qdaFit struct {
	*training.Run
	reg float64
}

// QDA fits quadratic discriminant analysis, with each covariance (1 − reg)·Σ + reg·I.
func QDA(ctx context.Context, t *training.Run, reg float64) (*Fitted, error) {
	q := qdaFit{Run: t, reg: reg}
	classes, parts, err := sumByClass(ctx, t, sums.Float64, nil)
	if err := cmp.Or(err, training.NeedClasses(t.Data.Schema(), classes)); err != nil {
		return nil, err
	}
	factors, err := q.factorEach(parts, false)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}

	precise := slices.Contains(factors, nil)
	if precise {
		if err := q.refit(ctx, classes, parts, factors); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}

	return q.model(classes, parts, factors, precise)
}

// model returns the model in which each class, with the factor Uₖ of its covariance, scores
//
//	gₖ(x) = log πₖ − log det Uₖ − ½‖Uₖ⁻ᵀ(x − μₖ)‖²
func (q qdaFit) model(
	classes []string, parts []*sums.Sums, factors []*covarianceFactor, precise bool,
) (_ *Fitted, err error) {
	backend, size := workers.Kernels(q.Engine), q.Map.Size()
	scaled := moments.MeansOf(backend, parts...).Scaled(rescale.New(backend, q.Map.Pending(), size))
	fitted := &Fitted{Precise: precise}
	p := scoring.Define(scoring.Quadratic, q.Data.Schema(), q.Map, classes)
	p.Means = scaled.Means
	total := scaled.Total()
	for k, factor := range factors {
		intercept := math.Log(scaled.Weights[k].Div(total).Hi)
		for j := range size {
			intercept -= math.Log(factor.U.Hi.At(j, j))
		}
		if precise && !factor.U.Precise() {
			factor.U.Lo = linalg.NewDense(size, size) // all have low words, or none
		}
		p.Intercept.Hi = append(p.Intercept.Hi, intercept)
		p.Factors = append(p.Factors, factor.U)
		fitted.Rows += parts[k].Schema.Rows
	}
	fitted.Model, err = scoring.New(p, q.Engine)
	return fitted, err
}

// factorEach returns the factor of each class's covariance, or nil where float64 is not
// enough. It uses up the sums' Gram matrices.
func (q qdaFit) factorEach(parts []*sums.Sums, precise bool) ([]*covarianceFactor, error) {
	factors, failures := make([]*covarianceFactor, len(parts)), make([]error, len(parts))
	inner := workers.Share(q.Engine, len(parts))
	workers.Of(q.Engine).For(len(parts), func(k int) {
		s := parts[k]
		matrix := s.Gram
		if !precise {
			matrix.Lo = linalg.Dense{}
		} else if !matrix.Precise() {
			matrix = ddmat.New(q.Map.Size(), q.Map.Size(), true)
		}
		scatter := moments.NewScatter(inner, s, matrix)
		factors[k], failures[k] = factorCovariance(q.Run, inner, scatter, q.reg, s.Classes[0])
	})
	return factors, cmp.Or(failures...)
}

// refit replaces the sums of each class that has no factor, and factors them in double-double.
func (q qdaFit) refit(ctx context.Context, classes []string, parts []*sums.Sums, factors []*covarianceFactor) error {
	unresolved := map[string]bool{}
	for k, name := range classes {
		unresolved[name] = factors[k] == nil
	}
	names, precise, err := sumByClass(ctx, q.Run, sums.DoubleDouble, unresolved)
	if err != nil {
		return err
	}
	found, err := q.factorEach(precise, true)
	for n, k := range indices.Of(names, classes) {
		parts[k], factors[k] = precise[n], found[n]
	}
	if err == nil && slices.Contains(factors, nil) {
		return stream.Changed(q.Data.Schema())
	}
	return err
}
