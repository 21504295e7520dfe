package table

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
)

// A File is an open table. It is a [datasets.Source], and safe for concurrent use.
type File struct {
	dialect
	input       *input
	opts        Options
	head        *head
	roles       roles
	plan        []run
	folderLabel *folderLabel // nil unless the label is a partition
	emptyRows   atomic.Bool
	idle        atomic.Pointer[reader] // keeps the buffers between passes
}

// Open opens a table and examines its first rows. A pipe, or a file that is
// compressed or in UTF-16, is first copied as by [Read].
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	in, err := openInput(ctx, path)
	if err != nil {
		return nil, err
	}
	return newFile(in, opts)
}

// Read reads r to its end and opens the table in it, using name in messages.
// Large input is kept in a temporary file that cannot outlive the process.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*File, error) {
	in, err := interruptible(ctx, func() (*input, error) { return spool(ctx, name, r) })
	if err != nil {
		return nil, err
	}
	return newFile(in, opts)
}

func newFile(in *input, opts Options) (*File, error) {
	f := &File{input: in, opts: opts}
	if err := f.examine(); err != nil {
		in.discard()
		return nil, err
	}
	return f, nil
}

func (f *File) examine() (err error) {
	if err = f.opts.check(); err != nil {
		return err
	}
	if f.head, err = readHead(f.input, true); err != nil {
		return err
	}
	if err = f.head.findHeader(f.opts); err != nil {
		return err
	}
	if err = f.findFolderLabel(); err != nil {
		return err
	}
	if f.roles, err = f.head.assignRoles(f.opts); err != nil {
		return err
	}
	return f.prepare()
}

// prepare settles how to parse a row, once the columns have their roles.
func (f *File) prepare() (err error) {
	if f.opts.Like == nil { // a test file's names are never saved
		if err := f.checkNames(); err != nil {
			return err
		}
	}
	f.plan = f.roles.plan(f.head)
	f.delimiter = f.head.delimiter
	if f.point = f.opts.Decimal; f.point == 0 {
		f.point, err = f.head.findDecimalMark(f.roles)
	}
	return err
}

// checkNames holds the columns in use to the limits on names.
func (f *File) checkNames() error {
	for _, columns := range [][]int{f.roles.features, f.roles.labels()} {
		if err := limits.CheckNames(f.head.namesOf(columns)...); err != nil {
			return f.head.errorAt(f.head.headerLine, none, "%v; shorten it", err)
		}
	}
	return nil
}

// Schema implements [datasets.Source]. The number of rows is not known.
func (f *File) Schema() datasets.Schema {
	schema := datasets.Schema{
		Name:     f.input.name,
		Features: len(f.roles.features),
		Columns:  f.head.namesOf(f.roles.features),
		Layout:   new(f.Layout()),
	}
	for _, column := range f.roles.targets {
		name := f.head.name(column)
		if name == "" {
			name = fmt.Sprintf("column %d", column+1)
		}
		schema.Targets = append(schema.Targets, name)
	}
	if f.roles.class != none {
		schema.Label = f.head.name(f.roles.class)
	}
	if f.folderLabel != nil {
		f.folderLabel.describe(&schema)
	}
	return schema
}

// Notes returns a sentence, to show to the user, for each thing that was left
// out or assumed, such as a title or a row index.
func (f *File) Notes() []string { return slices.Clone(f.head.notes) }

// SkippedEmptyRows reports whether reading has passed over a row whose cells are
// all empty. Results for each row then do not line up with the file's lines.
func (f *File) SkippedEmptyRows() bool {
	above := strings.TrimRight(f.head.text[:f.head.rows[0].start], "\r\n")
	line := scanner{dialect: f.dialect, text: above[strings.LastIndexAny(above, "\r\n")+1:] + "\n"}
	return f.emptyRows.Load() || hasCells(line.text) && line.skipBlankRow()
}

// Close releases the file.
func (f *File) Close() error {
	f.idle.Store(nil)
	return f.input.close()
}
