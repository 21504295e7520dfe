package linalg_test

import (
	"fmt"
	"slices"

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

// Products in float32, with sums that outgrow it.
func ExampleEngine_GramAddMixed() {
	const rows = 100_001
	x := linalg.NewView(slices.Repeat([]float32{15}, rows), rows, 1)

	var engine linalg.Engine
	gram := linalg.NewDense(1, 1)
	engine.GramAddMixed(gram, linalg.Upper, 1, x, 0)
	fmt.Printf("%.0f\n", gram.At(0, 0))
	// Output: 22500225
}

func ExampleEngine_MulAdd32() {
	a := linalg.Dense32{Rows: 2, Cols: 2, Stride: 2, Data: []float32{1, 2, 3, 4}}
	c := linalg.Dense32{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}
	linalg.Engine{}.MulAdd32(c, 1, a.View(), a.View().T(), 0)
	fmt.Println(c.Data)
	// Output: [5 11 11 25]
}
