package metrics_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/metrics"
)

func regression(pairs ...[2]float64) metrics.Score {
	score := metrics.Empty(0, 1)
	for _, p := range pairs {
		score.AddTargets(p[:1], p[1:])
	}
	return score
}

func TestRegressionErrorsFarFromZero(t *testing.T) {
	const far = 1e12
	score := regression([2]float64{far, far + 1}, [2]float64{far + 4, far + 3})
	if score.RMSE() != 1 || score.R2() != 0.75 {
		t.Errorf("RMSE is %v and R² is %v, want 1 and 0.75", score.RMSE(), score.R2())
	}
}

func TestNaNNeverWins(t *testing.T) {
	poor, broken := regression([2]float64{0, 1e100}), regression([2]float64{0, math.NaN()})
	if broken.Beats(poor) || !poor.Beats(broken) || poor.Beats(poor) {
		t.Error("the order is wrong")
	}
}

func ExampleScore() {
	score := metrics.Empty(2, 0)
	score.AddClass(0, 0)
	score.AddClass(1, 0)
	score.AddClass(1, metrics.Indeterminate)
	fmt.Println(score.Confusion, score.Indeterminate, score.BalancedAccuracy(), score.Majority().Support)
	text, _ := json.Marshal(score.PerClass[0])
	fmt.Println(string(text))
	// Output:
	// [[1 0] [1 0]] 1 0.5 2
	// {"class":"0","precision":0.5,"recall":1,"f1":0.6666666666666666,"support":1}
}
