package metrics

import "math"

// Errors sums a regression's errors. It is nil in a classifier's [Score], whose RMSE and R² are NaN.
type Errors struct {
	Targets []TargetErrors
}

// TargetErrors sums the errors in one target.
type TargetErrors struct {
	rows          float64
	squaredError  float64
	mean, scatter float64 // of the truth, by Welford's method
}

// AddTargets records one row's true and predicted targets.
func (s *Score) AddTargets(truth, predicted []float64) {
	s.Total++
	for j, y := range truth {
		t, miss := &s.Targets[j], y-predicted[j]
		t.rows++
		t.squaredError += miss * miss
		step := y - t.mean
		t.mean += step / t.rows
		t.scatter += step * (y - t.mean)
	}
}

// RMSE returns the root of the mean squared error.
func (t TargetErrors) RMSE() float64 { return math.Sqrt(t.squaredError / t.rows) }

// R2 returns the share of the variance that is explained. As in scikit-learn,
// a constant target gives 1 if it is predicted exactly, and otherwise 0.
// It is NaN for no rows.
func (t TargetErrors) R2() float64 {
	switch {
	case t.rows == 0 || math.IsNaN(t.squaredError):
		return math.NaN()
	case t.squaredError == 0:
		return 1
	case t.scatter == 0:
		return 0
	}
	return 1 - t.squaredError/t.scatter
}

// RMSE returns the root of the mean squared error over all targets.
func (e *Errors) RMSE() float64 {
	return math.Sqrt(e.mean(func(t TargetErrors) float64 { return t.squaredError / t.rows }))
}

// R2 returns the mean of the targets' R².
func (e *Errors) R2() float64 { return e.mean(TargetErrors.R2) }

func (e *Errors) mean(of func(TargetErrors) float64) (mean float64) {
	if e == nil || len(e.Targets) == 0 {
		return math.NaN()
	}
	for _, t := range e.Targets {
		mean += of(t) / float64(len(e.Targets))
	}
	return mean
}
