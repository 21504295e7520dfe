package table

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// A load is the text that is read at a time. It is about loadRows rows, but no less than
// minLoadBytes and no more than maxLineBytes. Workers share it in chunks.
const (
	loadRows     = 4096
	minLoadBytes = 8 << 20
	chunkBytes   = 128 << 10
)

// Bytes are summed so quickly that one load would not repay what a block costs each thread. So
// a block of bytes takes loads until it has so many rows or cells.
const (
	byteBlockRows  = 1 << 16
	byteBlockCells = 48 << 20
)

// Blocks implements [datasets.Source]. A block's X holds bytes if all its features are
// integers in 0..255, and float64 otherwise. Rows that were not kept are parsed again.
func (f *File) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		emit := func(block datasets.Block, err error) bool {
			if err = cmp.Or(ctx.Err(), err); err != nil {
				yield(datasets.Block{}, err)
				return false
			}
			return block.Len() == 0 || yield(block, nil)
		}
		if f.recipe == nil {
			emit(datasets.Block{}, f.head.Errorf("%w", errUnsettled))
			return
		}
		for _, block := range f.kept {
			if !emit(block, nil) {
				return
			}
		}
		if f.rest.offset == f.input.size {
			return
		}
		r := f.newReader(ctx, cmp.Or(f.idle.Swap(nil), &reader{file: f}), f.rest)
		defer f.idle.Store(r)
		for r.offset < f.input.size {
			if err := r.next(ctx); err != nil {
				emit(datasets.Block{}, err)
				return
			}
			if !emit(f.finish(&r.out), nil) {
				return
			}
			r.report()
		}
	}
}

// A reader parses a file, a block at a time.
type reader struct {
	place
	team      parallel.Team
	file      *File
	surveying bool // this is the first pass, which fills the dictionaries

	buf    []byte
	pieces []piece
	chunks []*chunk // the current load's, and spares past its length
	out    arrays
}

// A place is where a row starts.
type place struct {
	offset int64
	line   int
}

// newReader readies a reader, which may have buffers from an earlier pass, to start at a place.
func (f *File) newReader(ctx context.Context, r *reader, from place) *reader {
	r.place = from
	r.team = parallel.Team{Workers: f.opts.Threads, Cancel: ctx.Done()}
	return r
}

// report tells how far the reader has come.
func (r *reader) report() {
	if progress := r.file.opts.Progress; progress != nil {
		progress(r.offset, r.file.input.size)
	}
}

// next parses a block of one or more loads.
func (r *reader) next(ctx context.Context) error {
	f := r.file
	size := f.loadBytes()
	expected := r.expectedRows()
	r.out.rows = 0
	err := r.load(size)
	if err == nil && len(r.chunks) == 0 {
		err = r.load(maxLineBytes)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if len(r.chunks) == 0 {
		return f.head.errTooLong(r.line)
	}

	if !f.mayBeBytes || !r.parse(true, expected) {
		r.parse(false, 0)
		r.out.bytes = r.out.bytes[:0]
		expected = 0
	}
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.gather(); err != nil {
			return err
		}
		if !r.hasRoom(expected, size) || !r.parseMoreBytes(size) {
			return nil
		}
	}
}

// rowBytes returns the mean length of the first rows.
func (f *File) rowBytes() int64 {
	rows := f.head.rows
	return max(int64((rows[len(rows)-1].end-rows[0].start)/len(rows)), 1)
}

// loadBytes returns the size of a load.
func (f *File) loadBytes() int64 {
	size := min(max(loadRows*f.rowBytes(), minLoadBytes), maxLineBytes)
	if most := f.opts.BlockBytes; most > 0 {
		size = min(size, max(most, 2*f.rowBytes(), chunkBytes))
	}
	return size
}

