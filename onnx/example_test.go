package onnx_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/onnx"
	"github.com/mnistridge/mnistridge/solvers"
)

func ExampleSave() {
	ctx, iris := context.Background(), classic.Iris()
	model, err := solvers.LDA{}.Fit(ctx, iris)
	if err != nil {
		log.Fatal(err)
	}
	model, err = model.Measured(ctx, iris) // so that the graph can centre the features
	if err != nil {
		log.Fatal(err)
	}

	folder, err := os.MkdirTemp("", "models")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	if err := onnx.Save(filepath.Join(folder, "iris.onnx"), model); err != nil {
		log.Fatal(err)
	}
	fmt.Println("X has", model.Schema().Features, "columns, and scores has", model.Classes())
	// Output: X has 4 columns, and scores has [setosa versicolor virginica]
}
