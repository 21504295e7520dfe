package metrics_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/metrics"
)

// ranked returns the score of rows of two classes, with the given margins.
func ranked(truths []int, margins []float64) metrics.Score {
	score := metrics.New([]string{"no", "yes"}, 0, metrics.KeepAUC)
	for i, margin := range margins {
		score.AddScores(truths[i], []float64{0, margin}, 1)
	}
	return score
}

func ExampleCounts_AUC() {
	score := ranked([]int{0, 0, 1, 1}, []float64{0.1, 0.4, 0.4, 0.8})
	fmt.Println(score.AUC(), slices.Collect(score.Cuts()))
	// Output: 0.875 [{1 0} {2 1} {2 2}]
}

// byPairs counts the pairs of rows that are in the right order.
func byPairs(truths []int, margins []float64) float64 {
	var right, pairs float64
	for i, high := range margins {
		for j, low := range margins {
			if truths[i] == 1 && truths[j] == 0 {
				pairs++
				right += map[bool]float64{true: 1}[high > low]
				if high == low {
					right += 0.5
				}
			}
		}
	}
	return right / pairs
}

func TestAUCCountsPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, shape := range map[string]func(float64) float64{
		"distinct":                  func(x float64) float64 { return x },
		"tied, with both zeros":     math.Round,
		"alike in their first bits": func(x float64) float64 { return -1 + math.Round(1000*x)*1e-12 },
		"of all sizes":              func(x float64) float64 { return x * math.Pow(10, math.Round(x)) },
		"partly infinite":           func(x float64) float64 { return x * math.MaxFloat64 },
		"constant":                  func(float64) float64 { return 3 },
	} {
		for _, rows := range []int{7, 2500} {
			truths, margins := make([]int, rows), make([]float64, rows)
			for i := range rows {
				truths[i] = i % 2
				margins[i] = shape(random.NormFloat64() + float64(truths[i]))
			}
			if got, want := ranked(truths, margins).AUC(), byPairs(truths, margins); got != want {
				t.Errorf("%d margins that are %s have an AUC of %v, want %v", rows, name, got, want)
			}
		}
	}
}

func TestRoundingBreaksNoTie(t *testing.T) {
	if auc := ranked([]int{0, 1}, []float64{0.3, math.Nextafter(0.3, 1)}).AUC(); auc != 0.5 {
		t.Errorf("the AUC is %v", auc)
	}
}

func TestHugeMarginsTieNoSmallOnes(t *testing.T) {
	if auc := ranked([]int{0, 0, 0, 0, 1, 1, 1}, []float64{-1e15, -1e15, -1e15, -1, 1, 1e15, 1e15}).AUC(); auc != 1 {
		t.Errorf("the AUC is %v", auc)
	}
}

func TestAUCNeedsBothClassesAndTheirRanks(t *testing.T) {
	for _, score := range []metrics.Score{ranked([]int{1, 1}, []float64{1, 2}), metrics.Empty(2, 0), {}} {
		if _, has := score.Fields()["auc"]; has || !math.IsNaN(score.AUC()) {
			t.Errorf("the AUC is %v", score.AUC())
		}
	}
}

// BenchmarkAUC has the target that the first takes no longer than the second.
func BenchmarkAUC(b *testing.B) {
	const rows = 10_000_000
	random := rand.New(rand.NewPCG(1, 2))
	truths, margins := make([]int, rows), make([]float64, rows)
	for i := range rows {
		truths[i] = random.IntN(2)
		margins[i] = random.NormFloat64() + float64(truths[i])
	}
	b.Run("by=metrics", func(b *testing.B) {
		for b.Loop() {
			ranked(truths, margins).AUC()
		}
	})
	b.Run("by=sort", func(b *testing.B) {
		for b.Loop() {
			slices.Sort(slices.Clone(margins))
		}
	})
}
