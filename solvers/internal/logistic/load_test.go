package logistic

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

func TestOnlyAWholeBlockIsUsedInPlace(t *testing.T) {
	for _, c := range []struct {
		name              string
		stated, blockRows int
		inPlace, fails    bool
	}{
		{name: "one block", stated: 4, blockRows: 4, inPlace: true},
		{name: "two blocks", stated: 4, blockRows: 2},
		{name: "an unknown length", stated: 0, blockRows: 4},
		{name: "more rows than it states", stated: 2, blockRows: 2, inPlace: true, fails: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			cells := []float64{1, 2, 3, 4}
			stored := datasets.InMemory(datasets.Schema{}, datasets.Block{X: linalg.NewView(cells, 4, 1)})
			schema := stored.Schema()
			schema.Rows = c.stated
			cut := func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
				for part := range block.Parts(c.blockRows) {
					if err := emit(part); err != nil {
						return err
					}
				}
				return nil
			}
			var seen [][]float64
			source := stream.Derive(stored, schema, func() stream.Step { return cut })
			err := withRows(t.Context(), source, func(rows *datasets.Memory) error {
				cells[0] = -1 // which a copy does not see
				seen = append(seen, rows.All().X.Clone().Data)
				return nil
			})
			if (err != nil) != c.fails || len(seen) != 1 {
				t.Fatalf("there were %d uses, and the error is %v", len(seen), err)
			}
			if inPlace := seen[0][0] == -1; inPlace != c.inPlace {
				t.Errorf("in place is %v", inPlace)
			}
			if !c.fails && !slices.Equal(seen[0][1:], cells[1:]) {
				t.Errorf("the rows are %v", seen[0])
			}
		})
	}
}
