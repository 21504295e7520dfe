package datasets

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// Match returns an error unless a model of these rows can be scored on other: it
// must have the same features, and the same kind of label. Its labels may go by
// other names, but no target may be in the place of another.
func (s Schema) Match(other Schema) error {
	switch {
	case s.Features != other.Features:
		return fmt.Errorf("%s has %d features, but %s has %d", other.Name, other.Features, s.Name, s.Features)
	case s.Columns != nil && other.Columns != nil && !sameNames(s.Columns, other.Columns):
		return fmt.Errorf("%s does not have the same columns, in the same order, as %s", other.Name, s.Name)
	case len(s.Targets) != len(other.Targets):
		return fmt.Errorf("%s has %d real-valued targets, but %s has %d",
			other.Name, len(other.Targets), s.Name, len(s.Targets))
	case s.Height > 0 && other.Height > 0 && s.Height != other.Height:
		return fmt.Errorf("%s has %d × %d images, but %s has %d × %d",
			other.Name, other.Height, other.Width, s.Name, s.Height, s.Width)
	}
	if len(s.Targets) > 1 && s.labelNames() != nil && other.labelNames() != nil {
		for k, place := range indices.OfAnyCase(s.Targets, other.Targets) {
			if place >= 0 && place != k {
				return fmt.Errorf("%s has %q as target %d, but %s has it as target %d",
					other.Name, s.Targets[k], place+1, s.Name, k+1)
			}
		}
	}
	return s.matchKinds(other)
}

// CheckPool returns an error unless rows with these schemas can be one data set.
// They must [Schema.Match], and have the same label columns: by name where they
// have names, and otherwise by their places in tables of one width.
func CheckPool(schemas ...Schema) error {
	// A schema that lacks some detail agrees with any other on it, so each is
	// compared with the first, and with the first that has each kind of detail.
	var witnesses []Schema
	for _, has := range []func(Schema) bool{
		func(Schema) bool { return true },
		func(s Schema) bool { return s.Columns != nil },
		func(s Schema) bool { return s.labelNames() != nil },
		func(s Schema) bool { return s.Height > 0 },
		Schema.hasPlaces,
	} {
		if i := slices.IndexFunc(schemas, has); i >= 0 {
			witnesses = append(witnesses, schemas[i])
		}
	}
	for _, schema := range schemas {
		for _, witness := range witnesses {
			err := cmp.Or(witness.matchIgnored(schema), witness.Match(schema), witness.matchLabels(schema))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// matchIgnored returns an error if a column is a feature in one schema, and was left out of the other.
func (s Schema) matchIgnored(other Schema) error {
	for _, pair := range [][2]Schema{{s, other}, {other, s}} {
		leaves, uses := pair[0], pair[1]
		if leaves.Layout == nil {
			continue
		}
		for _, name := range leaves.Layout.Ignored {
			if uses.hasFeature(name) && !leaves.hasFeature(name) {
				err := fmt.Errorf("%s leaves out the column %s, and %s uses it",
					leaves.Name, phrase.Quote(name), uses.Name)
				return option.Mends(err, option.SameDrop, option.SameCategorical, option.JoinRows)
			}
		}
	}
	return nil
}

// hasFeature reports whether any feature is the given [Schema.FileColumn].
func (s Schema) hasFeature(name string) bool {
	for j := range s.Features {
		if strings.EqualFold(s.FileColumn(j), name) {
			return true
		}
	}
	return false
}

func errOtherKind(column, textIn, numbersIn string) error {
	err := fmt.Errorf("%s is a category in %s, and has numbers in %s", column, textIn, numbersIn)
	return option.Mends(err, option.SameDrop, option.SameCategorical)
}

func (s Schema) matchLabels(other Schema) error {
	names, otherNames := s.labelNames(), other.labelNames()
	if names != nil && otherNames != nil && !sameNames(names, otherNames) {
		err := fmt.Errorf("%s has its labels in %s, but %s has them in %s; name them alike",
			other.Name, phrase.List(otherNames), s.Name, phrase.List(names))
		return option.AlsoMends(err, option.SameLabel)
	}
	if !s.hasPlaces() || !other.hasOnlyPlaces() || s.Layout.Width != other.Layout.Width {
		return nil
	}
	sameLabels := slices.Equal(s.Layout.LabelAt, other.Layout.LabelAt)
	if !sameLabels || !slices.Equal(s.Layout.FeatureAt, other.Layout.FeatureAt) {
		err := fmt.Errorf("%s has its labels or features in other columns than %s",
			other.Name, s.Name)
		return option.Mends(err, option.SameLabel, option.SameColumns)
	}
	return nil
}

// hasPlaces reports whether the rows and their labels are from one table.
func (s Schema) hasPlaces() bool { return s.Layout != nil && len(s.Layout.LabelAt) > 0 }

// hasOnlyPlaces reports whether that table has no header.
func (s Schema) hasOnlyPlaces() bool { return s.hasPlaces() && s.Columns == nil }

// labelNames returns the names of the class column or of the targets. It returns
// nil if they have none but those that a reader made up.
func (s Schema) labelNames() []string {
	if s.Targets == nil {
		if s.Label == "" {
			return nil
		}
		return []string{s.Label}
	}
	inHeader := s.Layout != nil && len(s.Layout.LabelNames) > 0
	madeUp := slices.Equal(s.Targets, TargetNames(len(s.Targets))) || slices.ContainsFunc(s.Targets, isColumnNumber)
	if madeUp && !inHeader {
		return nil
	}
	return s.Targets
}

// isColumnNumber reports whether a name is such as "column 3".
func isColumnNumber(name string) bool {
	number, found := strings.CutPrefix(name, "column ")
	_, err := strconv.Atoi(number)
	return found && err == nil
}

func sameNames(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }
