package modelfile

import (
	"encoding/json"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
)

// Version is the version of the format that this release writes.
const Version = 1

// The kinds of file.
const (
	modelKind = "model"
	sumsKind  = "sums"
)

// metadata is what is neither a list of names nor an array of numbers.
type metadata struct {
	// Arrays lists the others, since an archive has no checksum over their names.
	Arrays    []string              `json:"arrays"`
	Kind      string                `json:"kind"`
	Model     string                `json:"model,omitempty"`
	Rule      string                `json:"multiclass,omitempty"`
	Precision string                `json:"precision,omitempty"`
	Rounding  float64               `json:"rounding,omitempty"`
	Rows      int                   `json:"rows,omitempty"`
	Inputs    int                   `json:"inputs"`
	Order     int                   `json:"order,omitempty"`
	Label     string                `json:"label,omitempty"`
	Height    int                   `json:"height,omitempty"`
	Width     int                   `json:"width,omitempty"`
	Conv      *features.Convolution `json:"conv,omitempty"`
	Layout    *datasets.Layout      `json:"layout,omitempty"`
}

// An archive is the contents of a file that is being written. Empty arrays are left out of it.
type archive struct {
	metadata
	arrays map[string]numpy.Array
}

func newArchive(kind string, schema datasets.Schema, m features.Map, classes []string) *archive {
	a := &archive{arrays: map[string]numpy.Array{}, metadata: metadata{
		Kind: kind, Rows: schema.Rows, Inputs: m.Inputs, Order: m.Order,
		Label: schema.Label, Height: schema.Height, Width: schema.Width, Layout: schema.Layout,
	}}
	for name, text := range map[string][]string{"classes": classes, "columns": schema.Columns, "targets": schema.Targets} {
		if len(text) > 0 {
			a.arrays[name] = numpy.Strings(text)
		}
	}
	if a.Conv = m.Conv; m.Conv != nil {
		filters := numpy.Array{Shape: []int{len(m.Conv.Filters) / (m.Conv.Patch * m.Conv.Patch), m.Conv.Patch, m.Conv.Patch}, Integer: true}
		for _, tap := range m.Conv.Filters {
			filters.Numbers = append(filters.Numbers, float64(tap))
		}
		a.arrays["filters"] = filters
	}
	a.putVector("scale_mean", m.Scaling.Mean)
	a.putVector("scale_mean_low", m.Scaling.MeanLow)
	a.putVector("scale_divisor", m.Scaling.Divisor)
	return a
}

func (a *archive) putVector(name string, x []float64) {
	if len(x) > 0 {
		a.arrays[name] = numpy.Vector(x)
	}
}

func (a *archive) putMatrix(name string, v linalg.View) {
	if rows, cols := v.Dims(); rows > 0 && cols > 0 {
		a.arrays[name] = numpy.Matrix(v)
	}
}

// putRows is putMatrix with no copy. If upper is set, it writes zeros below the diagonal.
func (a *archive) putRows(name string, m linalg.Dense, upper bool) {
	if m.Rows > 0 && m.Cols > 0 {
		a.arrays[name] = numpy.Array{Shape: []int{m.Rows, m.Cols}, Runs: rowsOf(upper, m)}
	}
}

// putMatrices stacks matrices of one shape.
func (a *archive) putMatrices(name string, matrices []linalg.Dense) {
	if len(matrices) > 0 {
		shape := []int{len(matrices), matrices[0].Rows, matrices[0].Cols}
		a.arrays[name] = numpy.Array{Shape: shape, Runs: rowsOf(false, matrices...)}
	}
}

// rowsOf returns the rows of each matrix in turn, as [archive.putRows] writes them.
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

func (a *archive) write(w io.Writer) error {
	a.Arrays = slices.Sorted(maps.Keys(a.arrays))
	text, err := json.Marshal(a.metadata)
	if err != nil {
		return err
	}
	a.arrays["metadata"], a.arrays["format_version"] = numpy.Array{Text: []string{string(text)}}, numpy.Scalar(Version, true)
	return numpy.WriteArchive(w, a.arrays)
}
