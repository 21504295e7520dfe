package roles

import (
	"fmt"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// LastIsLabel is the note for a test file whose label column had to be guessed.
const LastIsLabel = "the last column is taken as the label"

// match finds in a test file's free columns those features and labels of the training
// file that the request left open.
func (h *Header) match(chosen *choice, request Request, free []int) (err error) {
	like := request.Like
	switch {
	case chosen.features != nil:
		if len(chosen.features) != like.Features {
			given := phrase.Plural(len(chosen.features), "feature")
			err = h.Errorf("the chosen columns give %s, but the model has %d", given, like.Features)
			return option.Mends(err, option.Columns)
		}
	case len(like.Names) > 0 && h.Names != nil:
		if chosen.features, err = h.matchNames(like.Names); err != nil {
			return err
		}
	default:
		found, err := h.matchPlaces(like, free)
		if err != nil {
			return err
		}
		chosen.features = found.features
		if chosen.labels == nil && !request.Unlabelled {
			chosen.labels = found.labels
		}
	}
	if request.Unlabelled || request.LabelOptional {
		return nil
	}

	want := max(len(like.LabelNames), len(like.LabelAt))
	if chosen.labels == nil {
		if chosen.labels, err = h.matchLabels(like, want, without(free, chosen.features)); err != nil {
			return err
		}
	}
	if want > 0 && len(chosen.labels) != want {
		err = h.Errorf("the model was trained on %s, not %d", phrase.Plural(want, "label column"), len(chosen.labels))
		return option.Mends(err, option.Label)
	}
	return nil
}

// matchLabels finds the labels by name, among the columns that are no features. Training had so many.
func (h *Header) matchLabels(like *datasets.Layout, count int, rest []int) ([]int, error) {
	usual := h.NamedLabel(rest)
	if len(like.LabelNames) > 0 && h.Names != nil {
		labels, err := h.matchNames(like.LabelNames)
		goesByAnotherName := err != nil && count == 1 && usual != None
		if !goesByAnotherName {
			return labels, err
		}
	}
	if usual == None {
		return nil, option.Mends(h.Errorf("there is no label column to score against"), option.Label, option.Labels)
	}
	return []int{usual}, nil
}

func (h *Header) matchNames(names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		column, err := h.Named(name)
		if err != nil {
			return nil, err
		}
		if column == None {
			return nil, h.ErrorAt(h.Line, None, "the training data's column %s is missing; the header has %s",
				phrase.Quote(name), phrase.List(h.Names))
		}
		columns[i] = column
	}
	return columns, nil
}

// matchPlaces finds the features, and the labels as far as the layout tells, by their positions.
func (h *Header) matchPlaces(like *datasets.Layout, free []int) (found choice, err error) {
	placedAmong := func(columns []int) choice {
		return choice{indices.Pick(columns, like.FeatureAt), indices.Pick(columns, like.LabelAt)}
	}
	all := h.DataColumns()
	switch {
	case len(all) == like.Width && len(without(placedAmong(all).features, free)) == 0:
		found = placedAmong(all)
	case len(free) == like.Features:
		found.features = free
	case len(free) == like.Width && like.Width > 0:
		found = placedAmong(free)
	case len(free) == like.Features+1 && len(like.LabelAt) == 0:
		label := h.NamedLabel(free)
		if label == None {
			label = free[len(free)-1]
			h.Note(LastIsLabel)
		}
		found.labels = []int{label}
		found.features = without(free, found.labels)
	default:
		return found, h.Errorf("the model has %s, which cannot be found by position among %s; "+
			"give the file the training data's columns, or only the features",
			phrase.Plural(like.Features, "feature"), phrase.Plural(len(all), "column"))
	}
	if err := h.checkPlacedFeatures(found.features); err != nil {
		return found, err
	}
	// Names on one side only may hide another order of columns.
	if (h.Names != nil) != (len(like.Names) > 0) && like.Width > 0 {
		taken := ""
		if len(found.labels) == 1 {
			taken = fmt.Sprintf(", and %s is taken as the label", h.Describe(found.labels[0]))
		}
		h.Note("columns are matched by position, since only one of this file and the training data names them%s", taken)
	}
	return found, nil
}

// checkPlacedFeatures refuses a column that is a feature by its place, and something else by its name.
func (h *Header) checkPlacedFeatures(features []int) error {
	if label := h.SureLabel(features); label != None {
		err := h.ErrorAt(h.Line, label, "the training data had a feature in this place, but this may be the label")
		return option.Mends(err, option.Label)
	}
	for _, column := range features {
		if strings.EqualFold(h.name(column), "id") {
			err := h.ErrorAt(h.Line, column, "by its place this would be a feature")
			return option.Mends(err, option.ID, option.Columns)
		}
	}
	return nil
}
