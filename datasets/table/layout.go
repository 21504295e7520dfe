package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
)

// Layout returns the value of [Options.Like] for this file's test sets.
func (f *File) Layout() datasets.Layout {
	layout := datasets.Layout{
		Features:   len(f.roles.features),
		Names:      f.head.namesOf(f.roles.features),
		LabelNames: f.head.namesOf(f.roles.labels()),
		Weight:     f.opts.Weight,
		Regress:    f.opts.regress(),
	}
	if f.folderLabel != nil {
		layout.LabelNames = []string{f.folderLabel.name}
	}
	columns := f.head.dataColumns()
	var places []int
	for _, column := range slices.Concat(f.roles.features, f.roles.labels()) {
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

func checkLayout(l *datasets.Layout) error {
	outside := func(place int) bool { return place < 0 || place >= l.Width }
	if l.Features < 1 || l.Features > limits.MaxColumns ||
		len(l.Names) > 0 && len(l.Names) != l.Features ||
		l.Width != 0 && len(l.FeatureAt) != l.Features ||
		slices.ContainsFunc(l.FeatureAt, outside) || slices.ContainsFunc(l.LabelAt, outside) {
		return errors.New("the record of the training file's columns is damaged; train the model again")
	}
	return nil
}

// match finds in the free columns those features and labels of the training
// file that the options did not give.
func (h *head) match(opts Options, features, labels, free []int) (_, _ []int, err error) {
	like := opts.Like
	var found []int // the labels, as far as the layout tells
	switch {
	case features != nil:
		if len(features) != like.Features {
			return nil, nil, h.errorf("--columns gives %s, but the model has %d", plural(len(features), "feature"), like.Features)
		}
	case len(like.Names) > 0 && h.names != nil:
		features, err = h.matchNames(like.Names)
	default:
		features, found, err = h.matchPlaces(like, free)
	}
	if err != nil {
		return nil, nil, err
	}
	if labels == nil && !opts.Unlabelled {
		labels = found
	}
	if opts.Unlabelled || opts.LabelOptional {
		return features, labels, nil
	}

	want := max(len(like.LabelNames), len(like.LabelAt))
	rest := without(free, features)
	if labels == nil && len(like.LabelNames) > 0 && h.names != nil {
		// A lone label may go by another of the usual names.
		if labels, err = h.matchNames(like.LabelNames); err != nil && (want > 1 || h.namedLabel(rest) == none) {
			return nil, nil, err
		}
	}
	if labels == nil {
		label := h.namedLabel(rest)
		if label == none {
			return nil, nil, h.errorf("there is no label column to score against; name one with --label, or give a file of labels")
		}
		labels = []int{label}
	}
	if want > 0 && len(labels) != want {
		return nil, nil, h.errorf("the model was trained on %s, not %d; list them with --label", plural(want, "label column"), len(labels))
	}
	return features, labels, nil
}

func (h *head) matchNames(names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = h.named(name); err != nil {
			return nil, err
		}
		if columns[i] == none {
			return nil, h.errorAt(h.headerLine, none, "the training data's column %s is missing; the header has %s",
				quote(name), listNames(h.names))
		}
	}
	return columns, nil
}

func (h *head) matchPlaces(like *datasets.Layout, free []int) (features, labels []int, err error) {
	pick := func(columns, places []int) (picked []int) {
		for _, place := range places {
			picked = append(picked, columns[place])
		}
		return picked
	}
	all := h.dataColumns()
	switch {
	case len(all) == like.Width && len(without(pick(all, like.FeatureAt), free)) == 0:
		features, labels = pick(all, like.FeatureAt), pick(all, like.LabelAt)
	case len(free) == like.Features:
		features = free
	case len(free) == like.Width && like.Width > 0:
		features, labels = pick(free, like.FeatureAt), pick(free, like.LabelAt)
	case len(free) == like.Features+1 && len(like.LabelAt) == 0:
		label := h.namedLabel(free)
		if label == none {
			label = free[len(free)-1]
			h.note("the last column is taken as the label; --label names another")
		}
		labels = []int{label}
		features = without(free, labels)
	default:
		return nil, nil, h.errorf("the model has %s, which cannot be found by position among %s; "+
			"give the file the training data's columns, or only the features", plural(like.Features, "feature"), plural(len(all), "column"))
	}
	// Only y is as likely to name a feature as a label.
	if label := h.namedLabel(features); label != none && !strings.EqualFold(h.name(label), "y") {
		return nil, nil, h.errorAt(h.headerLine, label, "the training data had a feature in this place; pass --label if this column is the label")
	}
	for _, column := range features {
		if strings.EqualFold(h.name(column), "id") {
			return nil, nil, h.errorAt(h.headerLine, column, "by its place this would be a feature; pass --id to predict, or choose the features with --columns")
		}
	}
	// Names on one side only may hide another order of columns.
	if (h.names != nil) != (len(like.Names) > 0) && like.Width > 0 {
		taken := ""
		if len(labels) == 1 {
			taken = fmt.Sprintf(", and %s is taken as the label", h.describe(labels[0]))
		}
		h.note("columns are matched by position, since only one of this file and the training data names them%s", taken)
	}
	return features, labels, nil
}
