// Package roles decides what each column of a file is for: a feature, the label, the weight, an identifier, or
// nothing. It knows no format. A reader fills in a [Header], and gets an [Assignment] and a schema from it.
package roles

import (
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
)

// None stands for no column.
const None = -1

// A Request is what the user said about the columns. Its fields are those of table.Options.
type Request struct {
	Label, Columns      []string
	Drop, Categorical   []string
	Missing             []string
	Classify, ExactText bool
	Weight, ID          string
	Group               string
	Unlabelled          bool
	Regress             bool
	Like                *datasets.Layout
	LabelOptional       bool
}

// HasTargets reports whether the labels are real-valued targets.
func (r Request) HasTargets() bool { return r.Regress || r.Like != nil && r.Like.Regress }

// Check returns an error if the request could suit no file.
func (r Request) Check() error {
	if len(r.Label) > 0 && r.Unlabelled {
		return option.Mends(errors.New("labels cannot come from both a column and a file"), option.Label, option.Labels)
	}
	if r.ID != "" && r.Group != "" {
		return errors.New("rows can have an identifier or a group, but not both")
	}
	if r.Classify && r.HasTargets() {
		return errors.New("labels are classes or real-valued targets, and cannot be both")
	}
	if r.Like != nil && !isSound(r.Like) {
		return errors.New("the record of the training file's columns is damaged; train the model again")
	}
	return nil
}

// An Assignment says what each column is for. Columns are counted from zero, and those that it omits are ignored.
type Assignment struct {
	Features, Targets []int
	Class, Weight, ID int  // or None
	Predicting        bool // labels are not read

	Categorical []int // the features that are categories by request
	Ignored     []int // the columns that were left out, by request or by a rule
}

// Labels returns the class column or the targets.
func (a Assignment) Labels() []int {
	if a.Class != None {
		return []int{a.Class}
	}
	return a.Targets
}

// Numbers returns the columns that must hold numbers.
func (a Assignment) Numbers() []int {
	columns := slices.Concat(a.Features, a.Targets)
	if a.Weight != None {
		columns = append(columns, a.Weight)
	}
	return columns
}

func (a *Assignment) setLabels(columns []int, request Request) {
	switch {
	case request.Unlabelled:
	case request.LabelOptional && request.Like != nil:
		a.Predicting = true
	case request.HasTargets():
		a.Targets = columns
	case len(columns) > 0:
		a.Class = columns[0]
	}
}

// A choice is the features and the labels, as far as they are known. Nil leaves them open.
type choice struct{ features, labels []int }

func (h *Header) setGroupAside(chosen *choice, group int) error {
	if slices.Contains(chosen.labels, group) {
		return option.Mends(h.ErrorAt(h.Line, group, "the label cannot also be the group"), option.Label)
	}
	if chosen.features != nil {
		chosen.features = without(chosen.features, []int{group})
	}
	return nil
}

// Assign gives the columns of a file of rows their roles.
func (h *Header) Assign(request Request) (a Assignment, err error) {
	a.Class = None
	if a.Weight, err = h.findOptional(request.Weight, option.Weight); err != nil {
		return a, err
	}
	if request.Group != "" {
		a.ID, err = h.findOptional(request.Group, option.Group)
	} else {
		a.ID, err = h.findOptional(request.ID, option.ID)
	}
	if err != nil {
		return a, err
	}
	var chosen choice
	if chosen.labels, err = h.findAll(request.Label, option.Label); err != nil {
		return a, err
	}
	if len(chosen.labels) > 1 && !request.HasTargets() {
		err := h.Errorf("classes come from one column, and only real-valued targets from several")
		return a, option.Mends(err, option.Label, option.Regress)
	}
	if chosen.features, err = h.findAll(request.Columns, option.Columns); err != nil {
		return a, err
	}

	if a.Ignored, err = h.findAll(request.Drop, option.Drop); err != nil {
		return a, err
	}
	if chosen.features != nil {
		chosen.features = without(chosen.features, a.Ignored)
	}
	if request.Group != "" {
		if err := h.setGroupAside(&chosen, a.ID); err != nil {
			return a, err
		}
	}

	free := without(h.DataColumns(), slices.Concat([]int{a.Weight, a.ID}, chosen.labels, a.Ignored))
	if request.Like != nil {
		err = h.match(&chosen, request, free)
	} else {
		err = h.choose(&chosen, request, free)
	}
	if err != nil {
		return a, err
	}
	a.Features = chosen.features
	a.setLabels(chosen.labels, request)
	if err := h.applyKinds(&a, request); err != nil {
		return a, err
	}

	used := map[int]bool{}
	for _, column := range slices.Concat(chosen.features, chosen.labels, []int{a.Weight}) {
		if used[column] {
			const message = "%s is used twice; a column can be one feature, the label or the weight"
			return a, h.Errorf(message, h.Describe(column))
		}
		used[column] = true
	}
	return a, h.checkNames(a, request)
}

