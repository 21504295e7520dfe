package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A File is an open table. It is a [datasets.Source], and safe for concurrent use.
type File struct {
	input  *input
	opts   Options
	schema datasets.Schema

	// What the first rows show.
	dialect
	head           *head
	roles          roles.Assignment // its features are those that are parsed, of which some may be left out
	folderLabel    *folderLabel     // nil unless the label is a partition
	format         cell.Format
	missing        cell.Missing
	missingNumbers []float64
	start          place
	blankIsRow     bool // a blank line is a row whose one cell is missing
	// keepsUnlabelled gives a row with no label the class −1 or the target NaN, and does not skip it.
	keepsUnlabelled bool

	// How a row is parsed.
	asText, nextAsText []bool // of each feature, in the last survey and in any next one
	tooMany            []bool // of each feature: it had too many spellings when it was read as text
	textRoom           dictionaryRoom
	texts              []*dictionary // the class's is last
	plan               []run
	mayBeBytes         bool
	areShort           bool // most numbers suit scanShort

	// What all the rows show.
	survey    survey
	emptyRows atomic.Bool
	recipe    *recipe // nil until the file is settled

	// The first rows are kept: as they were parsed, and as blocks once the file is settled.
	parsed    []arrays
	kept      []datasets.Block
	keptBytes int64
	rest      place                  // of the rows that were not kept
	idle      atomic.Pointer[reader] // keeps the buffers between passes over those
}

// Open reads a table once, to learn what its columns hold. A pipe, or a file that is
// compressed or in UTF-16, is first copied as by [Read].
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	g := alone(opts)
	f, err := g.Open(ctx, path, opts)
	return g.only(ctx, f, err)
}

// Read reads r to its end and opens the table in it, using name in messages.
// Large input is kept in a temporary file that cannot outlive the process, but
// the text of a [bytes.Reader] is used where it is, and must not change.
func Read(ctx context.Context, name string, r io.Reader, opts Options) (*File, error) {
	g := alone(opts)
	f, err := g.Read(ctx, name, r, opts)
	return g.only(ctx, f, err)
}

// FromRecords opens rows of text that a program holds, by the rules for a file. The first
// record names the columns, unless the options say otherwise.
func FromRecords(ctx context.Context, records [][]string, opts Options) (*File, error) {
	text := new(bytes.Buffer)
	if err := csv.NewWriter(text).WriteAll(records); err != nil {
		return nil, err
	}
	opts.delimiter = ','
	opts.Header = cmp.Or(opts.Header, HeaderYes)
	return Read(ctx, "the records", bytes.NewReader(text.Bytes()), opts)
}

func (f *File) examine() (err error) {
	if err = f.opts.check(); err != nil {
		return err
	}
	f.opts = f.opts.inherited()
	if f.head, err = readHead(f.input, f.opts, true); err != nil {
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

// prepare settles how to read a cell, once the columns have their roles.
func (f *File) prepare() (err error) {
	h := f.head
	f.schema = f.describe(f.roles)
	f.delimiter = h.delimiter
	f.missing = f.opts.Missing
	f.missingNumbers = f.missing.Numbers()

	// Each line of a lone column gets its prediction, so that the two line up.
	f.blankIsRow = f.blankIsRow || f.roles.Predicting && h.Count() == 1
	start := h.rows[0].start
	if f.blankIsRow {
		start = h.bodyStart
	}
	f.start = place{int64(start), h.line(start)}

	f.format = cell.Format{Point: f.opts.Decimal, Sure: true}
	if f.format.Point == 0 {
		f.format, err = h.findDecimalMark(f.roles)
	}
	return err
}

// describe returns the schema of the file's rows if its columns have the given roles.
func (f *File) describe(assigned roles.Assignment) datasets.Schema {
	schema := f.head.Schema(assigned, f.opts.request())
	if f.folderLabel != nil {
		f.folderLabel.describe(&schema)
	}
	return schema
}

// classes returns the dictionary of the class column, or nil if there is none.
func (f *File) classes() *dictionary {
	if f.roles.Class == roles.None {
		return nil
	}
	return f.texts[len(f.texts)-1]
}

func (f *File) isMissingNumber(x float64) bool { return slices.Contains(f.missingNumbers, x) }

// Schema implements [datasets.Source].
func (f *File) Schema() datasets.Schema { return f.schema }

// Layout returns the value of [Options.Like] for this file's test sets.
func (f *File) Layout() datasets.Layout { return *f.schema.Like() }

// Notes returns a sentence, to show to the user, for each thing that was left
// out or assumed, such as a title or a row index.
func (f *File) Notes() []string { return slices.Clone(f.head.Notes) }

// SkippedEmptyRows reports whether reading has passed over a row whose cells are
// all empty. Results for each row then do not line up with the file's lines.
func (f *File) SkippedEmptyRows() bool {
	above := strings.TrimRight(f.head.text[:f.start.offset], "\r\n")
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
