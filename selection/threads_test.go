package selection_test

import (
	"reflect"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// regression returns rows with one target.
func regression(rows, cols int) *datasets.Memory {
	x, _ := fixture.Clouds(1, rows, cols+1, 3)
	return datasets.WithTargets(x.Slice(0, rows, 0, cols).View(), x.Slice(0, rows, cols, cols+1))
}

func TestFoldsDoNotDependOnThreads(t *testing.T) {
	// The rows come in equal pairs, so that the least λ needs double-double.
	pairs := make([]int, 200)
	for i := range pairs {
		pairs[i] = i / 2
	}
	for name, c := range map[string]struct {
		data  *datasets.Memory
		ridge solvers.Ridge
		folds int
	}{
		"classes from sums": {data: fixture.Labelled(1, 12_000, 20, 4), folds: 5},
		"targets from sums": {data: regression(12_000, 20), folds: 5},
		"refitted targets":  {data: regression(4000, 20), folds: 33},
		"refitted classes": {
			data: fixture.Labelled(1, 4000, 20, 4), folds: 5,
			ridge: solvers.Ridge{Setup: solvers.Setup{BalanceClasses: true}},
		},
		"dual folds": {data: regression(100, 300).Pick(pairs), folds: 5},
		"refitted dual": {
			data: fixture.Labelled(1, 100, 400, 3).Pick(pairs), folds: 3,
			ridge: solvers.Ridge{Setup: solvers.Setup{BalanceClasses: true}},
		},
	} {
		var want []selection.Run
		for _, threads := range []int{1, 2, 7} {
			c.ridge.Engine.Threads = threads
			cv := selection.CrossValidation{Folds: c.folds}
			got := fixture.Must(cv.Ridge(t.Context(), c.data, c.ridge, []float64{100, 1e-9, 1, 1e-10, 0.1}))
			if want == nil {
				want = got
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %d threads give other scores than one", name, threads)
			}
			for _, run := range got {
				if run.Err != nil || run.Score.Total != c.data.Schema().Rows {
					t.Errorf("%s: λ = %v scores %d rows (%v)", name, run.Lambda, run.Score.Total, run.Err)
				}
			}
		}
	}
}
