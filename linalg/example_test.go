package linalg_test

import (
	"fmt"

	"github.com/mnistridge/mnistridge/linalg"
)

// Least squares by the normal equations: the line through four points.
func Example() {
	x := linalg.NewView([]uint8{1, 0, 1, 1, 1, 2, 1, 3}, 4, 2)
	y := linalg.NewView([]float32{1, 3, 5, 7}, 4, 1)

	var engine linalg.Engine
	gram, w := linalg.NewDense(2, 2), linalg.NewDense(2, 1)
	engine.Gram(gram, linalg.Upper, x)
	engine.Mul(w, x.T(), y)
	u, err := engine.Cholesky(gram, linalg.Upper)
	if err != nil {
		panic(err)
	}
	engine.SolveCholesky(u, w)
	fmt.Printf("%.3f\n", w.Data)
	// Output: [1.000 2.000]
}
