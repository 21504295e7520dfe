package modelfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
)

// ErrForeign means that a file is an archive of arrays that some other program wrote.
var ErrForeign = errors.New("it is a .npz archive, but not a model or sums that mnistridge saved")

func damaged(name string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); save it again", name, cause)
}

// A reader unpacks only the arrays that it is asked for, and only if they have
// the shape that the metadata implies. An array that is absent reads as empty,
// and so does every array after the first error.
type reader struct {
	metadata
	name    string
	archive *numpy.Archive
	file    *os.File // nil if the archive is in memory
	err     error
}

// openFile returns a reader, which must be closed, for a file of the given kind.
func openFile(path, kind string) (*reader, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		data, err := os.ReadFile(path) // a pipe cannot be read out of order
		if err != nil {
			return nil, err
		}
		return newReader(path, kind, bytes.NewReader(data), int64(len(data)))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var r *reader
	size, err := file.Seek(0, io.SeekEnd) // since Stat, an update may have replaced the file
	if err == nil {
		r, err = newReader(path, kind, file, size)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	r.file = file
	return r, nil
}

func (r *reader) close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// newReader reads the version and the metadata.
func newReader(name, kind string, contents io.ReaderAt, size int64) (*reader, error) {
	archive, err := numpy.OpenArchive(contents, size)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or is no %s file (%w); save it again", name, kind, err)
	}
	if !archive.Has("format_version") {
		return nil, fmt.Errorf("%s: %w", name, ErrForeign)
	}
	r := &reader{name: name, archive: archive}
	version := r.numbers("format_version")
	if r.err == nil && version[0] > Version {
		return nil, fmt.Errorf("%s has format version %v, and this mnistridge reads up to %d; upgrade it",
			name, version[0], Version)
	}
	text := r.names("metadata", 1)
	switch {
	case r.err != nil:
		return nil, damaged(name, r.err)
	case version[0] != Version || len(text) != 1 || json.Unmarshal([]byte(text[0]), &r.metadata) != nil:
		return nil, damaged(name, errors.New("its metadata is unreadable"))
	case r.Kind != kind:
		return nil, fmt.Errorf("%s is a %s file, and a %s file is needed here", name, r.Kind, kind)
	}
	for _, wanted := range r.Arrays {
		if !archive.Has(wanted) {
			return nil, damaged(name, fmt.Errorf("it lacks %s", wanted))
		}
	}
	return r, nil
}

// fail keeps err, which may be nil, if it is the first.
func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// failOn is fail for an error in the named array.
func (r *reader) failOn(name string, err error) {
	if err != nil {
		r.fail(fmt.Errorf("%s: %w", name, err))
	}
}

// openIf opens an array, which it is an error for fits to reject. It returns nil if there is none.
func (r *reader) openIf(name string, fits func(*numpy.Member) bool) *numpy.Member {
	if r.err != nil || !r.archive.Has(name) {
		return nil
	}
	member, err := r.archive.Open(name)
	if err == nil && !fits(member) {
		err = errors.New("it has the wrong shape or type")
	}
	if err != nil {
		r.failOn(name, err)
		return nil
	}
	return member
}

// open opens an array of numbers with the given shape.
func (r *reader) open(name string, shape ...int) *numpy.Member {
	return r.openIf(name, func(m *numpy.Member) bool { return !m.IsText() && slices.Equal(m.Shape(), shape) })
}

func (r *reader) readAll(name string, member *numpy.Member) numpy.Array {
	if member == nil {
		return numpy.Array{}
	}
	array, err := member.ReadAll()
	r.failOn(name, err)
	return array
}

// names returns a list of at most so many strings.
func (r *reader) names(name string, most int) []string {
	return r.readAll(name, r.openIf(name, func(m *numpy.Member) bool {
		shape := m.Shape()
		return m.IsText() && (len(shape) == 0 || len(shape) == 1 && shape[0] <= most)
	})).Text
}

func (r *reader) numbers(name string, shape ...int) []float64 {
	return r.readAll(name, r.open(name, shape...)).Numbers
}

func (r *reader) matrix(name string, rows, cols int) linalg.Dense {
	numbers := r.numbers(name, rows, cols)
	if numbers == nil {
		return linalg.Dense{}
	}
	return linalg.Dense{Rows: rows, Cols: cols, Stride: cols, Data: numbers}
}

// squares returns a stack of square matrices.
func (r *reader) squares(name string, count, size int) (matrices []linalg.Dense) {
	for numbers := range slices.Chunk(r.numbers(name, count, size, size), size*size) {
		matrices = append(matrices, linalg.Dense{Rows: size, Cols: size, Stride: size, Data: numbers})
	}
	return matrices
}

func (r *reader) schema(name string) datasets.Schema {
	return datasets.Schema{
		Name: name, Features: r.Inputs, Rows: r.Rows,
		Columns: r.names("columns", min(r.Inputs, limits.MaxColumns)),
		Targets: r.names("targets", limits.MaxColumns),
		Label:   r.Label, Height: r.Height, Width: r.Width, Layout: r.Layout,
	}
}

// features returns the feature map. Unless that is an error, its size can be relied on.
func (r *reader) features() features.Map {
	m := features.Map{Inputs: r.Inputs, Order: r.Order, Conv: r.Conv}
	r.fail(m.Check())
	m.Scaling.Mean = r.numbers("scale_mean", m.Inputs)
	m.Scaling.MeanLow = r.numbers("scale_mean_low", m.Inputs)
	m.Scaling.Divisor = r.numbers("scale_divisor", m.Inputs)
	if c := m.Conv; c != nil {
		filters := r.openIf("filters", func(m *numpy.Member) bool {
			shape := m.Shape()
			return len(shape) == 3 && shape[0] <= c.Size && shape[1] == c.Patch && shape[2] == c.Patch
		})
		for _, tap := range r.readAll("filters", filters).Numbers {
			c.Filters = append(c.Filters, int8(tap))
		}
	}
	return m
}
