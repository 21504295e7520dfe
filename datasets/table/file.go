package table

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A File is an open table. It is a [datasets.Source], and safe for concurrent use.
type File struct {
	dialect
	input       *input
	opts        Options
	head        *head
	roles       roles.Assignment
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
	if f.roles, err = f.head.Assign(f.opts.request()); err != nil {
		return err
	}
	return f.prepare()
}

// prepare settles how to parse a row, once the columns have their roles.
func (f *File) prepare() (err error) {
	f.plan = planRow(f.roles, f.head)
	f.delimiter = f.head.delimiter
	f.point = f.opts.Decimal
	if f.point == 0 {
		f.point, err = f.head.findDecimalMark(f.roles)
	}
	return err
}

// Schema implements [datasets.Source]. The number of rows is not known.
func (f *File) Schema() datasets.Schema {
	schema := f.head.Schema(f.roles, f.opts.request())
	if f.folderLabel != nil {
		f.folderLabel.describe(&schema)
	}
	return schema
}

// Layout returns the value of [Options.Like] for this file's test sets.
func (f *File) Layout() datasets.Layout { return *f.Schema().Layout }

// Notes returns a sentence, to show to the user, for each thing that was left
// out or assumed, such as a title or a row index.
func (f *File) Notes() []string { return slices.Clone(f.head.Notes) }

// SkippedEmptyRows reports whether reading has passed over a row whose cells are
// all empty. Results for each row then do not line up with the file's lines.
func (f *File) SkippedEmptyRows() bool {
	above := strings.TrimRight(f.head.text[:f.head.rows[0].start], "\r\n")
	lineAbove := above[strings.LastIndexAny(above, "\r\n")+1:] + "\n"
	s := scanner{dialect: f.dialect, text: lineAbove}
	firstWasEmpty := hasCells(lineAbove) && s.skipBlankRow()
	return firstWasEmpty || f.emptyRows.Load()
}

// Close releases the file.
func (f *File) Close() error {
	f.idle.Store(nil)
	return f.input.close()
}
