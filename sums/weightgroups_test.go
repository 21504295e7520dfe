package sums

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

func TestOnlyCommonWeightsAreGrouped(t *testing.T) {
	const rows = 8 * leastGroupRows
	block := datasets.Block{
		X:       linalg.NewView(make([]int8, rows*leastGroupColumns), rows, leastGroupColumns),
		Weights: slices.Repeat([]float64{2, 0.5, 0, 2}, rows/4),
	}
	block.Weights[2] = 7
	groups, rest := groupByWeight(block)
	if len(groups) != 2 || len(groups[0].rows) != rows/2 || groups[1].weight != 0.5 || !slices.Equal(rest, []int{2}) {
		t.Errorf("got %d groups, and the other rows %v", len(groups), rest)
	}
	for _, values := range []int{16, rows} {
		for i := range block.Weights {
			block.Weights[i] = float64(1 + i%values)
		}
		if groups, _ := groupByWeight(block); groups != nil {
			t.Errorf("%d equally common weights made %d groups", values, len(groups))
		}
	}
}
