package solvers_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

// A gonum matrix goes in without a copy.
func Example() {
	x := mat.NewDense(4, 2, []float64{0, 1, 1, 1, 4, 0, 5, 1})
	data := datasets.Labelled(linalg.ViewOf(x), []string{"low", "low", "high", "high"})
	model, err := solvers.Ridge{Lambda: new(0.1)}.Fit(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict([]float64{3.5, 1}))
	// Output: high <nil>
}

// Real-valued targets make ridge a regression. Its coefficients are in the inputs' own units, whatever the scaling.
func ExampleModel_PredictValue() {
	houses := [][]float64{{2, 50}, {3, 70}, {3, 90}, {5, 120}}
	data, err := datasets.FromRows(houses, []float64{170, 235, 275, 385})
	if err != nil {
		log.Fatal(err)
	}
	ridge := solvers.Ridge{Setup: solvers.Setup{Features: features.Spec{Standardize: true}}, Lambda: new(0.0)}
	model, err := ridge.Fit(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	price, _ := model.PredictValue([]float64{4, 100})
	weights, intercepts, _ := model.Coefficients()
	fmt.Printf("%.0f, from weights %.0f and intercept %.0f\n", price, weights.Row(0), intercepts[0])
	// Output: 320, from weights [25 2] and intercept 20
}

func ExampleModel_PredictProbabilities() {
	data, err := datasets.FromRows([][]float64{{0}, {1}, {2}, {3}}, []string{"cold", "cold", "hot", "hot"})
	if err != nil {
		log.Fatal(err)
	}
	model, err := solvers.Softmax{}.Fit(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	probabilities, _ := model.PredictProbabilities([]float64{1.5})
	fmt.Printf("%s %.2f\n", model.Classes(), probabilities)
	// Output: [cold hot] [0.50 0.50]
}

// draw writes a model's regions and two-class boundaries to a temporary PNG file.
func draw(model *solvers.Model, plane plots.Plane) {
	plane.Axes, plane.Classes, plane.Classify = [2]string{"x₁", "x₂"}, model.Classes(), model.Classify
	for _, g := range model.Boundaries() {
		name := fmt.Sprintf("g%d%d = 0", g.For+1, g.Against+1)
		plane.Lines = append(plane.Lines, plots.Line{Name: name, Normal: [2]float64(g.Weights), Offset: g.Intercept})
	}
	if err := plots.Save(filepath.Join(os.TempDir(), "mnistridge-"+model.Method()+".png"), plane); err != nil {
		log.Fatal(err)
	}
}

// Three given discriminants leave a triangle that no class wins.
func ExampleFromPairs() {
	model, err := solvers.FromPairs([]string{"1", "2", "3"}, []solvers.Discriminant{
		{For: 0, Against: 1, Weights: []float64{-1, -1}, Intercept: 5},
		{For: 0, Against: 2, Weights: []float64{-1, 0}, Intercept: 3},
		{For: 1, Against: 2, Weights: []float64{-1, 1}, Intercept: -1},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, point := range [][]float64{{4, 1}, {1, 5}, {0, 0}, {2.5, 3}, {2, 3}, {3, 2}, {3, 4}} {
		class, _ := model.Predict(point)
		fmt.Println(point, class)
	}
	draw(model, plots.Plane{Title: "One against one", Bounds: &plots.Bounds{MinX: -1, MaxX: 7, MinY: -1, MaxY: 7}})
	// Output:
	// [4 1] 3
	// [1 5] 2
	// [0 0] 1
	// [2.5 3] indeterminate
	// [2 3] indeterminate
	// [3 2] indeterminate
	// [3 4] indeterminate
}

// The three boundaries meet at (0.5, −0.5).
func ExampleFromMeans() {
	means := linalg.Dense{Rows: 3, Cols: 2, Stride: 2, Data: []float64{0, -2, 0, 1, 2, 0}}
	model, err := solvers.FromMeans([]string{"1", "2", "3"}, means, solvers.Max)
	if err != nil {
		log.Fatal(err)
	}
	for _, point := range [][]float64{{0.4, -0.6}, {0.4, -0.4}, {0.6, -0.5}} {
		class, _ := model.Predict(point)
		fmt.Println(point, class)
	}
	bounds := plots.Bounds{MinX: -3, MaxX: 4, MinY: -4, MaxY: 3}
	draw(model, plots.Plane{Title: "Nearest means", Means: means, Bounds: &bounds})
	// Output:
	// [0.4 -0.6] 1
	// [0.4 -0.4] 2
	// [0.6 -0.5] 3
}

// Influence compares features that are in different units.
func ExampleModel_Influences() {
	ctx, data := context.Background(), classic.Wine()
	model, err := solvers.Ridge{}.Fit(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	if model, err = model.Measured(ctx, data); err != nil {
		log.Fatal(err)
	}
	influences := model.Influences()
	most := slices.Index(influences, slices.Max(influences))
	fmt.Printf("%s %.2f\n", model.FeatureNames()[most], influences[most])
	// Output:
	// flavanoids 0.37
}
