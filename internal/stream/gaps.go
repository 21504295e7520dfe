package stream

import (
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
)

// Filled returns a copy of some rows with each missing number replaced by its column's mean.
// The schema says which columns are categories.
func Filled(x linalg.View, schema datasets.Schema, means []float64) linalg.View {
	filled := x.Clone()
	for i := range filled.Rows {
		for j, cell := range filled.Row(i) {
			if math.IsNaN(cell) && !schema.Kind(j).Category {
				filled.Row(i)[j] = means[j]
			}
		}
	}
	return filled.View()
}

// FillGaps returns the rows of a source that has only numbers, as [Filled] gives them.
func FillGaps(source datasets.Source, means []float64) datasets.Source {
	schema := source.Schema()
	schema.Kinds = make([]datasets.Kind, schema.Features)
	return Derive(source, schema, func() Step {
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			for part := range block.Parts(limits.BatchRows(8 * schema.Features)) {
				part.X = Filled(part.X, schema, means)
				if err := emit(part); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
