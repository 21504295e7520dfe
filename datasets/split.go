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
		const message = "a test size of %v leaves one part of %d rows empty; give a fraction between 0 and 1"
		return nil, nil, fmt.Errorf(message, fraction, rows)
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
		known := slices.Repeat([]int32{-1}, max(len(block.Classes), 1)) // the number of each class, once it is met
		folds = slices.Grow(folds, block.Len())
		for i := range block.Len() {
			label, class := int32(0), ""
			if block.Labels != nil {
				label = block.Labels[i]
				class = block.Classes[label]
			}
			if known[label] < 0 {
				if _, ok := numbers[class]; !ok {
					numbers[class] = int32(len(sizes))
					sizes = append(sizes, 0)
				}
				known[label] = numbers[class]
			}
			folds = append(folds, known[label])
			sizes[known[label]]++
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if count < 2 || count > len(folds) {
		const message = "%d rows cannot be cut into %d folds; use from 2 folds to one a row"
		return nil, nil, fmt.Errorf(message, len(folds), count)
	}

	// Dealing fixes each fold's share of a class; a shuffle decides which rows make it up.
	shares := deal(sizes, count)
	random := legacyrand.New(seed)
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
		folds[i] = shares[class][0]
		shares[class] = shares[class][1:]
	}
	classes = slices.Collect(maps.Keys(numbers))
	classname.Sort(classes)
	return folds, classes, nil
}

// deal deals rows, sorted by class, to so many folds like cards. Class k has sizes[k] rows.
// It returns for each class the folds that its rows went to, in ascending order.
func deal(sizes []int, folds int) [][]int32 {
	// Of the first n rows, fold f gets those numbered f, f + folds, and so on: ⌈(n − f) / folds⌉.
	received := func(fold, n int) int { return (n - fold + folds - 1) / folds }
	shares := make([][]int32, len(sizes))
	dealt := 0
	for class, size := range sizes {
		shares[class] = make([]int32, 0, size)
		for fold := range folds {
			for range received(fold, dealt+size) - received(fold, dealt) {
				shares[class] = append(shares[class], int32(fold))
			}
		}
		dealt += size
	}
	return shares
}