// applyKinds completes the lists of categories and of ignored columns, once the features are known.
func (h *Header) applyKinds(a *Assignment, request Request) (err error) {
	for _, column := range slices.Concat(a.Features, a.Labels(), []int{a.Weight}) {
		if slices.Contains(a.Ignored, column) {
			return option.Mends(h.Errorf("%s is in use, so it cannot be left out", h.Describe(column)), option.Drop)
		}
	}
	if a.Categorical, err = h.findAll(request.Categorical, option.Categorical); err != nil {
		return err
	}
	if others := without(a.Categorical, a.Features); len(others) > 0 {
		err := h.Errorf("%s is no feature, so it cannot be a category", h.Describe(others[0]))
		return option.Mends(err, option.Categorical)
	}
	if request.Like == nil && request.Columns == nil {
		inUse := slices.Concat(h.DataColumns(), a.Labels(), []int{a.Weight, a.ID})
		a.Ignored = append(a.Ignored, without(indices.Sequence(h.Count()), inUse)...) // row indices
	}
	return nil
}

// AssignLabels gives the columns of a file of labels their roles.
func (h *Header) AssignLabels(request Request) (Assignment, error) {
	a := Assignment{Class: None, Weight: None, ID: None}
	labels, err := h.findAll(request.Label, option.Label)
	if err != nil {
		return a, err
	}
	if labels == nil {
		labels = h.DataColumns()
		if named := h.NamedLabel(labels); named != None && !request.HasTargets() {
			labels = []int{named}
		}
	}
	if len(labels) == 0 || len(labels) > 1 && !request.HasTargets() {
		err := h.Errorf("a file of classes has one column, not %d; name it label", len(labels))
		return a, option.AlsoMends(err, option.Regress)
	}
	a.setLabels(labels, request)
	return a, h.checkNames(a, request)
}

// checkNames holds the columns in use to the limits on names.
func (h *Header) checkNames(a Assignment, request Request) error {
	if request.Like != nil {
		return nil // a test file's names are never saved
	}
	for _, columns := range [][]int{a.Features, a.Labels()} {
		if err := limits.CheckNames(h.namesOf(columns)...); err != nil {
			return h.ErrorAt(h.Line, None, "%w; shorten it", err)
		}
	}
	return nil
}

// choose picks from a training file's free columns the features and labels that the request left open.
func (h *Header) choose(chosen *choice, request Request, free []int) error {
	if chosen.labels == nil && !request.Unlabelled {
		rest := without(free, chosen.features)
		if len(rest) == 0 {
			return option.Mends(h.Errorf("no column is left for the label"), option.Label)
		}
		label := h.NamedLabel(rest)
		if label == None {
			label = free[len(free)-1]
		}
		if h.isCoordinate(label) && label != rest[len(rest)-1] {
			err := h.ErrorAt(h.Line, label, "this follows x, so it may be a coordinate and not the label")
			return option.Mends(err, option.Label)
		}
		chosen.labels = []int{label}
	}
	if chosen.features == nil {
		chosen.features = without(free, chosen.labels)
		if h.isIndex(0) && !slices.Contains(chosen.labels, 0) && request.ID == "" {
			h.Note("column 1 is a row index, and is not a feature")
		}
		if err := h.checkDefaultFeatures(chosen.features, request); err != nil {
			return err
		}
	}
	if len(chosen.features) == 0 {
		return h.Errorf("there is no column for features beside the label; " +
			"separate columns with commas, semicolons or tabs")
	}
	// A test set is matched by these names, so each must be that of one column.
	for _, name := range h.namesOf(slices.Concat(chosen.features, chosen.labels)) {
		if _, err := h.Named(name); err != nil {
			return err
		}
	}
	return nil
}

// checkDefaultFeatures refuses a column that is a feature only because it has no other role, and looks like none.
func (h *Header) checkDefaultFeatures(features []int, request Request) error {
	if label := h.SureLabel(features); request.Unlabelled && label != None {
		err := h.ErrorAt(h.Line, label, "the labels come from another file, so this would be a feature")
		return option.Mends(err, option.Columns)
	}
	for _, column := range features {
		if h.Names != nil && h.Names[column] == "" {
			return option.AlsoMends(h.ErrorAt(h.Line, column, "the column has no name; give it one"), option.Columns)
		}
	}
	return nil
}

// without returns the columns that are not among the taken.
func without(columns, taken []int) []int {
	taken = slices.Sorted(slices.Values(taken))
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		_, found := slices.BinarySearch(taken, column)
		return found
	})
}
