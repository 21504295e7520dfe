package selection_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// With no list of λ, the grid follows the data's scale. The best is then refitted on all the rows.
func Example() {
	ctx, data := context.Background(), classic.Iris()
	runs, err := selection.CrossValidation{}.Ridge(ctx, data, solvers.Ridge{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	best, err := selection.Best(runs)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("λ =", runs[best].Lambda, "gives", runs[best].Score)

	model, err := solvers.Ridge{Lambda: &runs[best].Lambda}.Fit(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict([]float64{5.1, 3.5, 1.4, 0.2}))
	// Output:
	// λ = 3 gives 85.33% right (128 of 150 rows)
	// setosa <nil>
}

// Each group is held out whole, and the best setting is the one with the best macro F1.
func ExampleCrossValidation_groups() {
	data := classic.Wine()
	barrels := make([]string, data.Schema().Rows)
	for row := range barrels {
		barrels[row] = fmt.Sprint(row / 6)
	}
	cv := selection.CrossValidation{Groups: barrels}
	runs, err := cv.Ridge(context.Background(), data, solvers.Ridge{}, []float64{1e4, 100, 1})
	if err != nil {
		log.Fatal(err)
	}
	best, err := selection.BestBy(runs, metrics.MacroF1)
	if err != nil {
		log.Fatal(err)
	}
	_, spread := metrics.MacroF1.Spread(runs[best].Folds)
	fmt.Printf("λ = %v gives %.3f ± %.3f\n", runs[best].Lambda, runs[best].Score.MacroF1(), spread)
	// Output:
	// λ = 1 gives 0.978 ± 0.021
}

// One temperature turns ridge's scores into probabilities.
func ExampleCrossValidation_Temperature() {
	ctx, data, ridge := context.Background(), classic.Iris(), solvers.Ridge{}
	model, err := ridge.Fit(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	temperature, err := selection.CrossValidation{}.Temperature(ctx, ridge.Setup, data, ridge)
	if err != nil {
		log.Fatal(err)
	}
	if model, err = model.Calibrated(temperature); err != nil {
		log.Fatal(err)
	}
	probabilities, err := model.PredictProbabilities([]float64{6.3, 2.8, 5.1, 1.5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", probabilities)
	// Output:
	// [0.02 0.69 0.29]
}
