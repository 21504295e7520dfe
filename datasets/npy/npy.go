package npy

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// Options say how to read an array. The zero value reads unlabelled rows.
type Options struct {
	// Labels is the path of a .npy file with a label for each row: N or N × 1
	// numbers, booleans or strings, or N × K one-hot rows for classes 0 to K−1.
	Labels string
	// Regress makes the labels real-valued targets, N or N × K.
	Regress bool
	// Threads limits the goroutines that convert rows. The default is GOMAXPROCS.
	Threads int
}

// A File is a [datasets.Source] over a .npy file and its labels. Several
// goroutines may read it at once.
type File struct{ file *numpy.File }

// Open opens the array at path, and checks its labels. It does not look for NaN
// or infinities among the features.
func Open(path string, opts Options) (*File, error) {
	file, err := numpy.Open(path, numpy.Options(opts))
	if err != nil {
		return nil, err
	}
	if err := checkClasses(file); err != nil {
		_ = file.Close() // it was only read
		return nil, fmt.Errorf("%s: %w", opts.Labels, err)
	}
	return &File{file}, nil
}

// checkClasses refuses labels that are plainly measurements.
func checkClasses(file *numpy.File) error {
	classes := slices.Sorted(maps.Keys(file.Classes()))
	if !roles.IsMostlyDistinct(len(classes), file.Schema().Rows) {
		return nil
	}
	return roles.CheckFractions(classes)
}

// Schema implements [datasets.Source].
func (f *File) Schema() datasets.Schema { return f.file.Schema() }

// Blocks implements [datasets.Source]. A block of integers has bytes if they
// are all in 0..255, and otherwise float64; one that would round is an error.
func (f *File) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return f.file.Blocks(ctx)
}

// Close releases the files. Blocks must not be used afterwards.
func (f *File) Close() error { return f.file.Close() }
