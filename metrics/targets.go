package metrics

import "math"

// Errors sums a regression's errors. It is nil in a classifier's [Score], whose RMSE, MAE and R² are NaN.
type Errors struct {
	Targets []TargetErrors
}

// TargetErrors sums the errors in one target.
type TargetErrors struct {
	squared, absolute float64
	truth             moments
}

// moments are a count, a mean and the sum of squares about it, by Welford's method.
type moments struct{ count, mean, scatter float64 }

func (m *moments) add(x float64) {
	m.count++
	step := x - m.mean
	m.mean += step / m.count
	m.scatter += step * (x - m.mean)
}

func (m *moments) merge(other moments) {
	if other.count == 0 {
		return
	}
	step, share := other.mean-m.mean, other.count/(m.count+other.count)
	m.scatter += other.scatter + step*m.count*step*share
	m.mean += step * share
	m.count += other.count
}

// AddTargets records one row's true and predicted targets.
func (s *Score) AddTargets(truth, predicted []float64) {
	s.Total++
	for j, y := range truth {
		t, miss := &s.Targets[j], y-predicted[j]
		t.squared += miss * miss
		t.absolute += math.Abs(miss)
		t.truth.add(y)
	}
}

func (t *TargetErrors) merge(other TargetErrors) {
	t.squared += other.squared
	t.absolute += other.absolute
	t.truth.merge(other.truth)
}

func (t TargetErrors) meanSquared() float64 { return t.squared / t.truth.count }

// RMSE returns the root of the mean squared error.
func (t TargetErrors) RMSE() float64 { return math.Sqrt(t.meanSquared()) }

// MAE returns the mean absolute error.
func (t TargetErrors) MAE() float64 { return t.absolute / t.truth.count }

// R2 returns the share of the variance that is explained. As in scikit-learn,
// a constant target gives 1 if it is predicted exactly, and otherwise 0.
// It is NaN for no rows.
func (t TargetErrors) R2() float64 {
	switch {
	case t.truth.count == 0 || math.IsNaN(t.squared):
		return math.NaN()
	case t.squared == 0:
		return 1
	case t.truth.scatter == 0:
		return 0
	}
	return 1 - t.squared/t.truth.scatter
}

// RMSE returns the root of the mean squared error over all targets.
func (e *Errors) RMSE() float64 {
	return math.Sqrt(e.mean(TargetErrors.meanSquared))
}

// MAE returns the mean absolute error over all targets.
func (e *Errors) MAE() float64 { return e.mean(TargetErrors.MAE) }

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
