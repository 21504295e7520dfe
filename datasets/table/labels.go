package table

import (
	"context"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/linalg"
)

// ReadLabels reads a file of labels for the given number of rows: one class a
// line or, with Regress, one or more columns of targets. A line more than that
// is a header. If there are other columns, Label picks among them. The block's
// X has no columns. Set Like for a test set, whose labels may all be distinct.
// A row whose label is missing has the class −1, or the target NaN.
func ReadLabels(ctx context.Context, path string, rows int, opts Options) (datasets.Schema, datasets.Block, error) {
	in, err := openInput(ctx, path)
	if err != nil {
		return datasets.Schema{}, datasets.Block{}, err
	}
	opts.Unlabelled, opts.LabelOptional = false, false
	g := alone(opts)
	f, err := g.add(ctx, &File{input: in, opts: opts, keepsUnlabelled: true}, func(f *File) error {
		return f.examineLabels(rows)
	})
	if f, err = g.only(ctx, f, err); err != nil {
		return datasets.Schema{}, datasets.Block{}, err
	}
	defer in.discard()

	var all datasets.Block
	count := 0
	for block, err := range f.Blocks(ctx) {
		if err != nil {
			return datasets.Schema{}, datasets.Block{}, err
		}
		count += block.Len()
		all.Labels = append(all.Labels, block.Labels...)
		all.Classes = block.Classes
		all.Targets.Data = append(all.Targets.Data, block.Targets.Data[:block.Len()*block.Targets.Cols]...)
	}
	if count != rows {
		return datasets.Schema{}, datasets.Block{}, f.head.Errorf(
			"there must be one label for each of the data's %s, but the file has %d", phrase.Plural(rows, "row"), count)
	}
	all.X = linalg.NewView([]uint8(nil), rows, 0)
	if outputs := len(f.roles.Targets); outputs > 0 {
		all.Targets.Rows, all.Targets.Cols, all.Targets.Stride = rows, outputs, outputs
	}
	schema := f.Schema()
	schema.Rows = rows
	return schema, all, nil
}

func (f *File) examineLabels(rows int) (err error) {
	if err = f.opts.check(); err != nil {
		return err
	}
	f.opts = f.opts.inherited()
	opts := f.opts
	// The name of a class may have spaces.
	if f.head, err = readHead(f.input, opts, opts.request().HasTargets()); err != nil {
		return err
	}
	h := f.head
	if opts.Header == HeaderAuto {
		if opts.Header, err = f.headerByCount(rows); err != nil {
			return err
		}
	}
	if err = h.findHeader(opts); err != nil {
		return err
	}

	if f.roles, err = h.AssignLabels(opts.request()); err != nil {
		return err
	}
	return f.prepare()
}

// headerByCount settles by the number of lines what the first cannot: whether a
// word above words, or the 0 that pandas writes above numbers, is a header.
func (f *File) headerByCount(rows int) (Header, error) {
	h := f.head
	text, err := readText(f.input, f.input.size)
	if err != nil {
		return HeaderAuto, err
	}
	first := h.rows[0]
	lines := countRows(scanner{dialect: dialect{delimiter: h.delimiter}, text: text, pos: first.start})
	// If those are too few, the blank lines of a lone column may be its missing labels.
	withBlanks := strings.Count(text[h.bodyStart:], "\n")
	if h.Width == 1 && lines < rows && (withBlanks == rows || withBlanks == rows+1) {
		f.blankIsRow = true
		lines = withBlanks
	}
	numbered := countsFromZero(first.cells) == len(first.cells) || first.at(0) == ""
	recurs := slices.ContainsFunc(h.rows[1:], func(row record) bool { return slices.Equal(row.cells, first.cells) })
	switch {
	case lines == rows+1 && (numbered || !h.isData(first) && !recurs):
		return HeaderYes, nil
	case lines == rows && (h.isData(first) || rows == 1):
		return HeaderNo, nil
	}
	return HeaderAuto, nil
}

// countRows returns how many rows that are not blank lie ahead of a scanner.
func countRows(s scanner) (rows int) {
	for s.pos < len(s.text) {
		if s.skipBlankRow() {
			continue
		}
		s.rowEnded = false
		for !s.rowEnded {
			s.cell()
		}
		rows++
	}
	return rows
}
