package table

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A block's text is about blockRows rows, but no less than minBlockBytes and no
// more than maxLineBytes. Workers share it in chunks.
const (
	blockRows     = 4096
	minBlockBytes = 8 << 20
	chunkBytes    = 128 << 10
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
			team:   parallel.Team{Workers: f.opts.Threads, Cancel: ctx.Done()},
			offset: int64(start),
			line:   f.head.line(start),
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
	file    *File
	buf     []byte
	chunks  []*chunk // the current block's, and spares past its length
	out     arrays
	scratch []int32
}

// A pass is how far a reader has come.
type pass struct {
	team    parallel.Team
	offset  int64
	line    int
	rows    int
	classes classname.Index
}

func (r *reader) next(ctx context.Context) (datasets.Block, error) {
	h := r.file.head
	rowBytes := (h.rows[len(h.rows)-1].end - h.rows[0].start) / len(h.rows)
	size := min(max(blockRows*int64(rowBytes), minBlockBytes), maxLineBytes)
	if most := r.file.opts.BlockBytes; most > 0 {
		size = min(size, max(most, 2*int64(rowBytes), chunkBytes))
	}
	err := r.load(size)
	if err == nil && len(r.chunks) == 0 {
		err = r.load(maxLineBytes)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return datasets.Block{}, err
	}
	if len(r.chunks) == 0 {
		return datasets.Block{}, h.errTooLong(r.line)
	}

	// Most tables that are not bytes show it in their first row.
	if !r.parse(true) {
		r.parse(false)
	}
	if err := ctx.Err(); err != nil {
		return datasets.Block{}, err
	}
	return r.gather()
}

// load reads up to size bytes, cuts their whole rows into chunks, and moves past those.
func (r *reader) load(size int64) error {
	in := r.file.input
	n := int(min(size, in.size-r.offset))
	atEOF := r.offset+int64(n) == in.size
	if len(r.buf) < n+slack {
		r.buf = make([]byte, n+slack)
	}
	var failed atomic.Pointer[error]
	r.team.For((n+chunkBytes-1)/chunkBytes, func(i int) {
		from := i * chunkBytes
		if err := in.fill(r.buf[from:min(from+chunkBytes, n)], r.offset+int64(from)); err != nil {
			failed.Store(new(err))
		}
	})
	if err := failed.Load(); err != nil {
		return *err
	}

	text := asText(r.buf, n, atEOF)
	padded := unsafe.String(unsafe.SliceData(r.buf), len(r.buf))
	r.chunks = r.chunks[:0]
	pos := 0
	for window := chunkBytes; pos < len(text); {
		end := min(pos+window, len(text))
		length := end - pos
		if !atEOF || end < len(text) {
			length = r.file.rowsEnd(text[pos:end])
		}
		if length > 0 {
			r.addChunk(padded[pos:], length)
			pos += length
			window = chunkBytes
		} else if end < len(text) {
			window *= 2
		} else {
			break
		}
	}
	r.offset += int64(min(pos, n))
	return nil
}

func (r *reader) addChunk(padded string, length int) {
	n := len(r.chunks)
	if n < cap(r.chunks) && r.chunks[:n+1][n] != nil {
		r.chunks = r.chunks[:n+1]
	} else {
		r.chunks = append(r.chunks, &chunk{file: r.file, out: &r.out, numbers: map[string]int32{}})
	}
	c := r.chunks[n]
	c.dialect = r.file.dialect
	c.text, c.padded = padded[:length], padded
	c.lines = strings.Count(c.text, "\n")
}

// parse parses every chunk, and reports false if asBytes proves wrong.
func (r *reader) parse(asBytes bool) bool {
	rows := 0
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
		if c.notBytes {
			notBytes.Store(true)
		}
	})
	return !notBytes.Load()
}

// gather joins the chunks in order, so that neither the numbers of the classes
// nor the choice of error depends on which worker was faster.
func (r *reader) gather() (datasets.Block, error) {
	f := r.file
	rows := 0
	for _, c := range r.chunks {
		if f.roles.Class != roles.None {
			r.scratch = c.classes(&r.classes, r.scratch)
		}
		if c.fault != nil {
			line := r.line + strings.Count(c.text[:c.fault.pos], "\n")
			return datasets.Block{}, f.head.ErrorAt(line, c.fault.column, "%w", c.fault.reason)
		}
		r.out.move(rows, c.firstRow, c.rows)
		rows += c.rows
		r.line += c.lines
	}
	r.rows += rows

	block := r.out.block(rows)
	block.Classes = r.classes.Names()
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
