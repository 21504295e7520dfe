package modelfile

import (
	"math"

	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/solvers"
)

// putSummary stores how a model was fitted, if that is known.
func putSummary(a *archive.Writer, s solvers.Summary) {
	a.PutVector("feature_mean", s.FeatureMeans)
	a.PutVector("feature_spread", shortened(s.FeatureSpreads))
	a.PutVector("target_spread", shortened(s.TargetSpreads))
	if s.Rows == 0 && s.Scores == nil {
		return
	}
	a.Training = &archive.Training{
		Rows: s.Rows, Form: string(s.Form), Intercept: string(s.Intercept), Precision: s.Precision, Rung: s.Rung,
		Lambda: s.Lambda, Reg: s.Reg, Eta: s.Eta, Balanced: s.Balanced,
		Objective: s.Objective, Gap: s.Gap, Capped: s.Capped, Dropped: s.Dropped, Scores: s.Scores,
		Folds: s.Folds,
	}
}

// shortened rounds numbers to float32's digits, so that rows and their sums give the same ones.
func shortened(numbers []float64) (rounded []float64) {
	for _, x := range numbers {
		fraction, exponent := math.Frexp(x)
		rounded = append(rounded, math.Ldexp(float64(float32(fraction)), exponent))
	}
	return rounded
}

// readSummary returns what [putSummary] stored, for a model of so many features and targets.
func readSummary(r *archive.Reader, features, targets int) (s solvers.Summary) {
	if t := r.Training; t != nil {
		s = solvers.Summary{
			Rows: t.Rows, Form: solvers.Form(t.Form), Intercept: solvers.Intercept(t.Intercept),
			Precision: t.Precision, Rung: t.Rung, Lambda: t.Lambda, Reg: t.Reg, Eta: t.Eta, Balanced: t.Balanced,
			Objective: t.Objective, Gap: t.Gap, Capped: t.Capped, Dropped: t.Dropped, Scores: t.Scores,
			Folds: t.Folds,
		}
	}
	s.FeatureMeans = r.Numbers("feature_mean", features)
	s.FeatureSpreads = r.Numbers("feature_spread", features)
	s.TargetSpreads = r.Numbers("target_spread", targets)
	return s
}
