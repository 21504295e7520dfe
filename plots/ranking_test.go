package plots

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/metrics"
)

// ranked returns the counts of two classes whose rows have these margins.
func ranked(keep metrics.Keep, negatives, positives []float64) *metrics.Counts {
	score := metrics.New([]string{"no", "yes"}, 0, keep)
	for truth, margins := range [][]float64{negatives, positives} {
		for _, margin := range margins {
			score.AddClass(truth, truth)
			score.AddScores(truth, []float64{0, margin}, 1)
		}
	}
	return score.Counts
}

func TestPrecisionSteps(t *testing.T) {
	// From the top: a positive, a negative, and then one of each in a tie.
	curve, area := precisionSteps(ranked(metrics.KeepAUC, []float64{2, 1}, []float64{3, 1}))
	if want := (trace{{0, 1}, {0.5, 1}, {0.5, 0.5}, {1, 0.5}}); !slices.Equal(curve, want) || area != 0.75 {
		t.Errorf("got %v with area %g, want %v with area 0.75", curve, area, want)
	}
}

func TestLongCurvesAreThinned(t *testing.T) {
	const rows = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	negatives, positives := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		negatives[i], positives[i] = random.NormFloat64(), 1+random.NormFloat64()
	}
	curve, _ := precisionSteps(ranked(metrics.KeepAUC, negatives, positives))
	end := curve[len(curve)-1]
	if len(curve) > 5000 || math.Hypot(end.x-1, end.y-0.5) > 1e-3 {
		t.Errorf("the curve has %d points, and ends at %v", len(curve), end)
	}
}

func TestROCBendsTowardsTheBetterCorner(t *testing.T) {
	topLeft := image.Rect(0, 0, 300, 300)
	pixels := func(negative, positive float64) int {
		picture := render(t, ROC{Counts: ranked(metrics.KeepAUC, []float64{negative}, []float64{positive})})
		count, _ := find(crop(picture, topLeft), classColour(0))
		return count
	}
	if perfect, tied, reversed := pixels(0, 1), pixels(1, 1), pixels(1, 0); perfect == 0 || tied+reversed != 0 {
		t.Errorf("the corner has %d pixels if perfect, %d if tied, and %d if reversed", perfect, tied, reversed)
	}
}
