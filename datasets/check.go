package datasets

import (
	"cmp"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/internal/limits"
)

// check finds what a reader of files would have refused. X is not searched for
// NaN, since any sum over it shows one for free.
func (b Block) check(schema Schema, firstRow int) error {
	if err := b.checkLengths(schema.Name); err != nil {
		return err
	}
	if b.Labels != nil && schema.Targets != nil {
		return fmt.Errorf("%s has both class labels and real-valued targets; give one or the other", schema.Name)
	}
	if err := b.checkColumns(schema); err != nil {
		return fmt.Errorf("the columns of %s do not fit its schema: %w", schema.Name, err)
	}
	if err := cmp.Or(b.checkNames(schema), b.checkClasses()); err != nil {
		return fmt.Errorf("%s: %w", schema.Name, err)
	}
	if i, err := b.findFaultyRow(); err != nil {
		return fmt.Errorf("%s, row %d: %w", schema.Name, firstRow+i+1, err)
	}
	return nil
}

// checkLengths returns an error unless each part of the block has one element for each row.
func (b Block) checkLengths(name string) error {
	if err := b.Targets.Check(); err != nil {
		return fmt.Errorf("the targets of %s are not a matrix: %w", name, err)
	}
	rows := b.Len()
	for _, part := range []struct {
		name    string
		present bool
		rows    int
	}{
		{"labels", b.Labels != nil, len(b.Labels)},
		{"rows of targets", b.Targets.Cols > 0, b.Targets.Rows},
		{"weights", b.Weights != nil, len(b.Weights)},
		{"IDs", b.IDs != nil, len(b.IDs)},
	} {
		if part.present && part.rows != rows {
			return fmt.Errorf("%s has %d rows but %d %s", name, rows, part.rows, part.name)
		}
	}
	return nil
}

func (b Block) checkColumns(schema Schema) error {
	_, features := b.X.Dims()
	switch {
	case features != schema.Features:
		return fmt.Errorf("there are %d features, not %d", features, schema.Features)
	case b.Targets.Cols != len(schema.Targets):
		return fmt.Errorf("there are %d targets, not %d", b.Targets.Cols, len(schema.Targets))
	case schema.Columns != nil && len(schema.Columns) != features:
		return fmt.Errorf("there are %d features, and %d names for them", features, len(schema.Columns))
	}
	return schema.checkKinds()
}

// checkNames holds labelled rows to the limits on names. Rows to predict are
// spared, since a saved model may have longer names.
func (b Block) checkNames(schema Schema) error {
	if b.Labels == nil && schema.Targets == nil {
		return nil
	}
	for _, names := range [...][]string{schema.Columns, schema.Targets, {schema.Label}, b.Classes} {
		if err := limits.CheckNames(names...); err != nil {
			return err
		}
	}
	return nil
}

func (b Block) checkClasses() error {
	seen := make(map[string]bool, len(b.Classes))
	for _, name := range b.Classes {
		switch {
		case seen[name]:
			return fmt.Errorf("the class %q is repeated", name)
		case !utf8.ValidString(name):
			return fmt.Errorf("the class %q is not UTF-8", name)
		}
		seen[name] = true
	}
	return nil
}

// findFaultyRow returns a row whose label, weight or target cannot be used, and why.
func (b Block) findFaultyRow() (row int, err error) {
	for i, label := range b.Labels {
		if label < 0 || int(label) >= len(b.Classes) {
			return i, fmt.Errorf("there is no class number %d", label)
		}
	}
	for i, weight := range b.Weights {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			return i, fmt.Errorf("the weight %v is not a finite number, zero or more", weight)
		}
	}
	if i, j, found := b.Targets.View().FindNonFinite(); found {
		return i, fmt.Errorf("the target %v is not a finite number", b.Targets.At(i, j))
	}
	return 0, nil
}
