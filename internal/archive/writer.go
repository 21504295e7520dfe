package archive

import (
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Writer gathers the contents of a file. Empty arrays are left out of it.
type Writer struct {
	Metadata
	settings map[string]json.RawMessage
	arrays   map[string]numpy.Array
	err      error // the first
}

// NewWriter returns a writer that holds what every kind of file does.
func NewWriter(kind string, schema datasets.Schema, m features.Map, classes []string) *Writer {
	w := &Writer{
		Metadata: Metadata{
			Kind: kind, Rows: schema.Rows, Inputs: m.Inputs,
			Label: schema.Label, Height: schema.Height, Width: schema.Width, Layout: schema.Layout,
		},
		settings: map[string]json.RawMessage{},
		arrays:   map[string]numpy.Array{},
	}
	w.putNames("classes", classes)
	w.putNames("columns", schema.Columns)
	w.putNames("targets", schema.Targets)
	_, err := m.Store(stageWriter{w})
	w.err = cmp.Or(w.err, err)
	return w
}

func (w *Writer) putNames(name string, names []string) {
	if len(names) > 0 {
		w.arrays[name] = numpy.Strings(names)
	}
}

// PutVector adds an array with one dimension.
func (w *Writer) PutVector(name string, x []float64) {
	if len(x) > 0 {
		w.arrays[name] = numpy.Vector(x)
	}
}

// PutMatrix adds an array with two dimensions.
func (w *Writer) PutMatrix(name string, v linalg.View) {
	if rows, cols := v.Dims(); rows > 0 && cols > 0 {
		w.arrays[name] = numpy.Matrix(v)
	}
}

// PutRows is PutMatrix with no copy. If upper is set, it writes zeros below the diagonal.
func (w *Writer) PutRows(name string, m linalg.Dense, upper bool) {
	if m.Rows > 0 && m.Cols > 0 {
		w.arrays[name] = numpy.Array{Shape: []int{m.Rows, m.Cols}, Runs: rowsOf(upper, m)}
	}
}

// PutMatrices adds a stack of matrices of one shape.
func (w *Writer) PutMatrices(name string, matrices []linalg.Dense) {
	if len(matrices) > 0 {
		shape := []int{len(matrices), matrices[0].Rows, matrices[0].Cols}
		w.arrays[name] = numpy.Array{Shape: shape, Runs: rowsOf(false, matrices...)}
	}
}

// rowsOf returns the rows of each matrix in turn, as [Writer.PutRows] writes them.
func rowsOf(upper bool, matrices ...linalg.Dense) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		var row []float64
		for _, m := range matrices {
			for i := range m.Rows {
				row = append(row[:0], m.Row(i)...)
				if upper {
					clear(row[:i])
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}

// Finish writes the file.
func (w *Writer) Finish(file io.Writer) error {
	if w.err != nil {
		return w.err
	}
	w.Arrays = slices.Sorted(maps.Keys(w.arrays))
	text, err := w.encode(w.settings)
	if err != nil {
		return err
	}
	w.arrays["metadata"] = numpy.Array{Text: []string{text}}
	w.arrays["format_version"] = numpy.Scalar(Version, true)
	return numpy.WriteArchive(file, w.arrays)
}

// stageWriter implements stage.Archive.
type stageWriter struct{ *Writer }

func (w stageWriter) Setting(key string, pointer any) {
	if value := reflect.ValueOf(pointer).Elem(); value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0 {
		return
	}
	value, err := json.Marshal(pointer)
	w.settings[key] = value
	w.err = cmp.Or(w.err, err)
}

func (w stageWriter) Vector(name string, values *[]float64, _ int) { w.PutVector(name, *values) }

func (w stageWriter) Names(name string, values *[]string, _ int) { w.putNames(name, *values) }

func (w stageWriter) Squares(name string, values *[]int8, _, side int) {
	array := numpy.Array{Shape: []int{len(*values) / (side * side), side, side}, Integer: true}
	for _, value := range *values {
		array.Numbers = append(array.Numbers, float64(value))
	}
	w.arrays[name] = array
}
