package datasets

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/mnistridge/mnistridge/internal/option"
)

// ErrEmpty means that a file has no rows. Readers wrap it, after the file's name.
var ErrEmpty = errors.New("is empty")

// ErrNoLabels means that rows should have labels, and have none. It is wrapped after their name.
var ErrNoLabels = option.Mends(errors.New("has no labels"), option.Labels)

// A Source is a data set that can be read any number of times. [FromSeq] makes one of rows that cannot.
type Source interface {
	Schema() Schema
	// Blocks reads the rows from the first to the last, in the same blocks
	// each time. A block is valid until the next one is asked for. An error,
	// such as that of a cancelled context, ends the sequence.
	Blocks(ctx context.Context) iter.Seq2[Block, error]
}

// A Schema is what is known about a source before it is read.
type Schema struct {
	Name          string   // for messages: a path or a built-in name
	Features      int      // columns of each block's X
	Columns       []string // the features' names, or nil if they have none
	Label         string   // the class column's name, if it has one
	Targets       []string // the real-valued targets' names; nil unless blocks have Targets
	Rows          int      // zero if unknown
	Height, Width int      // zero unless each row is an image
	Layout        *Layout  // where the columns were in their file, if that is known

	// Kinds says what each feature of a table holds. It is nil for plain arrays of numbers, in which NaN is an error.
	Kinds []Kind
	// Skipped counts the rows that a reader passed over, since they had no label.
	Skipped int
	// Joined has a phrase for each class or level that a reader made of look-alike spellings.
	Joined []string
}

// FileColumn returns feature j's name or, if it has none, its place in the file, such as "column 3".
func (s Schema) FileColumn(j int) string {
	if j < len(s.Columns) {
		return s.Columns[j]
	}
	if s.Layout != nil && j < len(s.Layout.FeatureAt) {
		j = s.Layout.FeatureAt[j]
	}
	return fmt.Sprint("column ", j+1)
}

// ColumnName returns how messages refer to feature j.
func (s Schema) ColumnName(j int) string {
	if j < len(s.Columns) {
		return fmt.Sprintf("column %q", s.Columns[j])
	}
	return fmt.Sprint("column ", j+1)
}
