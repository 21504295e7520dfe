package table

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// A piece is what one worker learns of the chunkBytes of text that it reads. It
// cannot know whether they begin inside quotes, so it supposes that their first
// newline ends a row. The rows after that one are the piece's own.
type piece struct {
	from, to int  // of its own rows, in the reader's buffer; they are equal if it has none
	lines    int  // newlines in those rows
	end      int  // of all its text
	first    byte // as it is in the file
	err      error
}

// load reads up to size bytes, cuts their whole rows into chunks, and moves past those.
func (r *reader) load(size int64) error {
	in := r.file.input
	n := int(min(size, in.size-r.offset))
	atEOF := r.offset+int64(n) == in.size
	if len(r.buf) < n+slack {
		r.buf = memory.Aligned[byte](n + slack)
	}
	r.chunks = r.chunks[:0]
	count := (n + chunkBytes - 1) / chunkBytes
	r.pieces = slices.Grow(r.pieces[:0], count)[:count]
	r.team.Batches(n, chunkBytes, func(from, to int) {
		r.pieces[from/chunkBytes] = r.readPiece(from, to, atEOF && to == n)
	})
	if r.team.Cancelled() {
		return nil // some pieces were not read
	}
	for i, p := range r.pieces {
		if p.err != nil {
			return p.err
		}
		// A carriage return at the end of a piece waits for the next one's first byte.
		if last := i*chunkBytes - 1; i > 0 && r.buf[last] == '\r' && p.first != '\n' {
			r.buf[last] = '\n'
		}
	}
	r.offset += int64(min(r.cut(atEOF), n))
	return nil
}

// readPiece fills bytes [from, to) of the buffer, and scans them while they are in the cache.
func (r *reader) readPiece(from, to int, atEOF bool) piece {
	if err := r.file.input.fill(r.buf[from:to], r.offset+int64(from)); err != nil {
		return piece{err: err}
	}
	first := r.buf[from]
	text := asText(r.buf[from:], to-from, atEOF)
	start := strings.IndexByte(text, '\n') + 1
	rows := ""
	if start > 0 {
		rows = text[start:][:r.file.rowsEnd(text[start:])]
	}
	return piece{
		from: from + start, to: from + start + len(rows),
		lines: strings.Count(rows, "\n"), end: from + len(text), first: first,
	}
}

// cut makes a chunk of the rows that end in each piece, and returns their length in all.
// It scans only the row that leads into a piece, unless that proves the piece's guess wrong.
func (r *reader) cut(atEOF bool) int {
	text := unsafe.String(unsafe.SliceData(r.buf), len(r.buf))
	pos := 0
	scanned := 0 // past pos, without finding the end of a row
	for i, p := range r.pieces {
		isLast := i == len(r.pieces)-1
		if !isLast && p.end-pos < 2*scanned {
			continue // a long row is scanned again only at twice the length
		}
		var length, lines int
		if lead := text[pos:p.from]; p.to > p.from && r.file.rowsEnd(lead) == len(lead) {
			length = p.to - pos
			lines = strings.Count(lead, "\n") + p.lines
		} else {
			length = r.file.rowsEnd(text[pos:p.end])
			lines = strings.Count(text[pos:][:length], "\n")
		}
		if isLast && atEOF {
			// What is left has an open quote, which parsing will report.
			lines += strings.Count(text[pos+length:p.end], "\n")
			length = p.end - pos
		}
		if length == 0 {
			scanned = p.end - pos
			continue
		}
		r.addChunk(text[pos:], length, lines)
		pos += length
		scanned = 0
	}
	return pos
}

func (r *reader) addChunk(padded string, length, lines int) {
	n := len(r.chunks)
	if n < cap(r.chunks) && r.chunks[:n+1][n] != nil {
		r.chunks = r.chunks[:n+1]
	} else {
		r.chunks = append(r.chunks, newChunk(r.file, &r.out))
	}
	c := r.chunks[n]
	c.dialect = r.file.dialect
	c.text, c.padded = padded[:length], padded
	c.lines = lines
}
