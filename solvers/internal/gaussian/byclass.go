package gaussian

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// sumByClass returns the sorted classes, and the sums of each. Unless wanted is nil, it
// takes only the classes for which that is true.
func sumByClass(
	ctx context.Context, t *training.Run, precision sums.Precision, wanted map[string]bool,
) ([]string, []*sums.Sums, error) {
	seen := map[string]bool{}
	split := func(block datasets.Block, _ int) (map[string][]int, error) {
		if block.Labels == nil {
			return nil, stream.NoLabels(t.Data.Schema())
		}
		groups := map[string][]int{}
		for k, rows := range stream.ByClass(block) {
			if rows == nil {
				continue
			}
			name := block.Classes[k]
			seen[name] = true
			if wanted == nil || wanted[name] {
				groups[name] = rows
			}
		}
		work := fmt.Sprintf("a %v covariance for each of %d classes of %d features", precision, len(seen), t.Map.Size())
		return groups, t.CheckMemory(budget.QDA(t.Map.Size(), len(seen), precision > sums.Float64), work)
	}
	options := sums.Options{Engine: t.Engine, Features: &t.Map, Precision: precision}
	byClass, err := sums.Grouped(ctx, t.Data, options, split)
	if err != nil {
		return nil, nil, err
	}
	classes := slices.Collect(maps.Keys(byClass))
	classname.Sort(classes)
	parts := make([]*sums.Sums, len(classes))
	for k, name := range classes {
		parts[k] = byClass[name]
	}
	return classes, parts, nil
}
