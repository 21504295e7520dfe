package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// A format is one kind of data that can be opened.
type format struct {
	// claims reports whether a name stands for data in this format.
	claims func(probe) bool
	open   func(context.Context, *Reader, request) (opened, error)
	// readLabels, if a file of labels can have this format, reads those of so many rows.
	readLabels func(ctx context.Context, r *Reader, req request, rows int) (labelFile, error)
}

// formats are asked in order, and the first that claims a name opens it. Text has no mark, so it is last.
var formats = []*format{
	&builtinSet,
	&idxFolder,
	&idxFile,
	&numpyArray,
	&numpyArchive,
	&textTable,
}

// A probe is what a format is known by.
type probe struct {
	name    string
	missing bool // there is no such path
	folder  bool
	head    string // the first bytes of a regular file
}

// standardInput is the name for it.
const standardInput = "-"

// look returns a probe of a name, and the error if it is no path.
func look(name string) (probe, error) {
	p := probe{name: name}
	if name == standardInput {
		return p, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		p.missing = true
		return p, err
	}
	p.folder = info.IsDir()
	if info.Mode().IsRegular() { // reading from a pipe would take its bytes away
		p.head = headOf(name)
	}
	return p, nil
}

// headOf returns a file's first bytes. A file that cannot be read has none, and is reported when it is opened.
func headOf(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close() //nolint:errcheck // it was only read
	head := make([]byte, 128)
	n, _ := io.ReadFull(f, head) // a shorter file is all head
	return string(head[:n])
}

// formatOf returns the format of the data that a name stands for.
func formatOf(name string) (*format, error) {
	p, err := look(name)
	for _, f := range formats {
		if f.claims(p) {
			return f, nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFoundError(name)
	}
	return nil, err
}

// labelFormatOf returns the format of a file of labels. Whatever is wrong with it is reported when it is read.
func labelFormatOf(path string) *format {
	if f, err := formatOf(path); err == nil && f.readLabels != nil {
		return f
	}
	return &textTable
}

// A notFoundError is a name that stands for nothing.
type notFoundError string

func (e notFoundError) Error() string {
	builtins := strings.Join(Builtins, ", ")
	return fmt.Sprintf("there is no file or folder %q, and the built-in sets are %s", string(e), builtins)
}

func (notFoundError) Unwrap() error { return fs.ErrNotExist }
