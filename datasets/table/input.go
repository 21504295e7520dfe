package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	gzipMagic   = "\x1f\x8b"
	memoryBytes = 1 << 20 // the most that is spooled to memory
)

// An input is uncompressed UTF-8 text that can be read at any offset.
type input struct {
	io.ReaderAt
	name string
	size int64
}

func (in *input) close() error {
	if file, ok := in.ReaderAt.(io.Closer); ok {
		return file.Close()
	}
	return nil
}

// discard closes an input whose contents no longer matter.
func (in *input) discard() { _ = in.close() }

// fill reads len(buf) bytes at offset.
func (in *input) fill(buf []byte, offset int64) error {
	n, err := in.ReadAt(buf, offset)
	if n == len(buf) {
		return nil
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s became shorter while it was being read", in.name)
	}
	return err
}

func openInput(ctx context.Context, path string) (*input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a table", path)
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in := &input{ReaderAt: file, name: path, size: info.Size()}
		if in.isPlain() {
			return in, nil
		}
		in.discard()
	}
	return interruptible(ctx, func() (*input, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		return spool(ctx, path, file)
	})
}

// readInput returns the text in r. Plain text that is already in memory is read where it is.
func readInput(ctx context.Context, name string, r io.Reader) (*input, error) {
	if held, ok := r.(*bytes.Reader); ok {
		size := int64(held.Len())
		in := &input{ReaderAt: io.NewSectionReader(held, held.Size()-size, size), name: name, size: size}
		if in.isPlain() {
			return in, nil
		}
	}
	return interruptible(ctx, func() (*input, error) { return spool(ctx, name, r) })
}

// isPlain reports whether the input can be parsed as it is.
func (in *input) isPlain() bool {
	var magic [2]byte
	return in.fill(magic[:], 0) == nil && !needsDecoding(string(magic[:]))
}

func needsDecoding(magic string) bool {
	return magic == gzipMagic || magic == "\xff\xfe" || magic == "\xfe\xff"
}

// interruptible returns as soon as ctx ends, even if open is blocked on a pipe.
func interruptible(ctx context.Context, open func() (*input, error)) (*input, error) {
	var in *input
	opened := make(chan error)
	go func() {
		var err error
		in, err = open()
		select {
		case opened <- err:
		case <-ctx.Done():
			if err == nil {
				in.discard()
			}
		}
	}()
	select {
	case err := <-opened:
		return in, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// spool decodes r once, so that every pass can read the text in parallel.
func spool(ctx context.Context, name string, r io.Reader) (_ *input, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot read %s: %w", name, err)
		}
	}()
	if r, err = decode(r); err != nil {
		return nil, err
	}
	var piece bytes.Buffer
	if _, err := piece.ReadFrom(io.LimitReader(r, memoryBytes)); err != nil {
		return nil, err
	}
	if piece.Len() < memoryBytes {
		return &input{ReaderAt: bytes.NewReader(piece.Bytes()), name: name, size: int64(piece.Len())}, nil
	}

	file, err := createTemporary()
	if err != nil {
		return nil, err
	}
	in := &input{ReaderAt: file, name: name}
	// Data of another format, which may be endless, is refused by its start.
	isTable := otherFormat(string(piece.Bytes()[:headBytes])) == ""
	for piece.Len() > 0 {
		in.size += int64(piece.Len())
		if _, err = piece.WriteTo(file); err == nil && isTable {
			_, err = piece.ReadFrom(io.LimitReader(r, memoryBytes))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			in.discard()
			return nil, err
		}
	}
	return in, nil
}

func decode(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, headBytes)
	magic, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(magic) == gzipMagic {
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// otherFormat names the kind of file that begins with text, unless it may be a table.
func otherFormat(text string) string {
	for _, format := range [...]struct{ magic, name string }{
		{"PK\x03\x04", "an Excel workbook or a ZIP archive"},
		{"\xd0\xcf\x11\xe0", "an Excel workbook"},
		{"PAR1\x15", "a Parquet file"},
		{"ARROW1\x00", "an Arrow file"},
		{"\x89HDF", "an HDF5 file"},
		{"\x93NUMPY", "a NumPy array"},
		{"MATLAB 5.0 MAT-file", "a MATLAB file"},
		{"SQLite format 3\x00", "an SQLite database"},
		{"%PDF-1.", "a PDF document"},
		{"%PDF-2.", "a PDF document"},
		{"BZh91AY&SY", "compressed with bzip2"},
		{"\xfd7zXZ", "compressed with xz"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd"},
		{"<!DOCTYPE", "a web page"},
		{"<!doctype", "a web page"},
		{"<html", "a web page"},
		{"<?xml", "XML"},
		{`{"`, "JSON"},
		{`[{`, "JSON"},
	} {
		if strings.HasPrefix(text, format.magic) {
			return format.name
		}
	}
	if strings.Contains(text, "\x00") {
		return "binary data, or UTF-16 with no byte-order mark"
	}
	return ""
}
