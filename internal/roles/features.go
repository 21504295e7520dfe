package roles

import (
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/option"
)

// ChooseFeatures returns the features to keep of rows whose columns are all features, as an array's are. They are
// those in the list, which has the form of [Request.Columns], less the dropped ones; or else those of the
// training rows, if there are any. Nil means all of them.
func ChooseFeatures(schema datasets.Schema, list, dropped []string, training *datasets.Schema) ([]int, error) {
	h := Header{File: schema.Name, Names: schema.Columns, Width: schema.Features}
	if list != nil || dropped != nil || training == nil {
		return h.findLess(list, dropped)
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

// findLess returns the listed columns, or all of them, less the dropped ones. It is nil if both lists are.
func (h *Header) findLess(list, dropped []string) ([]int, error) {
	columns, err := h.findAll(list, option.Columns)
	if err != nil || dropped == nil {
		return columns, err
	}
	if list == nil {
		columns = indices.Sequence(h.Count())
	}
	left, err := h.findAll(dropped, option.Drop)
	if columns = without(columns, left); err == nil && len(columns) == 0 {
		err = option.Mends(h.Errorf("every column is left out"), option.Drop)
	}
	return columns, err
}
