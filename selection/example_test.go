package selection_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mnistridge/mnistridge/datasets/classic"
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
