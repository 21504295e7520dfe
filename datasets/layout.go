package datasets

import "slices"

// A Layout is what must be kept of a training file to read test files like it.
// For training data that was not a table, set Features, and any names.
//
// When both sides have names, columns are matched by name, in any order, and
// the others are ignored. Otherwise a file must have the training file's
// columns, or exactly the features. If there was no label column in training,
// it may also have the features and a label, which is found as usual.
type Layout struct {
	Features   int      `json:"features"`
	Names      []string `json:"names,omitempty"`       // of the features
	LabelNames []string `json:"label_names,omitempty"` // of the class column or the targets
	Weight     string   `json:"weight,omitempty"`      // the column of row weights, as it was given
	Regress    bool     `json:"regress,omitempty"`

	// The number of columns, and the places among them, from zero, of the
	// features and labels. A row index is not counted.
	Width     int   `json:"width,omitempty"`
	FeatureAt []int `json:"feature_at,omitempty"`
	LabelAt   []int `json:"label_at,omitempty"`

	Ignored []string `json:"ignored,omitempty"` // the columns that were left out

	// These are the options of the same names. Categorical has features, counted from zero.
	Missing     []string `json:"missing,omitempty"`
	Categorical []int    `json:"categorical,omitempty"`
	Classify    bool     `json:"classify,omitempty"`
	ExactText   bool     `json:"exact_text,omitempty"`

	// Kinds are the schema's. Nil means that every feature is a number.
	Kinds []Kind `json:"-"`
}

// Clone returns a copy that shares no memory with s.
func (s Schema) Clone() Schema {
	s.Columns, s.Targets = slices.Clone(s.Columns), slices.Clone(s.Targets)
	s.Kinds, s.Joined = cloneKinds(s.Kinds), slices.Clone(s.Joined)
	if s.Layout != nil {
		l := *s.Layout
		l.Ignored, l.Missing = slices.Clone(l.Ignored), slices.Clone(l.Missing)
		l.Categorical, l.Kinds = slices.Clone(l.Categorical), cloneKinds(l.Kinds)
		l.Names, l.LabelNames = slices.Clone(l.Names), slices.Clone(l.LabelNames)
		l.FeatureAt, l.LabelAt = slices.Clone(l.FeatureAt), slices.Clone(l.LabelAt)
		s.Layout = &l
	}
	return s
}

func cloneKinds(kinds []Kind) []Kind {
	kinds = slices.Clone(kinds)
	for j := range kinds {
		kinds[j].Levels = slices.Clone(kinds[j].Levels)
	}
	return kinds
}

// Like returns the layout by which to read test files for these rows.
func (s Schema) Like() *Layout {
	if s.Layout != nil {
		l := *s.Layout
		l.Kinds = s.Kinds
		return &l
	}
	l := &Layout{Features: s.Features, Names: s.Columns, Regress: s.Targets != nil, Kinds: s.Kinds}
	if s.Columns != nil && s.Label != "" {
		l.LabelNames = []string{s.Label}
	}
	return l
}
