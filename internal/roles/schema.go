package roles

import (
	"cmp"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
)

// Schema returns the schema of the file's rows, whose number it leaves unknown.
func (h *Header) Schema(a Assignment, request Request) datasets.Schema {
	schema := datasets.Schema{
		Name:     h.File,
		Features: len(a.Features),
		Columns:  h.namesOf(a.Features),
		Layout:   h.layout(a, request),
	}
	for _, column := range a.Targets {
		schema.Targets = append(schema.Targets, cmp.Or(h.name(column), h.Describe(column)))
	}
	if a.Class != None {
		schema.Label = h.name(a.Class)
	}
	return schema
}

// layout returns the value of [Request.Like] for the file's test sets.
func (h *Header) layout(a Assignment, request Request) *datasets.Layout {
	layout := &datasets.Layout{
		Features:   len(a.Features),
		Names:      h.namesOf(a.Features),
		LabelNames: h.namesOf(a.Labels()),
		Weight:     request.Weight,
		Regress:    request.HasTargets(),
		Missing:    request.Missing, Classify: request.Classify, ExactText: request.ExactText,
	}
	for _, column := range slices.Compact(slices.Sorted(slices.Values(a.Ignored))) {
		layout.Ignored = append(layout.Ignored, cmp.Or(h.name(column), h.Describe(column)))
	}
	for _, column := range a.Categorical {
		layout.Categorical = append(layout.Categorical, slices.Index(a.Features, column))
	}
	if like := request.Like; like != nil {
		layout.Ignored, layout.Categorical = like.Ignored, like.Categorical
	}
	columns := h.DataColumns()
	var places []int
	for _, column := range slices.Concat(a.Features, a.Labels()) {
		place, found := slices.BinarySearch(columns, column)
		if !found {
			return layout // a row index is in use, so only names can match
		}
		places = append(places, place)
	}
	layout.Width = len(columns)
	layout.FeatureAt = slices.Clip(places[:layout.Features])
	layout.LabelAt = append([]int(nil), places[layout.Features:]...)
	return layout
}

// isSound reports whether the parts of a layout, which may be from a damaged file, agree.
func isSound(l *datasets.Layout) bool {
	outside := func(place int) bool { return place < 0 || place >= l.Width }
	countFits := l.Features >= 1 && l.Features <= limits.MaxColumns
	namesFit := len(l.Names) == 0 || len(l.Names) == l.Features
	placesFit := l.Width == 0 || len(l.FeatureAt) == l.Features
	placesInside := !slices.ContainsFunc(l.FeatureAt, outside) && !slices.ContainsFunc(l.LabelAt, outside)
	kindsFit := l.Kinds == nil || len(l.Kinds) == l.Features
	return countFits && kindsFit && namesFit && placesFit && placesInside
}
