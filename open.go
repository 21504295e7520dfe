package mnistridge

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/input"
)

// Data is an open data set.
type Data struct {
	// Train is nil if the data was opened for a model, with [Options.Like].
	Train datasets.Source
	// Test is nil unless the data has a test part, as MNIST does, or the options give it one.
	Test datasets.Source
	// Notes has a sentence for each thing that was left out or assumed, such as a title or a row index.
	Notes []string

	files []io.Closer
}

// Close releases the files. The rows must not be used afterwards.
func (d *Data) Close() (err error) {
	for _, file := range d.files {
		err = errors.Join(err, file.Close())
	}
	d.files = nil
	return err
}

// Open opens some names as one data set. Each is one of these:
//
//   - a CSV or TSV file, which may be gzipped, or "-" for one on standard input
//   - a NumPy .npy file, whose labels come from [Options.Labels]
//   - a folder of IDX files, such as MNIST's
//   - a built-in set: mnist or fashion-mnist, which are fetched once, or iris, wine, blobs or gaussians
//   - a pattern for [filepath.Glob], such as "parts/*.csv"
//
// A path that exists wins over the last two. A file's format is told from its contents. A table is parsed at once, to
// learn what its columns hold. An array is mapped, so a faulty row in it may be reported only when the rows are used.
func Open(ctx context.Context, names ...string) (*Data, error) { return Options{}.Open(ctx, names...) }

// Open is [Open] with these options.
func (o Options) Open(ctx context.Context, names ...string) (*Data, error) {
	if len(names) == 0 {
		return nil, datasets.ErrNoData
	}
	names = expand(names)
	data := new(Data)
	r := o.reader()
	r.Note = func(note string) { data.Notes = append(data.Notes, note) }

	rows, err := o.read(ctx, r, names)
	data.files = r.Opened
	if err == nil {
		err = o.checkUsed(r.Used, names[0])
	}
	if err != nil {
		_ = data.Close() // the files were only read
		return nil, err
	}
	data.Train, data.Test = rows.Train, rows.Test
	return data, nil
}

func (o Options) read(ctx context.Context, r *input.Reader, names []string) (rows input.Data, err error) {
	if err := o.check(); err != nil {
		return rows, err
	}
	if o.Like != nil {
		purpose := input.Testing
		if o.LabelOptional {
			purpose = input.Predicting
		}
		rows.Test, err = r.ForModel(ctx, names, *o.Like, purpose)
		return rows, err
	}
	if rows, err = r.Training(ctx, names, nil); err != nil {
		return rows, err
	}
	err = r.AddTest(ctx, &rows, rows.Train.Schema())
	return rows, err
}

// expand replaces each pattern by the paths that match it, in lexical order, as a shell would.
// A name that matches nothing stays, to be reported when it is opened.
func expand(names []string) (paths []string) {
	for _, name := range names {
		matches := []string{name}
		if _, err := os.Stat(name); err != nil {
			if found, _ := filepath.Glob(name); found != nil { // a malformed pattern matches nothing
				matches = found
			}
		}
		paths = append(paths, matches...)
	}
	return paths
}
