// Package archive writes and reads what model files and sums files share: a NumPy .npz archive
// with a format version, metadata, a schema and a feature map.
package archive

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
)

// Version is the version of the format that this release writes.
const Version = 2

// The kinds of file.
const (
	ModelKind = "model"
	SumsKind  = "sums"
)

// Metadata is what is neither a list of names nor an array of numbers. In a file, the settings of the
// feature map's stages are beside these fields.
type Metadata struct {
	// Arrays lists the others, since an archive has no checksum over their names.
	Arrays    []string         `json:"arrays"`
	Kind      string           `json:"kind"`
	Model     string           `json:"model,omitempty"`
	Rule      string           `json:"multiclass,omitempty"`
	Precision string           `json:"precision,omitempty"`
	Rounding  float64          `json:"rounding,omitempty"`
	Rows      int              `json:"rows,omitempty"`
	Inputs    int              `json:"inputs"`
	Label     string           `json:"label,omitempty"`
	Height    int              `json:"height,omitempty"`
	Width     int              `json:"width,omitempty"`
	Layout    *datasets.Layout `json:"layout,omitempty"`

	// These are for models.
	Temperature float64   `json:"temperature,omitempty"`
	Training    *Training `json:"training,omitempty"`

	// These are for sums.
	Table   bool `json:"table,omitempty"` // the rows were a table's, whose cells may be missing
	Skipped int  `json:"skipped,omitempty"`
	AsTyped bool `json:"as_typed,omitempty"`
	ByValue bool `json:"by_value,omitempty"`
}

// Training is what a model's file keeps of a solvers.Summary.
type Training struct {
	Rows      int      `json:"rows,omitempty"`
	Form      string   `json:"form,omitempty"`
	Intercept string   `json:"intercept,omitempty"`
	Precision string   `json:"precision,omitempty"`
	Rung      string   `json:"rung,omitempty"`
	Lambda    *float64 `json:"lambda,omitempty"`
	Reg       *float64 `json:"reg,omitempty"`
	Eta       float64  `json:"eta,omitempty"`
	Balanced  bool     `json:"balanced,omitempty"`
	Objective *float64 `json:"objective,omitempty"`
	Gap       *float64 `json:"gap,omitempty"`
	Capped    bool     `json:"capped,omitempty"`
	Dropped   int      `json:"dropped,omitempty"`

	Scores map[string]map[string]float64 `json:"scores,omitempty"`
	Folds  string                        `json:"folds,omitempty"`
}

// firstKeys is the order of the keys in version 1, which keeps a model's bytes the same from one
// release to the next. Any other keys follow in alphabetical order.
var firstKeys = []string{
	"arrays", "kind", "model", "multiclass", "precision", "rounding", "rows", "inputs",
	"order", "label", "height", "width", "conv", "layout",
}

// encode returns one JSON object with the metadata and the stages' settings.
func (m Metadata) encode(settings map[string]json.RawMessage) (string, error) {
	fields, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	values := maps.Clone(settings)
	if err := json.Unmarshal(fields, &values); err != nil {
		return "", err
	}

	var object []byte
	separator := "{"
	for _, key := range slices.Concat(firstKeys, slices.Sorted(maps.Keys(values))) {
		if value, found := values[key]; found {
			object = append(object, separator+`"`+key+`":`...)
			object = append(object, value...)
			separator = ","
			delete(values, key)
		}
	}
	return string(object) + "}", nil
}
