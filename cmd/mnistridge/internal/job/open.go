package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/npy"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// A role is what rows are opened for.
type role int

const (
	training role = iota
	testing
	predicting
)

// An opened DATA has one or both parts.
type opened struct {
	train, test datasets.Source
	pixels      bool // it is IDX bytes
	textLabels  bool // its labels are from a table, so they may be from the wrong column
}

// open opens one DATA. If like is set, its columns are matched to those.
func (j *Job) open(ctx context.Context, name, labels string, r role, like *datasets.Schema) (o opened, err error) {
	info, err := os.Stat(name)
	isTable := name == "-" || err == nil && !info.IsDir() && !isNPY(name)
	switch {
	case isTable:
		o.train, err = j.openTable(ctx, name, labels != "", r, like)
	case err == nil && !info.IsDir():
		o.train, labels, err = j.openArray(name, labels, like)
	case err == nil:
		o, err = j.openFolder(name, r)
	case slices.Contains(Builtins, name):
		o, err = j.openBuiltin(ctx, name)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("there is no file or folder %q, and the built-in sets are %s", name, strings.Join(Builtins, ", "))
	}
	if err != nil {
		return o, err
	}
	o.textLabels = isTable && labels == "" || labels != "" && !isNPY(labels)
	if _, labelled := o.train.(*datasets.Memory); labels != "" && (labelled || o.train == nil) {
		return o, fmt.Errorf("%s has labels of its own, so a file of labels does not apply", name)
	} else if labels != "" {
		if o.train, err = j.attachLabels(ctx, o.train, labels, like); err != nil {
			return o, err
		}
	}
	for _, part := range []*datasets.Source{&o.train, &o.test} {
		if *part != nil && !isTable {
			if *part, err = j.chooseColumns(j.watched(*part), like); err != nil {
				return o, err
			}
		}
		if *part != nil && like != nil {
			*part = orderTargets(*part, *like)
		}
	}
	return o, nil
}

// readsPart reports whether a file is only a part of the rows that are read in its role.
func (j *Job) readsPart(r role) bool {
	if r == training || j.Input.forModel {
		return len(j.Input.Data) > 1 || j.Input.forSums
	}
	return false
}

// headOf returns the first bytes of a regular file, or else nothing.
func headOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // reading from a pipe would take its bytes away
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close() //nolint:errcheck // it was only read
	head := make([]byte, 128)
	n, _ := io.ReadFull(f, head) // a shorter file is all head
	return string(head[:n])
}

func isNPY(path string) bool { return strings.HasPrefix(headOf(path), "\x93NUMPY") }

// isSums reports whether a file is an archive of arrays, which as DATA means sums.
// Workbooks are ZIP archives too, but the name of their first member is no array's.
func isSums(path string) bool {
	head := headOf(path)
	hasArrays := strings.Contains(head, ".npy") || strings.EqualFold(filepath.Ext(path), ".npz")
	return strings.HasPrefix(head, "PK\x03\x04") && hasArrays
}

// isIDX reports whether a file is IDX: by its first bytes or, as they may be gzipped, by its name.
func isIDX(path string) bool {
	return strings.HasPrefix(headOf(path), "\x00\x00\x08") || strings.HasSuffix(path, "-ubyte.gz")
}

func (j *Job) regress(like *datasets.Schema) bool {
	j.uses("regress")
	return j.Input.Regress || like != nil && like.Targets != nil
}

func (j *Job) openTable(ctx context.Context, name string, unlabelled bool, r role, like *datasets.Schema) (datasets.Source, error) {
	if isSums(name) {
		return nil, fmt.Errorf("%s is a .npz archive, and rows are needed here; sums serve only ridge train and sums", name)
	}
	if isIDX(name) {
		return nil, fmt.Errorf("%s is an IDX file; give its folder as DATA", name)
	}
	in := j.Input
	options := table.Options{
		Header: in.Header, Decimal: in.Decimal, Regress: j.regress(like), Unlabelled: unlabelled,
		ID: in.ID, LabelOptional: r == predicting, Part: j.readsPart(r), Threads: j.Engine.Threads,
	}
	j.uses("header", "no-header", "decimal", "id")
	if like != nil {
		options.Like = like.Like()
	}
	// A training file's layout records these, for the files that are read like it.
	if like == nil || in.forModel {
		options.Columns = in.Columns
		j.uses("columns")
	}
	if !unlabelled && (like == nil || in.forModel || options.Like.LabelAt == nil) {
		options.Label = in.Label
		j.uses("label")
	}
	if r == training {
		j.uses("weight")
		if options.Weight = in.Weight; like != nil {
			options.Weight = cmp.Or(in.Weight, options.Like.Weight) // rows that join weighted sums
		}
	}
	if j.Input.forSums {
		// On a cluster the limit is all that the process has, so rows in transit get a small share of it.
		options.BlockBytes = j.MaxMemory / 64
	}
	if j.Progress != nil {
		options.Progress = j.advance
	}

	open := func() (*table.File, error) { return table.Open(ctx, name, options) }
	if name == "-" {
		open = func() (*table.File, error) { return table.Read(ctx, "standard input", j.Stdin, options) }
	}
	f, err := open()
	if err != nil {
		return nil, err
	}
	j.closers = append(j.closers, f)
	for _, note := range f.Notes() {
		j.notef("%s", remedy.ExplainNote(note))
	}
	if width := f.Layout().Width; r == training && like != nil && options.Like.Width > 0 && width > options.Like.Width {
		j.notef("%s has more columns than %s, and the extra ones are not used", name, like.Name)
	}
	return f, nil
}

// openArray returns the name of a file of labels that it left for the caller.
func (j *Job) openArray(name, labels string, like *datasets.Schema) (_ datasets.Source, left string, err error) {
	options := npy.Options{Threads: j.Engine.Threads}
	if isNPY(labels) {
		options.Labels, options.Regress, labels = labels, j.regress(like), ""
	}
	f, err := npy.Open(name, options)
	if err != nil {
		return nil, "", err
	}
	j.closers = append(j.closers, f)
	return f, labels, nil
}

func (j *Job) attachLabels(ctx context.Context, rows datasets.Source, path string, like *datasets.Schema) (datasets.Source, error) {
	count, err := datasets.Count(ctx, rows)
	if err != nil {
		return nil, err
	}
	names, labels, err := j.readLabels(ctx, path, count, like)
	if errors.Is(err, datasets.ErrEmpty) { // which would be taken to mean that the rows are
		return nil, fmt.Errorf("%s has no labels for the %d rows of %s", path, count, rows.Schema().Name)
	}
	return stream.WithLabels(rows, names, labels), err
}

func (j *Job) readLabels(
	ctx context.Context, path string, rows int, like *datasets.Schema,
) (datasets.Schema, datasets.Block, error) {
	if isNPY(path) {
		return numpy.ReadLabels(path, rows, j.regress(like))
	}
	options := table.Options{
		Regress: j.regress(like), Label: j.Input.Label, Decimal: j.Input.Decimal,
		Part: j.readsPart(training), Threads: j.Engine.Threads,
	}
	j.uses("label", "decimal")
	if like != nil {
		options.Like = like.Like()
	}
	return table.ReadLabels(ctx, path, rows, options)
}

// watched reports the progress through a source that is long enough to need it.
func (j *Job) watched(source datasets.Source) datasets.Source {
	schema := source.Schema()
	if j.Progress == nil || float64(schema.Rows)*float64(schema.Features) < 1<<27 {
		return source
	}
	return stream.Derive(source, schema, func() stream.Step {
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			j.advance(int64(firstRow), int64(schema.Rows))
			return emit(block)
		}
	})
}
