package roles

import (
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/option"
)

// ChooseFeatures returns the features to keep of rows whose columns are all features, as an array's are. They are
// those in the list, which has the form of [Request.Columns], or else those of the training rows, if there are any.
// Nil means all of them.
func ChooseFeatures(schema datasets.Schema, list []string, training *datasets.Schema) ([]int, error) {
	h := Header{File: schema.Name, Names: schema.Columns, Width: schema.Features}
	if list != nil || training == nil {
		return h.findAll(list, option.Columns)
	}
	bothNamed := training.Columns != nil && schema.Columns != nil
	if bothNamed && !slices.EqualFunc(training.Columns, schema.Columns, strings.EqualFold) {
		return h.findAll(training.Columns, option.Columns)
	}
	layout := training.Like()
	hadTheseColumns := layout.Width == schema.Features && layout.LabelAt == nil
	hasPlaces := len(layout.FeatureAt) == training.Features && isSound(layout)
	if hadTheseColumns && hasPlaces && !slices.Equal(layout.FeatureAt, indices.Sequence(layout.Width)) {
		return layout.FeatureAt, nil
	}
	return nil, nil
}