// expectedRows returns how many rows to make room for, if the next block is one of bytes.
func (r *reader) expectedRows() int {
	f := r.file
	if f.opts.BlockBytes > 0 {
		return 0
	}
	left := (f.input.size - r.offset) / f.rowBytes()
	return int(min(left+left/4, byteBlockRows,
		int64(byteBlockCells/f.byteSize()/max(len(f.roles.Features), 1))))
}

// byteSize returns the room that a feature which is parsed as a byte may need. Beside a category it becomes a float.
func (f *File) byteSize() int {
	if slices.Contains(f.asText, true) {
		return 8
	}
	return 1
}

// hasRoom reports whether a block with room for so many rows can take another load.
func (r *reader) hasRoom(room int, size int64) bool {
	left := min(r.file.input.size-r.offset, size)
	return left > 0 && r.out.rows+int(left/r.file.rowBytes()) <= room
}

// parseMoreBytes parses another load into a block of bytes. Anything but rows of bytes is left
// for the next block to read again.
func (r *reader) parseMoreBytes(size int64) bool {
	start := r.offset
	if r.load(size) == nil && len(r.chunks) > 0 && r.parse(true, 0) {
		return true
	}
	r.offset = start
	return false
}

// parse parses every chunk, and reports false if asBytes proves wrong.
func (r *reader) parse(asBytes bool, expectedRows int) bool {
	rows := r.out.rows
	for _, c := range r.chunks {
		c.firstRow = rows
		rows += c.mostRows()
	}
	r.out.asBytes = asBytes
	r.out.reserve(rows, expectedRows, r.file)
	var notBytes atomic.Bool
	r.team.For(len(r.chunks), func(i int) {
		if notBytes.Load() {
			return
		}
		c := r.chunks[i]
		c.parse()
		if c.notBytes {
			notBytes.Store(true)
		}
	})
	return !notBytes.Load()
}

// gather joins the chunks to the block in order, so that neither the codes nor the choice
// of error depends on which worker was faster.
func (r *reader) gather() error {
	f := r.file
	for _, c := range r.chunks {
		c.firstLine = r.line
		r.line += c.lines
		if c.fault != nil {
			return f.head.ErrorAt(c.lineAt(c.fault.pos), c.fault.column, "%w", c.fault.reason)
		}
		if r.surveying {
			c.reportOddities(&f.survey)
		} else if c.hasSurprise() {
			return stream.Changed(f.schema)
		}
	}
	if r.surveying {
		team := parallel.Team{Workers: r.team.Workers}.Worth(float64(8 * len(r.chunks) * chunkBytes))
		team.For(len(f.texts), func(t int) {
			for _, c := range r.chunks {
				c.learn(t)
			}
		})
	}
	for _, c := range r.chunks {
		r.out.take(c.firstRow, c.rows)
	}
	return nil
}

// lineAt returns the line of a position in the chunk's text.
func (c *chunk) lineAt(pos int) int { return c.firstLine + strings.Count(c.text[:pos], "\n") }

// reportOddities adds the chunk's to a survey's.
func (c *chunk) reportOddities(s *survey) {
	inFile := func(m mention) mention {
		if m.text == "" {
			return m
		}
		return mention{strings.Clone(m.text), c.lineAt(m.at)}
	}
	for column, o := range c.oddities {
		if s.oddities[column] == nil {
			s.oddities[column] = new(oddities)
		}
		s.oddities[column].add(oddities{o.gaps, o.words, inFile(o.stray), inFile(o.priced)})
	}
}

// hasSurprise reports whether the chunk has a kind of cell that the survey did not see.
func (c *chunk) hasSurprise() bool {
	for column, o := range c.oddities {
		seen := cmp.Or(c.file.survey.oddities[column], new(oddities))
		if o.gaps > 0 && seen.gaps == 0 || o.stray.text != "" && seen.stray.text == "" {
			return true
		}
	}
	return slices.ContainsFunc(c.novelties, func(n []novelty) bool { return len(n) > 0 })
}
