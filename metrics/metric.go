package metrics

import (
	"fmt"
	"math"
)

// A Metric is one measure by which scores are compared.
type Metric string

// The metrics for a classifier, and then those for a regression.
const (
	Accuracy         Metric = "accuracy"
	BalancedAccuracy Metric = "balanced-accuracy"
	MacroF1          Metric = "macro-f1"
	AUC              Metric = "auc"

	RMSE Metric = "rmse"
	MAE  Metric = "mae"
	R2   Metric = "r2"
)

// Check returns an error unless the metric applies to classes or, if regression is set, to targets.
func (m Metric) Check(regression bool) error {
	switch {
	case regression && m != RMSE && m != MAE && m != R2:
		return fmt.Errorf("a regression has no metric %q; choose from rmse, mae and r2", m)
	case !regression && m != Accuracy && m != BalancedAccuracy && m != MacroF1 && m != AUC:
		return fmt.Errorf("a classifier has no metric %q; choose from accuracy, balanced-accuracy, macro-f1 and auc", m)
	}
	return nil
}

// Of returns the metric's value for a score, or NaN if it has none.
func (m Metric) Of(s Score) float64 {
	switch m {
	case Accuracy:
		return s.Accuracy()
	case BalancedAccuracy:
		return s.BalancedAccuracy()
	case MacroF1:
		return s.MacroF1()
	case AUC:
		return s.AUC()
	case RMSE:
		return s.RMSE()
	case MAE:
		return s.MAE()
	case R2:
		return s.R2()
	}
	return math.NaN()
}

// Beats reports whether one value is better than another. A NaN beats nothing, and anything else beats it.
func (m Metric) Beats(value, rival float64) bool {
	switch {
	case math.IsNaN(value):
		return false
	case math.IsNaN(rival):
		return true
	case m == RMSE || m == MAE:
		return value < rival
	}
	return value > rival
}

// Spread returns the metric's mean and standard deviation over some scores, such as those of folds. It leaves out any
// that have no value. The deviation is the population's, as in scikit-learn's std_test_score.
func (m Metric) Spread(scores []Score) (mean, deviation float64) {
	var values moments
	for _, s := range scores {
		if value := m.Of(s); !math.IsNaN(value) {
			values.add(value)
		}
	}
	if values.count == 0 {
		return math.NaN(), math.NaN()
	}
	return values.mean, math.Sqrt(values.scatter / values.count)
}
