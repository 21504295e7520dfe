package plots_test

import (
	"bytes"
	"fmt"
	"image/png"
	"log"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/plots"
)

// printSize draws a figure, and prints its size in pixels.
func printSize(figure plots.Figure) {
	var file bytes.Buffer // or plots.Save("figure.png", figure)
	if err := figure.WritePNG(&file); err != nil {
		log.Fatal(err)
	}
	size, err := png.DecodeConfig(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(size.Width, "×", size.Height)
}

func ExamplePlane() {
	figure := plots.Plane{
		Title:   "Nearest means",
		Axes:    [2]string{"x₁", "x₂"},
		Classes: []string{"below", "above"},
		Means:   linalg.Dense{Rows: 2, Cols: 2, Stride: 2, Data: []float64{0, -2, 0, 1}},
		Lines:   []plots.Line{{Name: "x₂ = −0.5", Normal: [2]float64{0, 1}, Offset: 0.5}},
		Bounds:  &plots.Bounds{MinX: -3, MaxX: 3, MinY: -3, MaxY: 3},
		Classify: func(classes []int, x linalg.View) error {
			for i := range classes {
				classes[i] = 0
				if x.At(i, 1) > -0.5 {
					classes[i] = 1
				}
			}
			return nil
		},
	}
	printSize(figure)
	// Output: 1200 × 900
}

func ExampleBars() {
	printSize(plots.Bars{
		Title:  "The effect of one standard deviation",
		XLabel: "Change in miles per gallon",
		Names:  []string{"weight", "year", "origin=usa"},
		Values: linalg.Dense{Rows: 3, Cols: 1, Stride: 1, Data: []float64{-5.9, 2.9, -0.8}},
	})
	// Output: 1200 × 269
}

func ExampleROC() {
	// A model's Evaluate returns such a score.
	score := metrics.New([]string{"ham", "spam"}, 0, metrics.KeepAUC)
	for i, truth := range []int{0, 0, 1, 0, 1} {
		score.AddClass(truth, 1)
		score.AddScores(truth, []float64{0, float64(i)}, 1)
	}
	printSize(plots.ROC{Title: "The test rows", Counts: score.Counts})
	printSize(plots.PrecisionRecall{Title: "The test rows", Counts: score.Counts})
	// Output:
	// 1200 × 900
	// 1200 × 900
}

func ExampleReliability() {
	figure := plots.Reliability{Title: "Forecasts", XLabel: "Chance of rain"}
	rained := []bool{false, false, true, true}
	for day, chance := range []float64{0.1, 0.45, 0.4, 0.9} {
		figure.Add(chance, rained[day])
	}
	printSize(figure)
	// Output: 1200 × 900
}

func ExamplePredictions() {
	figure := plots.Predictions{Title: "The test rows", Target: "price"}
	figure.Add(210, 198.5)
	figure.Add(340, 361.2)
	printSize(figure)

	figure.Residuals = true
	printSize(figure)
	// Output:
	// 1200 × 900
	// 1200 × 720
}
