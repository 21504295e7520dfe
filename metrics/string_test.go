package metrics_test

import (
	"fmt"
	"testing"

	"github.com/mnistridge/mnistridge/metrics"
)

func ExampleScore_String() {
	classifier := metrics.Empty(2, 0)
	classifier.AddClass(0, 0)
	classifier.AddClass(1, 1)
	classifier.AddClass(1, 0)
	fmt.Println(classifier)

	regression := metrics.Empty(0, 1)
	regression.AddTargets([]float64{0}, []float64{1})
	regression.AddTargets([]float64{4}, []float64{3})
	fmt.Println(regression)
	// Output:
	// 66.67% right (2 of 3 rows)
	// RMSE 1, R² 0.750000 (2 rows)
}

func TestStringOfUnusualScores(t *testing.T) {
	unplaced := metrics.Empty(2, 0)
	unplaced.AddClass(0, metrics.Indeterminate)
	unplaced.AddClass(metrics.Unknown, 1)
	for _, c := range []struct {
		score metrics.Score
		want  string
	}{
		{metrics.Score{}, "no rows"},
		{metrics.Empty(2, 0), "no rows"},
		{metrics.Empty(0, 1), "no rows"},
		{metrics.Score{Total: 3}, "3 rows"},
		{regression([2]float64{2, 2}), "RMSE 0, R² 1.000000 (1 row)"},
		{unplaced, "0.00% right (0 of 2 rows; 1 indeterminate; 1 of an unknown class)"},
	} {
		if got := fmt.Sprint(c.score); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
