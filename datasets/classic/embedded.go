package classic

import (
	"context"
	_ "embed" // for the tables
	"math"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/table"
)

var (
	//go:embed iris.csv
	irisTable string
	//go:embed wine.csv
	wineTable string
)

// Iris returns R. A. Fisher's measurements, in centimetres, of 150 flowers of
// three species (1936). Like scikit-learn's copy it follows the paper, and
// differs from UCI's iris.data in rows 35 and 38.
func Iris() *datasets.Memory { return load("iris", irisTable) }

// Wine returns 13 chemical measurements of 178 wines from three cultivars, by
// S. Aeberhard and M. Forina. The classes have scikit-learn's names.
func Wine() *datasets.Memory { return load("wine", wineTable) }

// load reads an embedded table, which is valid.
func load(name, text string) *datasets.Memory {
	ctx := context.Background()
	file, err := table.Read(ctx, name, strings.NewReader(text), table.Options{})
	if err != nil {
		panic(err)
	}
	rows, err := datasets.Load(ctx, file, math.MaxInt)
	if err != nil {
		panic(err)
	}
	return rows
}
