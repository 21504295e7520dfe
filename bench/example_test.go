package bench_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mnistridge/mnistridge/bench"
)

func ExampleSuite() {
	suite := bench.Suite{Names: []string{"cholesky/300"}, Beside: []string{bench.Gonum}, Budget: time.Millisecond}
	report, err := suite.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	result := report.Results[0]
	fmt.Println(result.Name, result.Operations, len(result.Seconds))
	// Output: cholesky/300 9e+06 2
}
