package npy_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mnistridge/mnistridge/datasets/npy"
)

func ExampleOpen() {
	file, err := npy.Open("testdata/points.npy", npy.Options{Labels: "testdata/species.npy"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = file.Close() }()

	for block, err := range file.Blocks(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		for i, label := range block.Labels {
			fmt.Println(block.X.At(i, 0), block.X.At(i, 1), block.Classes[label])
		}
	}
	// Output:
	// 0.5 1 cat
	// 2 3 émeu
	// 4 5.5 cat
}
