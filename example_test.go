package mnistridge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/mnistridge/mnistridge"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/solvers"
)

// Open, fit, evaluate, save, load and predict.
func Example() {
	ctx := context.Background()
	data, err := mnistridge.Options{TestSize: 0.2}.Open(ctx, "iris") // or the path of a file
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = data.Close() }()

	model, err := solvers.LDA{}.Fit(ctx, data.Train)
	if err != nil {
		log.Fatal(err)
	}
	score, err := model.Evaluate(ctx, data.Test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(score.Correct, "of", score.Total)

	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "model.npz")
	if err := modelfile.Save(path, model); err != nil {
		log.Fatal(err)
	}
	loaded, err := modelfile.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Predict([]float64{5.1, 3.5, 1.4, 0.2}))
	// Output:
	// 30 of 30
	// setosa <nil>
}

// New rows are matched to a model's columns by name.
func ExampleOptions_Open() {
	ctx := context.Background()
	training, err := mnistridge.Options{Columns: []string{"petal_length", "petal_width"}}.Open(ctx, "iris")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = training.Close() }()
	model, err := solvers.LDA{}.Fit(ctx, training.Train)
	if err != nil {
		log.Fatal(err)
	}

	const upload = "class,petal_width,garden,petal_length\nsetosa,0.2,north,1.4\nvirginica,2.3,south,5.9\n"
	data, err := mnistridge.Options{Like: new(model.Schema()), Stdin: strings.NewReader(upload)}.Open(ctx, "-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = data.Close() }()
	score, err := model.Evaluate(ctx, data.Test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(score.Correct, "of", score.Total)
	// Output: 2 of 2
}

// A table may have text and missing cells. The model learns their encoding, and takes raw cells.
func Example_table() {
	ctx := context.Background()
	rows, err := table.FromRecords(ctx, [][]string{
		{"colour", "weight", "fruit"},
		{"green", "115", "apple"},
		{"red", "", "apple"},
		{"yellow", "120", "banana"},
		{"yellow", "110", "banana"},
	}, table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := solvers.Ridge{Lambda: new(1.0)}.Fit(ctx, rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", model.FeatureNames())

	row, err := model.Row("Yellow", "NA")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict(row))
	// Output:
	// ["weight" "weight missing" "colour=green" "colour=red" "colour=yellow"]
	// banana <nil>
}
