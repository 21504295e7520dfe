package archive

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
	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
)

// ErrForeign means that a file is an archive of arrays that some other program wrote.
var ErrForeign = errors.New("it is a .npz archive, but not a model or sums that mnistridge saved")

var errMetadata = errors.New("its metadata is unreadable")

// A KindError means that a file is sound, but of another kind than is wanted.
type KindError struct{ Name, Found, Wanted string }

func (e *KindError) Error() string {
	return fmt.Sprintf("%s is a %s file, and a %s file is needed here", e.Name, e.Found, e.Wanted)
}

// A Reader unpacks only the arrays that it is asked for, and only if they have
// the shape that the metadata implies. An array that is absent reads as empty,
// and so does every array after the first error.
type Reader struct {
	Metadata
	settings map[string]json.RawMessage // all of the metadata, by key
	name     string
	archive  *numpy.Archive
	file     *os.File // nil if the archive is in memory
	err      error
}

// Open returns a reader, which must be closed, for a file of the given kind.
func Open(path, kind string) (*Reader, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		data, err := os.ReadFile(path) // a pipe cannot be read out of order
		if err != nil {
			return nil, err
		}
		return NewReader(path, kind, bytes.NewReader(data), int64(len(data)))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var r *Reader
	size, err := file.Seek(0, io.SeekEnd) // since Stat, an update may have replaced the file
	if err == nil {
		r, err = NewReader(path, kind, file, size)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	r.file = file
	return r, nil
}

// Close releases the file. It may be called again.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

// NewReader reads the version and the metadata.
func NewReader(name, kind string, contents io.ReaderAt, size int64) (*Reader, error) {
	archive, err := numpy.OpenArchive(contents, size)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or is no %s file (%w); save it again", name, kind, err)
	}
	if !archive.Has("format_version") {
		return nil, fmt.Errorf("%s: %w", name, ErrForeign)
	}
	r := &Reader{name: name, archive: archive}
	version := r.Numbers("format_version")
	if r.err == nil && version[0] > Version {
		return nil, fmt.Errorf("%s has format version %v, and this mnistridge reads up to %d; upgrade it",
			name, version[0], Version)
	}
	text := r.names("metadata", 1)
	if r.err != nil {
		return nil, r.Damaged(r.err)
	}
	if version[0] != 1 && version[0] != Version || len(text) != 1 {
		return nil, r.Damaged(errMetadata)
	}
	object := []byte(text[0])
	if json.Unmarshal(object, &r.Metadata) != nil || json.Unmarshal(object, &r.settings) != nil {
		return nil, r.Damaged(errMetadata)
	}
	if r.Kind != kind {
		return nil, &KindError{Name: name, Found: r.Kind, Wanted: kind}
	}
	for _, wanted := range r.Arrays {
		if !archive.Has(wanted) {
			return nil, r.Damaged(fmt.Errorf("it lacks %s", wanted))
		}
	}
	if version[0] == 1 {
		r.migrate()
	}
	return r, nil
}

// migrate gives the metadata of a version 1 file the meaning that it had.
func (r *Reader) migrate() {
	classes := r.Classes()
	// Every cell was a number, and no label was missing, so a class may be named NA.
	if r.Layout != nil && slices.ContainsFunc(classes, cell.Missing{}.Has) {
		r.Layout.Missing = []string{""}
	}
	r.Table = r.Layout != nil && (r.Layout.Names != nil || r.Layout.LabelAt != nil)
	r.AsTyped = r.Layout != nil || r.Label != ""
	r.ByValue = slices.ContainsFunc(classes, classname.IsNumber)
}

// Damaged returns the error for a file that is unsound in some way.
func (r *Reader) Damaged(cause error) error {
	return fmt.Errorf("%s is damaged (%w); save it again", r.name, cause)
}

// Err returns the first error, as [Reader.Damaged] does, or nil if there has been none.
func (r *Reader) Err() error {
	if r.err == nil {
		return nil
	}
	return r.Damaged(r.err)
}

