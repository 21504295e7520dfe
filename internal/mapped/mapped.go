// Package mapped maps files into memory, read-only.
package mapped

import (
	"fmt"
	"os"

	"github.com/edsrzf/mmap-go"
)

// A File is the contents of a file, mapped into memory. The file may be
// replaced by a rename meanwhile, but truncating it crashes the process.
type File struct {
	data mmap.MMap
}

// Open maps the regular file at path.
func Open(path string) (*File, error) {
	// Look first, because opening a pipe can block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder, pipe or device, but a regular file is needed", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // the mapping outlives it

	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return &File{}, nil // no system maps zero bytes
	}
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot map %s into memory: %w", path, err)
	}
	return &File{data: data}, nil
}

// Bytes returns the contents, which start on a page boundary. They must not be
// written to, or used after [File.Close].
func (f *File) Bytes() []byte { return f.data }

// Close releases the mapping. It does nothing to a nil or closed File.
func (f *File) Close() error {
	if f == nil || f.data == nil {
		return nil
	}
	return f.data.Unmap()
}
