package solvers

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/solvers/internal/gaussian"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

var ldaMethod = Descriptor{
	Name: "lda", Takes: []string{"Reg"}, kind: scoring.LogOdds, logOdds: alreadyLogOdds,
	New: func(s Settings) Method { return LDA{Setup: s.Setup, Reg: s.Reg} },
}

// LDA is linear discriminant analysis: [QDA] with one covariance, pooled over the
// classes, which leaves the scores linear.
//
// With no Reg, it first drops the columns that are constant over all rows or depend on
// those before them, to within the rounding of their stored values; [Summary] names them.
//
// It works in float64 if that promises six digits, and otherwise in double-double, for
// which it may read the rows again. Failing both, the error is a [*SingularError], or
// one that names a class that lies too far from the others.
type LDA struct {
	Setup
	// Reg makes the covariance (1 − Reg)·Σ + Reg·I.
	Reg float64
}

// Fit implements [Method].
func (l LDA) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	return l.fitCovariances(ctx, &ldaMethod, gaussian.LDA, data, l.Reg)
}

var qdaMethod = Descriptor{
	Name: "qda", Takes: []string{"Reg"}, kind: scoring.Quadratic, logOdds: alreadyLogOdds,
	New: func(s Settings) Method { return QDA{Setup: s.Setup, Reg: s.Reg} },
}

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
	return q.fitCovariances(ctx, &qdaMethod, gaussian.QDA, data, q.Reg)
}

// A covarianceFitter is LDA's or QDA's work.
type covarianceFitter func(ctx context.Context, run *training.Run, reg float64) (*gaussian.Fitted, error)

func (s Setup) fitCovariances(
	ctx context.Context, method *Descriptor, fit covarianceFitter, data datasets.Source, reg float64,
) (*Model, error) {
	if !(reg >= 0 && reg <= 1) {
		return nil, option.Mends(fmt.Errorf("reg is %v, and must be from 0 to 1", reg), option.RegInRange)
	}
	run, err := s.begin(ctx, method, data)
	if err != nil {
		return nil, err
	}
	fitted, err := fit(ctx, run, reg)
	if err != nil {
		return nil, publicError(err)
	}
	summary := Summary{
		Rows: fitted.Rows, Precision: precisionName(fitted.Precise), Reg: &reg, Balanced: run.BalanceClasses,
		Dropped: len(fitted.Dropped), DroppedNames: fitted.Dropped,
	}
	return &Model{method: method, core: fitted.Model, summary: summary}, nil
}
