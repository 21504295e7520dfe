package mnist_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mnistridge/mnistridge/datasets/mnist"
)

func ExampleCache_Load() {
	set, err := mnist.Cache{}.Load(context.Background(), "mnist")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = set.Close() }()

	schema, rows := set.Test.Schema(), set.Test.All()
	fmt.Printf("%d test images of %d × %d\n", schema.Rows, schema.Height, schema.Width)
	fmt.Println("the first is a", rows.Classes[rows.Labels[0]])
	// Output:
	// 10000 test images of 28 × 28
	// the first is a 7
}
