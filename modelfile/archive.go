package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/npy"
	"github.com/mnistridge/mnistridge/features"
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

// An archive is a file's contents. Empty arrays are left out of it.
type archive struct {
	metadata
	arrays map[string]npy.Array
	err    error // the first array of the wrong shape
}

func newArchive(kind string, schema datasets.Schema, m features.Map, classes []string) *archive {
	a := &archive{arrays: map[string]npy.Array{}, metadata: metadata{
		Kind: kind, Rows: schema.Rows, Inputs: m.Inputs, Order: m.Order,
		Label: schema.Label, Height: schema.Height, Width: schema.Width, Layout: schema.Layout,
	}}
	for name, text := range map[string][]string{"classes": classes, "columns": schema.Columns, "targets": schema.Targets} {
		if len(text) > 0 {
			a.arrays[name] = npy.Strings(text)
		}
	}
	if a.Conv = m.Conv; m.Conv != nil {
		filters := npy.Array{Shape: []int{len(m.Conv.Filters) / (m.Conv.Patch * m.Conv.Patch), m.Conv.Patch, m.Conv.Patch}, Integer: true}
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

func (a *archive) schema(name string) datasets.Schema {
	return datasets.Schema{
		Name: name, Features: a.Inputs, Rows: a.Rows, Columns: a.arrays["columns"].Text, Targets: a.arrays["targets"].Text,
		Label: a.Label, Height: a.Height, Width: a.Width, Layout: a.Layout,
	}
}

func (a *archive) features() features.Map {
	for _, tap := range a.numbers("filters", 3).Numbers {
		if a.Conv != nil {
			a.Conv.Filters = append(a.Conv.Filters, int8(tap))
		}
	}
	return features.Map{
		Inputs: a.Inputs, Order: a.Order, Conv: a.Conv,
		Scaling: features.Scaling{Mean: a.vector("scale_mean"), MeanLow: a.vector("scale_mean_low"), Divisor: a.vector("scale_divisor")},
	}
}

func (a *archive) putVector(name string, x []float64) {
	if len(x) > 0 {
		a.arrays[name] = npy.Vector(x)
	}
}

func (a *archive) putMatrix(name string, v linalg.View) {
	if rows, cols := v.Dims(); rows > 0 && cols > 0 {
		a.arrays[name] = npy.Matrix(v)
	}
}

// putMatrices stacks matrices of one shape, whose rows have no padding.
func (a *archive) putMatrices(name string, matrices []linalg.Dense) {
	if len(matrices) == 0 {
		return
	}
	stacked := npy.Array{Shape: []int{len(matrices), matrices[0].Rows, matrices[0].Cols}}
	for _, m := range matrices {
		stacked.Numbers = append(stacked.Numbers, m.Data...)
	}
	a.arrays[name] = stacked
}

// numbers returns an array, or an empty one if it is absent or has another rank.
func (a *archive) numbers(name string, rank int) npy.Array {
	array, present := a.arrays[name]
	if present && len(array.Shape) == rank && array.Numbers != nil {
		return array
	}
	if present && a.err == nil {
		a.err = fmt.Errorf("%s has the wrong shape or type", name)
	}
	return npy.Array{Shape: make([]int, rank)}
}

func (a *archive) vector(name string) []float64 { return a.numbers(name, 1).Numbers }

func (a *archive) matrix(name string) linalg.Dense {
	array := a.numbers(name, 2)
	return linalg.Dense{Rows: array.Shape[0], Cols: array.Shape[1], Stride: array.Shape[1], Data: array.Numbers}
}

func (a *archive) matrices(name string) (matrices []linalg.Dense) {
	stacked := a.numbers(name, 3)
	rows, cols := stacked.Shape[1], stacked.Shape[2]
	for k := range stacked.Shape[0] {
		matrices = append(matrices, linalg.Dense{Rows: rows, Cols: cols, Stride: cols, Data: stacked.Numbers[k*rows*cols:]})
	}
	return matrices
}

func (a *archive) write(w io.Writer) error {
	a.Arrays = slices.Sorted(maps.Keys(a.arrays))
	text, err := json.Marshal(a.metadata)
	if err != nil {
		return err
	}
	a.arrays["metadata"], a.arrays["format_version"] = npy.Array{Text: []string{string(text)}}, npy.Scalar(Version, true)
	return npy.WriteArchive(w, a.arrays)
}

// ErrForeign means that a file is an archive of arrays that some other program wrote.
var ErrForeign = errors.New("it is a .npz archive, but not a model or sums that mnistridge saved")

func read(name, kind string, data []byte) (*archive, error) {
	arrays, err := npy.ReadArchive(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or is no %s file (%w); save it again", name, kind, err)
	}
	a, version, text := &archive{arrays: arrays}, arrays["format_version"].Numbers, arrays["metadata"].Text
	switch {
	case len(version) != 1:
		return nil, fmt.Errorf("%s: %w", name, ErrForeign)
	case version[0] > Version:
		return nil, fmt.Errorf("%s has format version %v, and this mnistridge reads up to %d; upgrade it", name, version[0], Version)
	case version[0] != Version || len(text) != 1 || json.Unmarshal([]byte(text[0]), &a.metadata) != nil:
		return nil, damaged(name, errors.New("its metadata is unreadable"))
	case a.Kind != kind:
		return nil, fmt.Errorf("%s is a %s file, and a %s file is needed here", name, a.Kind, kind)
	}
	for _, wanted := range a.Arrays {
		if _, ok := arrays[wanted]; !ok {
			return nil, damaged(name, fmt.Errorf("it lacks %s", wanted))
		}
	}
	return a, nil
}

func damaged(name string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); save it again", name, cause)
}
