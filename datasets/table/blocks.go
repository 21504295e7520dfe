package table

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/parallel"
)

// A load is the text that is read at a time. It is about loadRows rows, but no less than
// minLoadBytes and no more than maxLineBytes. Workers share it in chunks.
const (
	loadRows     = 4096
	minLoadBytes = 8 << 20
	chunkBytes   = 128 << 10
)

// Bytes are summed so quickly that one load would not repay what a block costs each thread. So
// a block of bytes takes up to maxLoads, until it has so many rows or cells.
const (
	maxLoads       = 4
	byteBlockRows  = maxLoads * loadRows
	byteBlockCells = 16 << 20
)

// Blocks implements [datasets.Source]. A block's X holds bytes if all its
// features are integers in 0..255, and float64 otherwise.
func (f *File) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		r := f.idle.Swap(nil)
		if r == nil {
			r = &reader{file: f}
		}
		defer f.idle.Store(r)
		start := f.head.rows[0].start
		r.pass = pass{
			team:    parallel.Team{Workers: f.opts.Threads, Cancel: ctx.Done()},
			offset:  int64(start),
			line:    f.head.line(start),
			classes: numbering{bySpelling: map[string]int32{}},
		}
		for r.offset < f.input.size {
			block, err := r.next(ctx)
			if err != nil {
				yield(datasets.Block{}, err)
				return
			}
			if block.Len() > 0 && !yield(block, nil) {
				return
			}
			if f.opts.Progress != nil {
				f.opts.Progress(r.offset, f.input.size)
			}
		}
	}
}

// A reader turns a file into blocks.
type reader struct {
	pass
	file   *File
	buf    []byte
	pieces []piece
	chunks []*chunk // the current block's, and spares past its length
	out    arrays
}

// A pass is how far a reader has come.
type pass struct {
	team    parallel.Team
	offset  int64
	line    int
	rows    int
	classes numbering
}

// next returns a block of one or more loads.
func (r *reader) next(ctx context.Context) (datasets.Block, error) {
	size := r.file.loadBytes()
	mayGrow := r.rows > 0 && r.file.opts.BlockBytes == 0 // a caller often wants only the first rows
	r.out.rows = 0
	err := r.load(size)
	if err == nil && len(r.chunks) == 0 {
		err = r.load(maxLineBytes)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return datasets.Block{}, err
	}
	if len(r.chunks) == 0 {
		return datasets.Block{}, r.file.head.errTooLong(r.line)
	}

	// Most tables that are not bytes show it in their first row.
	if !r.parse(true) {
		r.parse(false)
		mayGrow = false
	}
	for loads := 1; ; loads++ {
		if err := ctx.Err(); err != nil {
			return datasets.Block{}, err
		}
		if err := r.gather(); err != nil {
			return datasets.Block{}, err
		}
		if !mayGrow || !r.hasRoom(loads, size) || !r.parseMoreBytes(size) {
			return r.block()
		}
	}
}

// loadBytes returns the size of a load.
func (f *File) loadBytes() int64 {
	h := f.head
	rowBytes := int64((h.rows[len(h.rows)-1].end - h.rows[0].start) / len(h.rows))
	size := min(max(loadRows*rowBytes, minLoadBytes), maxLineBytes)
	if most := f.opts.BlockBytes; most > 0 {
		size = min(size, max(most, 2*rowBytes, chunkBytes))
	}
	return size
}

// hasRoom reports whether a block of bytes, which has so many loads, is to take another.
// Even a full one takes a short end of the file.
func (r *reader) hasRoom(loads int, size int64) bool {
	left := r.file.input.size - r.offset
	isFull := loads >= maxLoads || r.out.rows >= byteBlockRows || len(r.out.bytes) >= byteBlockCells
	return left > 0 && (!isFull || left <= size/4)
}

// parseMoreBytes parses another load into a block of bytes. Anything but rows of bytes is left
// for the next block to read again.
func (r *reader) parseMoreBytes(size int64) bool {
	start := r.offset
	if r.load(size) == nil && len(r.chunks) > 0 && r.parse(true) {
		return true
	}
	r.offset = start
	return false
}

// parse parses every chunk, and reports false if asBytes proves wrong.
func (r *reader) parse(asBytes bool) bool {
	rows := r.out.rows
	for _, c := range r.chunks {
		c.firstRow = rows
		rows += c.mostRows()
	}
	r.out.asBytes = asBytes
	r.out.reserve(rows, r.file.roles)
	var notBytes atomic.Bool
	r.team.For(len(r.chunks), func(i int) {
		if notBytes.Load() {
			return
		}
		c := r.chunks[i]
		c.parse()
		c.numberKnown(&r.classes)
		if c.notBytes {
			notBytes.Store(true)
		}
	})
	return !notBytes.Load()
}

// gather joins the chunks to the block in order, so that neither the numbers of the
// classes nor the choice of error depends on which worker was faster.
func (r *reader) gather() error {
	f := r.file
	for _, c := range r.chunks {
		c.numberNew(&r.classes)
		if c.fault != nil {
			line := r.line + strings.Count(c.text[:c.fault.pos], "\n")
			return f.head.ErrorAt(line, c.fault.column, "%w", c.fault.reason)
		}
		r.out.take(c.firstRow, c.rows)
		r.rows += c.rows
		r.line += c.lines
	}
	return nil
}

// block returns the rows that have been gathered.
func (r *reader) block() (datasets.Block, error) {
	f := r.file
	block := r.out.block()
	block.Classes = r.classes.index.Names()
	if f.folderLabel != nil {
		f.folderLabel.fill(&block)
	}
	isWholeSet := f.opts.Like == nil && !f.opts.Part
	if isWholeSet && r.offset == f.input.size {
		if err := limits.CheckClassCount(len(block.Classes), r.rows); err != nil {
			firstLine := f.head.line(f.head.rows[0].start)
			return datasets.Block{}, f.head.ErrorAt(firstLine, f.roles.Class, "%w", err)
		}
	}
	return block, nil
}
