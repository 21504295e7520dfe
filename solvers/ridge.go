package solvers

import (
	"context"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/solvers/internal/ridge"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

var ridgeMethod = Descriptor{
	Name: "ridge", Takes: []string{"Lambda", "Intercept", "Form"}, Regresses: true, kind: scoring.Linear,
	New: func(s Settings) Method {
		return Ridge{Setup: s.Setup, Lambda: s.Lambda, Intercept: s.Intercept, Form: s.Form}
	},
}

// DefaultRidgeLambda is the penalty of a [Ridge] that names none: 10⁻⁴.
const DefaultRidgeLambda = ridge.DefaultLambda

// An Intercept says how ridge treats the constant term.
type Intercept string

// The intercept modes.
const (
	FreeIntercept      Intercept = ridge.FreeIntercept      // "free": fitted with no penalty, as in scikit-learn
	NoIntercept        Intercept = ridge.NoIntercept        // "none": zero
	PenalizedIntercept Intercept = ridge.PenalizedIntercept // "penalized": the weight of a column of ones
)

// A Form says which of ridge's two equal systems is solved.
type Form string

// The forms.
const (
	AutoForm Form = ridge.AutoForm // "auto": dual when rows ≤ columns
	Primal   Form = ridge.Primal   // "primal": (XᵀX + λI)W = XᵀY
	Dual     Form = ridge.Dual     // "dual": (XXᵀ + λI)A = Y, and W = XᵀA
)

// Ridge minimizes ‖XW − Y‖² + λ‖W‖² in closed form, where Y is the targets or a
// column of zeros and ones for each class. The primal form streams: its memory
// depends on the columns, not the rows.
//
// It takes the cheapest arithmetic that promises six digits, from float32 to
// double-double, and may read the rows again to refine or repeat its sums. If none
// does, the error is an [*UnresolvedError].
type Ridge struct {
	Setup
	// Lambda is scikit-learn's alpha. Nil means [DefaultRidgeLambda], which for
	// convolution features is multiplied by the mean of the centred XᵀX's diagonal
	// (in which a constant feature counts as one of unit variance).
	Lambda *float64
	// Intercept is free by default, or penalized with polynomial features.
	Intercept Intercept
	Form      Form
}

func (r Ridge) settings() ridge.Settings {
	return ridge.Settings{
		Setup: training.Setup(r.Setup), Lambda: r.Lambda, Intercept: string(r.Intercept), Form: string(r.Form),
	}
}

// Fit implements [Method].
func (r Ridge) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	return r.model(r.settings().Fit(ctx, data))
}

// FitSums is [Ridge.Fit] in the primal form, for rows that are already summed.
// The sums fix the features, but for standardizing or dividing inputs that they
// did not expand.
func (r Ridge) FitSums(ctx context.Context, s *sums.Sums) (*Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return r.FitSummer(ctx, func(precision sums.Precision) (*sums.Sums, error) {
		return s, s.CheckPrecision(precision)
	})
}

// FitSummer is [Ridge.FitSums] for sums that can be made again more precisely. Summer returns them
// to at least the given precision.
func (r Ridge) FitSummer(ctx context.Context, summer func(sums.Precision) (*sums.Sums, error)) (*Model, error) {
	return r.model(r.settings().FitSummer(ctx, summer))
}

func (r Ridge) model(fit ridge.Fit, err error) (*Model, error) {
	if err != nil {
		return nil, publicError(err)
	}
	summary := Summary{
		Rows: fit.Rows, Form: Form(fit.Form), Intercept: Intercept(fit.Intercept),
		Precision: fit.Rung.Precision().String(), Rung: string(fit.Rung),
		Lambda: &fit.Lambda, Objective: fit.Objective, Train: fit.Train, Balanced: r.BalanceClasses,
		FeatureMeans: fit.Means, FeatureSpreads: fit.Spreads, TargetSpreads: fit.TargetSpreads,
	}
	return &Model{method: &ridgeMethod, core: fit.Model, summary: summary}, nil
}
