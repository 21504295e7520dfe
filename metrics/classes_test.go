package metrics_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/metrics"
)

func TestAnUnseenClassIsNeverFound(t *testing.T) {
	score := metrics.New([]string{"a", "b", "never"}, 0, metrics.KeepConfusion)
	for _, row := range [][2]int{{0, 0}, {0, 0}, {0, 1}, {1, 1}, {1, metrics.Indeterminate}, {score.Unseen("new"), 0}} {
		score.AddClass(row[0], row[1])
	}
	want := []metrics.Class{
		{Name: "a", Support: 3, Predicted: 3, Found: 2},
		{Name: "b", Support: 2, Predicted: 2, Found: 1},
		{Name: "never"},
		{Name: "new", Support: 1},
	}
	if !reflect.DeepEqual(score.PerClass, want) || score.Unknown != 1 || score.Majority().Name != "a" {
		t.Errorf("got %+v", score.Counts)
	}
	const mean = (2./3 + 1./2 + 0) / 3
	if math.Abs(score.BalancedAccuracy()-mean) > 1e-15 || math.Abs(score.MacroF1()-mean) > 1e-15 {
		t.Errorf("balanced accuracy is %v and macro F1 %v, want %v", score.BalancedAccuracy(), score.MacroF1(), mean)
	}
}

func TestATieForTheTopFiveGoesToTheLaterClass(t *testing.T) {
	for class := range 11 {
		score := metrics.New(strings.Split("abcdefghijk", ""), 0, metrics.KeepTop5)
		score.AddScores(class, make([]float64, 11), 1)
		if rows, ok := score.Top5(); !ok || (rows == 1) != (class >= 6) {
			t.Errorf("class %d is in the top five %d times", class, rows)
		}
	}
}

func TestPartsMergeToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, classes := range []string{"", "ab", "abcdefghijkl"} {
		names := strings.Split(classes, "")
		whole, merged := metrics.New(names, 1, metrics.KeepUsual), metrics.New(names, 1, metrics.KeepUsual)
		for _, rows := range []int{0, 40, 1, 300} {
			part := merged.Part()
			if rows == 1 {
				part = metrics.New(names, 1, metrics.KeepUsual)
			}
			for range rows {
				addRandomRow(random, &whole, &part)
			}
			merged.Merge(part)
		}
		got := merged.Measures()
		for name, want := range whole.Measures() {
			if !(math.Abs(got[name]-want) <= 1e-9*math.Abs(want)) {
				t.Errorf("with classes %q, %s is %v, want %v", classes, name, got[name], want)
			}
		}
		if classes != "" && !reflect.DeepEqual(merged.Confusion, whole.Confusion) {
			t.Errorf("the confusion is %v, want %v", merged.Confusion, whole.Confusion)
		}
	}
}

func addRandomRow(random *rand.Rand, scores ...*metrics.Score) {
	if scores[0].Counts == nil {
		y := 1e6 + random.NormFloat64()
		predicted := y + random.NormFloat64()/2
		for _, score := range scores {
			score.AddTargets([]float64{y}, []float64{predicted})
		}
		return
	}
	outputs := make([]float64, len(scores[0].Names()))
	for k := range outputs {
		outputs[k] = random.Float64()
	}
	class, predicted := random.IntN(len(outputs)+1), random.IntN(len(outputs))
	for _, score := range scores {
		truth := class
		if class == len(outputs) {
			truth = score.Unseen("new")
		}
		score.AddClass(truth, predicted)
		score.AddScores(truth, outputs, 1)
	}
}
