package classic_test

import (
	"fmt"

	"github.com/mnistridge/mnistridge/datasets/classic"
)

func ExampleIris() {
	iris := classic.Iris()
	fmt.Println(iris.Schema().Rows, iris.Schema().Columns)
	fmt.Println(iris.All().Classes)
	// Output:
	// 150 [sepal_length sepal_width petal_length petal_width]
	// [setosa versicolor virginica]
}
