package stream

import (
	"context"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
)

// ByClass returns the numbers of the rows in each of the block's Classes.
func ByClass(b datasets.Block) [][]int {
	rows := make([][]int, len(b.Classes))
	for i, label := range b.Labels {
		rows[label] = append(rows[label], i)
	}
	return rows
}

// Classes returns a source's classes, sorted, and how many rows of each have any
// weight. It returns none if the rows have targets instead.
func Classes(ctx context.Context, source datasets.Source) (names []string, weighted []int, err error) {
	if source.Schema().Targets != nil {
		return nil, nil, nil
	}
	counts := map[string]int{}
	err = datasets.Each(ctx, source, func(block datasets.Block, _ int) error {
		if block.Labels == nil {
			return NoLabels(source.Schema())
		}
		weightless := func(i int) bool { return block.Weight(i) == 0 }
		for k, rows := range ByClass(block) {
			if rows != nil {
				counts[block.Classes[k]] += len(slices.DeleteFunc(rows, weightless))
			}
		}
		return nil
	})
	names = slices.Collect(maps.Keys(counts))
	classname.Sort(names)
	for _, name := range names {
		weighted = append(weighted, counts[name])
	}
	return names, weighted, err
}

// Balanced returns the rows reweighted so that every class has the same total
// weight, and all of them together the weight that they had. It reads them once.
func Balanced(ctx context.Context, source datasets.Source) (datasets.Source, error) {
	byClass := map[string]float64{}
	total := 0.0
	err := datasets.Each(ctx, source, func(block datasets.Block, _ int) error {
		classWeights := lookUp(byClass, block.Classes)
		for i, label := range block.Labels {
			if weight := block.Weight(i); weight > 0 {
				classWeights[label] += weight
				total += weight
			}
		}
		for k, weight := range classWeights {
			if weight > 0 {
				byClass[block.Classes[k]] = weight
			}
		}
		return nil
	})
	return Derive(source, source.Schema(), func() Step {
		var weights []float64
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			factors := lookUp(byClass, block.Classes)
			for k, classWeight := range factors {
				factors[k] = total / float64(len(byClass)) / classWeight
			}
			weights = slices.Grow(weights[:0], len(block.Labels))
			for i, label := range block.Labels {
				weight := block.Weight(i)
				if weight > 0 {
					weight *= factors[label]
				}
				weights = append(weights, weight)
			}
			block.Weights = weights
			return emit(block)
		}
	}), err
}

// lookUp returns the weight of each class, which is zero if it is not listed.
func lookUp(byClass map[string]float64, classes []string) []float64 {
	weights := make([]float64, len(classes))
	for k, name := range classes {
		weights[k] = byClass[name]
	}
	return weights
}

// Tally adds the number of a block's rows in each class to a tally. A row of class −1 has none.
func Tally(tally classname.Tally, block datasets.Block) {
	counts := make([]float64, len(block.Classes))
	for _, label := range block.Labels {
		if label >= 0 {
			counts[label]++
		}
	}
	for k, count := range counts {
		if count > 0 {
			tally[block.Classes[k]] += count
		}
	}
}

// JoinClasses returns the rows with each class under the name that it is joined to.
func JoinClasses(source datasets.Source, joins classname.Joins) datasets.Source {
	schema := source.Schema()
	schema.Joined = slices.Concat(schema.Joined, joins.Describe("the labels"))
	return Derive(source, schema, func() Step {
		var labels []int32
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			var joined classname.Index
			numbers := make([]int32, len(block.Classes))
			for k, class := range block.Classes {
				var err error
				if numbers[k], err = joined.Add(joins.Name(class)); err != nil {
					return err
				}
			}
			labels = labels[:0]
			for _, label := range block.Labels {
				labels = append(labels, numbers[label])
			}
			block.Labels, block.Classes = labels, joined.Names()
			return emit(block)
		}
	})
}
