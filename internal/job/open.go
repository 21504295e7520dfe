package job

import (
	"bytes"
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

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/npy"
	"github.com/mnistridge/mnistridge/datasets/table"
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
	}
	return o, nil
}

// begins reports whether a regular file starts with the given bytes.
func begins(path, magic string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // reading from a pipe would take its bytes away
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // it was only read
	head := make([]byte, len(magic))
	_, err = io.ReadFull(f, head)
	return err == nil && bytes.Equal(head, []byte(magic))
}

func isNPY(path string) bool { return begins(path, "\x93NUMPY") }

// isSums reports whether a file is an archive of arrays, which as DATA means sums.
func isSums(path string) bool {
	return begins(path, "PK") && !slices.ContainsFunc([]string{".xlsx", ".ods", ".zip"}, func(suffix string) bool {
		return strings.HasSuffix(strings.ToLower(path), suffix)
	})
}

func (j *Job) regress(like *datasets.Schema) bool {
	j.uses("regress")
	return j.Input.Regress || like != nil && like.Targets != nil
}

func (j *Job) openTable(ctx context.Context, name string, unlabelled bool, r role, like *datasets.Schema) (datasets.Source, error) {
	if isSums(name) {
		return nil, fmt.Errorf("%s is a .npz archive, and rows are needed here; sums serve only ridge train and sums", name)
	}
	if begins(name, "\x00\x00\x08") || strings.Contains(filepath.Base(name), "-ubyte") {
		return nil, fmt.Errorf("%s is an IDX file; give its folder as DATA", name)
	}
	in := j.Input
	options := table.Options{
		Header: in.Header, Decimal: in.Decimal, Regress: j.regress(like), Unlabelled: unlabelled,
		ID: in.ID, LabelOptional: r == predicting, Threads: j.Engine.Threads,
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
		j.notef("%s", note)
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
	var names datasets.Schema
	var labels datasets.Block
	if isNPY(path) {
		names, labels, err = npy.ReadLabels(path, count, j.regress(like))
	} else {
		options := table.Options{Regress: j.regress(like), Label: j.Input.Label, Decimal: j.Input.Decimal, Threads: j.Engine.Threads}
		if j.uses("label", "decimal"); like != nil {
			options.Like = like.Like()
		}
		names, labels, err = table.ReadLabels(ctx, path, count, options)
	}
	return datasets.WithLabels(rows, names, labels), err
}

// watched reports the progress through a source that is long enough to need it.
func (j *Job) watched(source datasets.Source) datasets.Source {
	schema := source.Schema()
	if j.Progress == nil || float64(schema.Rows)*float64(schema.Features) < 1<<27 {
		return source
	}
	return datasets.Derive(source, schema, func() datasets.Step {
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			j.advance(int64(firstRow), int64(schema.Rows))
			return emit(block)
		}
	})
}
