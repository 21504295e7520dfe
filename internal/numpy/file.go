package numpy

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/mapped"
	"github.com/mnistridge/mnistridge/internal/parallel"
)

// Options say how to read an array. Package npy describes them.
type Options struct {
	Labels  string
	Regress bool
	Threads int
}

// A File is a [datasets.Source] over a .npy file and its labels. Several
// goroutines may read it at once.
type File struct {
	classes  classname.Tally
	options  Options
	schema   datasets.Schema
	features *array
	labels   *array // nil if there are none
	mappings []*mapped.File
}

// Open opens the array at path, and checks its labels. It does not look for NaN
// or infinities among the features.
func Open(path string, opts Options) (*File, error) {
	f := &File{options: opts}
	err := f.openFeatures(path)
	if err == nil && opts.Labels != "" {
		err = f.openLabels(opts.Labels)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) openArray(path string) (*array, error) {
	mapping, err := mapped.Open(path)
	if err != nil {
		return nil, err
	}
	f.mappings = append(f.mappings, mapping)
	a, err := parseArray(mapping.Bytes())
	return a, inFile(path, err)
}

func (f *File) openFeatures(path string) error {
	a, err := f.openArray(path)
	if err != nil {
		return err
	}
	if a.isText() {
		return inFile(path, errors.New("it holds text, but features must be numbers; convert it with astype(float)"))
	}
	f.features = a
	f.schema = datasets.Schema{Name: path, Rows: a.rows, Features: a.cols}
	f.schema.Height, f.schema.Width = imageSize(a.shape[1:])
	return nil
}

// imageSize returns zeros unless a row of this shape is an image with one
// channel, which may be its first axis or its last.
func imageSize(shape []int) (height, width int) {
	switch {
	case len(shape) == 2, len(shape) == 3 && shape[2] == 1:
		return shape[0], shape[1]
	case len(shape) == 3 && shape[0] == 1:
		return shape[1], shape[2]
	}
	return 0, 0
}

func (f *File) openLabels(path string) error {
	a, err := f.openArray(path)
	if errors.Is(err, datasets.ErrEmpty) && f.schema.Rows > 0 {
		return fmt.Errorf("%s has %d rows but %s has none; give one label per row", f.schema.Name, f.schema.Rows, path)
	} else if err != nil {
		return err
	}
	if a.rows != f.schema.Rows {
		const message = "%s has %d rows but %s has %d; give one label per row"
		return fmt.Errorf(message, f.schema.Name, f.schema.Rows, path, a.rows)
	}
	if err := checkLabelShape(a, f.options.Regress); err != nil {
		return inFile(path, err)
	}
	f.labels = a
	if f.options.Regress {
		f.schema.Targets = datasets.TargetNames(a.cols)
	}
	f.classes, err = f.newLabeller().tallyAll(f.blockRows())
	return inFile(path, err)
}

// Classes returns the number of rows in each class, if the array has labels.
func (f *File) Classes() classname.Tally { return f.classes }

// inFile names the file that err, which may be nil, is about.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// Close releases the files. Blocks must not be used afterwards.
func (f *File) Close() error {
	var err error
	for _, mapping := range f.mappings {
		err = errors.Join(err, mapping.Close())
	}
	f.mappings = nil
	return err
}

// Schema implements [datasets.Source].
func (f *File) Schema() datasets.Schema { return f.schema }

// Blocks implements [datasets.Source]. A block of integers has uint8 if they are all in 0..255.
// Otherwise int8 stays int8 and the rest become float64; one that would round is an error.
func (f *File) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		features := &converter{array: f.features, team: f.team()}
		labels := f.newLabeller()
		step := f.blockRows()
		for from := 0; from < f.schema.Rows; from += step {
			block, err := f.read(ctx, features, labels, from, min(from+step, f.schema.Rows))
			if !yield(block, err) || err != nil {
				return
			}
		}
	}
}

func (f *File) read(ctx context.Context, features *converter, labels *labeller, from, to int) (datasets.Block, error) {
	if err := ctx.Err(); err != nil {
		return datasets.Block{}, err
	}
	if f.mappings == nil {
		return datasets.Block{}, inFile(f.schema.Name, os.ErrClosed)
	}
	x, err := features.view(from, to)
	if err != nil {
		return datasets.Block{}, inFile(f.schema.Name, err)
	}
	block := datasets.Block{X: x}
	if labels != nil {
		err = labels.label(&block, from, to)
	}
	return block, inFile(f.options.Labels, err)
}

// team has no Cancel, since a block that was abandoned would be half converted.
func (f *File) team() parallel.Team { return parallel.Team{Workers: f.options.Threads} }

func (f *File) newLabeller() *labeller {
	if f.labels == nil {
		return nil
	}
	return &labeller{converter: converter{array: f.labels, team: f.team()}, regress: f.options.Regress}
}

// blockRows returns the number of rows in each block but the last.
func (f *File) blockRows() int {
	const (
		maxRows    = 1 << 18
		maxCells   = 1 << 26  // large enough to hide fixed costs, small enough to show progress
		bufferSize = 32 << 20 // for converted rows
		widest     = 8        // bytes in a converted element
	)
	x := f.features
	rows := min(maxRows, maxCells/x.cols)
	switch {
	case !x.keepsType():
		rows = min(rows, bufferSize/(x.cols*widest))
	case !x.inPlace:
		rows = min(rows, bufferSize/x.rowSize())
	}
	if y := f.labels; y != nil {
		rows = min(rows, bufferSize/(y.cols*max(y.size, widest)))
	}
	return rows
}
