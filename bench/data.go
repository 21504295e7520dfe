package bench

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/mnist"
	"github.com/mnistridge/mnistridge/datasets/npy"
	"github.com/mnistridge/mnistridge/linalg"
)

// A dataSet is the rows of a workload.
type dataSet struct {
	train, test *datasets.Memory
	divisor     float64
}

// openData returns a built-in set; random bytes in ten classes, for a shape
// ROWSxCOLUMNS; or the arrays PATH.npy and PATH-labels.npy, for PATH.npy. Its
// files stay open.
func openData(ctx context.Context, shape string) (dataSet, error) {
	switch {
	case slices.Contains(mnist.Names(), shape):
		set, err := mnist.Cache{}.Load(ctx, shape)
		if err != nil {
			return dataSet{}, err
		}
		return dataSet{set.Train, set.Test, 255}, nil
	case shape == "blobs":
		train, test := classic.Blobs(0)
		return dataSet{train: train, test: test}, nil
	case shape == "iris":
		return dataSet{train: classic.Iris(), test: classic.Iris()}, nil
	case strings.HasSuffix(shape, ".npy"):
		return openArrays(ctx, shape)
	}
	sizes, err := parseShape(shape, 2)
	if err != nil {
		return dataSet{}, err
	}
	data, labels := make([]uint8, sizes[0]*sizes[1]), make([]int, sizes[0])
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	for i := range labels {
		labels[i] = i % 10
	}
	rows := datasets.Labelled(linalg.NewView(data, sizes[0], sizes[1]), labels)
	return dataSet{rows, rows, 255}, nil
}

// openArrays reads the rows into memory, where the peers have theirs.
func openArrays(ctx context.Context, path string) (dataSet, error) {
	file, err := npy.Open(path, npy.Options{Labels: strings.TrimSuffix(path, ".npy") + "-labels.npy"})
	if err != nil {
		return dataSet{}, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	rows, err := datasets.Head(ctx, file, file.Schema().Rows)
	return dataSet{train: rows, test: rows}, err
}
