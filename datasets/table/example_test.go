package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/mnistridge/mnistridge/datasets/table"
)

func Example() {
	const export = "length;width;class\r\n5,1;3,5;setosa\r\n6,3;3,3;virginica\r\n"
	ctx := context.Background()
	file, err := table.Read(ctx, "export.csv", strings.NewReader(export), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Schema().Columns)
	for block, err := range file.Blocks(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		for i, label := range block.Labels {
			fmt.Println(block.X.At(i, 0), block.X.At(i, 1), block.Classes[label])
		}
	}
	if err := file.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [length width]
	// 5.1 3.5 setosa
	// 6.3 3.3 virginica
}
