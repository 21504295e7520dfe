package datasets_test

import (
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
)

func TestRowsInMemoryHaveALimitOnNames(t *testing.T) {
	long, x := []string{strings.Repeat("n", limits.MaxNameLength+1)}, linalg.NewDense(1, 1)
	labelled := datasets.Block{X: x.View(), Labels: []int32{0}, Classes: []string{"a"}}
	for name, rows := range map[string]*datasets.Memory{
		"label":  datasets.Labelled(x.View(), long),
		"class":  datasets.InMemory(datasets.Schema{}, datasets.Block{X: x.View(), Labels: []int32{0}, Classes: long}),
		"column": datasets.InMemory(datasets.Schema{Columns: long}, labelled),
		"target": datasets.InMemory(datasets.Schema{Targets: long}, datasets.Block{X: x.View(), Targets: x}),
	} {
		_, err := datasets.Load(t.Context(), rows, 1)
		if err == nil || !strings.Contains(err.Error(), "limit is 1000") {
			t.Errorf("a long %s: got %v", name, err)
		}
	}
}
