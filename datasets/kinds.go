package datasets

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
)

// A Kind says what one column of a table's X holds. The zero value is numbers, with none missing.
type Kind struct {
	// Category means that a cell is the number of one of the Levels, from zero. A missing cell has the level "".
	// Any other number, such as −1, stands for a level that is not among them.
	Category bool
	Levels   []string
	// Gaps means that some of a column's numbers may be missing. Such a cell is NaN.
	Gaps bool
}

// IsEmpty reports whether nothing is known of a column but that its cells were missing, or were left out.
// Other rows may then have numbers in it, or text.
func (k Kind) IsEmpty() bool {
	return k.Category && !slices.ContainsFunc(k.Levels, func(level string) bool { return level != "" })
}

// Kind returns that of feature j.
func (s Schema) Kind(j int) Kind {
	if j >= len(s.Kinds) {
		return Kind{}
	}
	return s.Kinds[j]
}

// HasCategories reports whether any column is a category.
func (s Schema) HasCategories() bool {
	return slices.ContainsFunc(s.Kinds, func(k Kind) bool { return k.Category })
}

// HasGaps reports whether any number may be missing.
func (s Schema) HasGaps() bool {
	return slices.ContainsFunc(s.Kinds, func(k Kind) bool { return k.Gaps })
}

// ExactText reports whether classes and levels that look alike are to be kept apart.
func (s Schema) ExactText() bool { return s.Layout != nil && s.Layout.ExactText }

// matchKinds returns an error if a column has numbers in one schema, and a category in the other.
func (s Schema) matchKinds(other Schema) error {
	for j := range max(len(s.Kinds), len(other.Kinds)) {
		own, theirs := s.Kind(j), other.Kind(j)
		if own.Category == theirs.Category || own.IsEmpty() || theirs.IsEmpty() {
			continue
		}
		text, numbers := s.Name, other.Name
		if theirs.Category {
			text, numbers = numbers, text
		}
		return errOtherKind(s.ColumnName(j), text, numbers)
	}
	return nil
}

// PoolKinds returns the kinds of the rows of several schemas together, which must pass [CheckPool].
func PoolKinds(schemas ...Schema) ([]Kind, error) {
	if !slices.ContainsFunc(schemas, func(s Schema) bool { return s.Kinds != nil }) {
		return nil, nil
	}
	kinds := make([]Kind, schemas[0].Features)
	for j := range kinds {
		var levels []string
		var text, numbers string // the name of a schema that has each
		gaps := false
		for _, schema := range schemas {
			kind := schema.Kind(j)
			levels = append(levels, kind.Levels...)
			gaps = gaps || kind.Gaps || kind.IsEmpty()
			if !kind.Category {
				numbers = cmp.Or(schema.Name, unnamed)
			} else if !kind.IsEmpty() {
				text = cmp.Or(schema.Name, unnamed)
			}
		}
		switch {
		case numbers == "":
			slices.Sort(levels)
			kinds[j] = Kind{Category: true, Levels: slices.Compact(levels)}
			classname.Sort(kinds[j].Levels)
		case text == "":
			kinds[j].Gaps = gaps
		default:
			return nil, errOtherKind(schemas[0].ColumnName(j), text, numbers)
		}
		if err := limits.CheckLevels(kinds[j].Levels); err != nil {
			return nil, fmt.Errorf("%s of %s: %w", schemas[0].ColumnName(j), schemas[0].Name, err)
		}
	}
	return kinds, nil
}

// checkKinds returns an error if the kinds do not fit the features.
func (s Schema) checkKinds() error {
	if s.Kinds != nil && len(s.Kinds) != s.Features {
		return fmt.Errorf("there are %d features, and %d kinds for them", s.Features, len(s.Kinds))
	}
	return nil
}
