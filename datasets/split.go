package datasets

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/legacyrand"
)

// Split returns the row numbers that scikit-learn's
// train_test_split(test_size=fraction, random_state=seed) returns.
func Split(rows int, fraction float64, seed uint32) (train, test []int, err error) {
	size := math.Ceil(fraction * float64(rows))
	if !(size >= 1 && size < float64(rows)) {
		return nil, nil, fmt.Errorf("a test size of %v leaves one part of %d rows empty; give a fraction between 0 and 1", fraction, rows)
	}
	order := legacyrand.New(seed).Permutation(rows)
	return order[int(size):], order[:int(size)], nil
}

// Folds returns each row's fold. They are those of scikit-learn's
// StratifiedKFold(count, shuffle=True, random_state=seed), or of KFold if the
// rows have targets in place of classes. It also returns the classes, sorted.
func Folds(ctx context.Context, source Source, count int, seed uint32) (folds []int32, classes []string, err error) {
	if source == nil {
		return nil, nil, ErrNoData
	}
	// At first folds holds each row's class, numbered by first appearance.
	var sizes []int
	numbers := map[string]int32{}
	err = Each(ctx, source, func(block Block, _ int) error {
		if block.Labels == nil && block.Targets.Cols == 0 {
			return fmt.Errorf("%s %w", source.Schema().Name, ErrNoLabels)
		}
		for i := range block.Len() {
			class := ""
			if block.Labels != nil {
				class = block.Classes[block.Labels[i]]
			}
			number, ok := numbers[class]
			if !ok {
				number, sizes = int32(len(sizes)), append(sizes, 0)
				numbers[class] = number
			}
			folds = append(folds, number)
			sizes[number]++
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if count < 2 || count > len(folds) {
		return nil, nil, fmt.Errorf("%d rows cannot be cut into %d folds; use from 2 folds to one a row", len(folds), count)
	}

	// The rows, sorted by class, are dealt to the folds like cards. That fixes
	// each fold's share of a class; a shuffle decides which rows make it up.
	random, dealt := legacyrand.New(seed), 0
	shares := make([][]int32, len(sizes))
	for class, size := range sizes {
		shares[class] = make([]int32, 0, size)
		for fold := range count {
			before := func(n int) int { return (n + count - 1 - fold) / count }
			for range before(dealt+size) - before(dealt) {
				shares[class] = append(shares[class], int32(fold))
			}
		}
		dealt += size
	}
	if source.Schema().Targets != nil {
		for i, row := range random.Permutation(len(folds)) {
			folds[row] = shares[0][i]
		}
		return folds, nil, nil
	}
	for _, share := range shares {
		legacyrand.Shuffle(random, share)
	}
	for i, class := range folds {
		folds[i], shares[class] = shares[class][0], shares[class][1:]
	}
	classes = slices.Collect(maps.Keys(numbers))
	classname.Sort(classes)
	return folds, classes, nil
}
