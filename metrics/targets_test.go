package metrics_test

import (
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/metrics"
)

func TestErrorsThatDoNotExistAreNaN(t *testing.T) {
	classifier := metrics.Empty(2, 0)
	classifier.AddClass(0, 1)
	for name, score := range map[string]metrics.Score{
		"a classifier": classifier, "the zero score": {}, "no rows": metrics.Empty(0, 1),
		"no targets": metrics.Empty(0, 0), "a NaN prediction": regression([2]float64{1, math.NaN()}),
	} {
		if rmse, r2 := score.RMSE(), score.R2(); !math.IsNaN(rmse) || !math.IsNaN(r2) {
			t.Errorf("%s has RMSE %v and R² %v", name, rmse, r2)
		}
	}
}