// fail keeps err, which may be nil, if it is the first.
func (r *Reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// FailOn keeps err, which may be nil, as an error in the named array.
func (r *Reader) FailOn(name string, err error) {
	if err != nil {
		r.fail(fmt.Errorf("%s: %w", name, err))
	}
}

// openIf opens an array, which it is an error for fits to reject. It returns nil if there is none.
func (r *Reader) openIf(name string, fits func(*numpy.Member) bool) *numpy.Member {
	if r.err != nil || !r.archive.Has(name) {
		return nil
	}
	member, err := r.archive.Open(name)
	if err == nil && !fits(member) {
		err = errors.New("it has the wrong shape or type")
	}
	if err != nil {
		r.FailOn(name, err)
		return nil
	}
	return member
}

// Member opens an array of numbers with the given shape. It returns nil if there is none.
func (r *Reader) Member(name string, shape ...int) *numpy.Member {
	return r.openIf(name, func(m *numpy.Member) bool { return !m.IsText() && slices.Equal(m.Shape(), shape) })
}

func (r *Reader) readAll(name string, member *numpy.Member) numpy.Array {
	if member == nil {
		return numpy.Array{}
	}
	array, err := member.ReadAll()
	r.FailOn(name, err)
	return array
}

// names returns a list of at most so many strings.
func (r *Reader) names(name string, most int) []string {
	member := r.openIf(name, func(m *numpy.Member) bool {
		shape := m.Shape()
		return m.IsText() && (len(shape) == 0 || len(shape) == 1 && shape[0] <= most)
	})
	return r.readAll(name, member).Text
}

// Numbers returns the elements of an array with the given shape.
func (r *Reader) Numbers(name string, shape ...int) []float64 {
	return r.readAll(name, r.Member(name, shape...)).Numbers
}

// Matrix returns an array with two dimensions.
func (r *Reader) Matrix(name string, rows, cols int) linalg.Dense {
	numbers := r.Numbers(name, rows, cols)
	if numbers == nil {
		return linalg.Dense{}
	}
	return linalg.Dense{Rows: rows, Cols: cols, Stride: cols, Data: numbers}
}

// Squares returns a stack of square matrices.
func (r *Reader) Squares(name string, count, size int) (matrices []linalg.Dense) {
	for numbers := range slices.Chunk(r.Numbers(name, count, size, size), size*size) {
		matrices = append(matrices, linalg.Dense{Rows: size, Cols: size, Stride: size, Data: numbers})
	}
	return matrices
}

// Schema returns the schema of the rows that the file was made from, under the given name.
func (r *Reader) Schema(name string) datasets.Schema {
	return datasets.Schema{
		Name: name, Features: r.Inputs, Rows: r.Rows,
		Columns: r.names("columns", min(r.Inputs, limits.MaxColumns)),
		Targets: r.names("targets", limits.MaxColumns),
		Label:   r.Label, Height: r.Height, Width: r.Width, Layout: r.Layout,
	}
}

// Classes returns the classes' names.
func (r *Reader) Classes() []string { return r.names("classes", limits.MaxClasses) }

// Features returns the feature map. Unless that is an error, its size can be relied on.
func (r *Reader) Features() features.Map {
	m, err := features.Map{Inputs: r.Inputs}.Store(stageReader{r})
	if err != nil {
		r.fail(errors.New(err.Error())) // its type would suggest that other settings could mend it
	}
	return m
}

// stageReader implements stage.Archive.
type stageReader struct{ *Reader }

func (r stageReader) Setting(key string, pointer any) {
	if value, found := r.settings[key]; found && json.Unmarshal(value, pointer) != nil {
		r.fail(errMetadata)
	}
}

func (r stageReader) Vector(name string, values *[]float64, length int) {
	*values = r.Numbers(name, length)
}

func (r stageReader) Names(name string, values *[]string, length int) {
	if *values = r.names(name, length); len(*values) != length {
		r.FailOn(name, errors.New("it has the wrong length"))
	}
}

func (r stageReader) Squares(name string, values *[]int8, most, side int) {
	member := r.openIf(name, func(m *numpy.Member) bool {
		shape := m.Shape()
		return len(shape) == 3 && shape[0] <= most && shape[1] == side && shape[2] == side
	})
	for _, number := range r.readAll(name, member).Numbers {
		*values = append(*values, int8(number))
	}
}

// ModelSize returns the bytes of the arrays that loading a model would unpack, without unpacking them.
func ModelSize(path string) (size uint64, err error) {
	r, err := Open(path, ModelKind)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	for _, name := range r.Arrays {
		size += r.archive.Size(name)
	}
	return size, nil
}
