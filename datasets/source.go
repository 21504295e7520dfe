package datasets

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"
)

// Limits on any data set. Readers refuse more before they allocate for it.
const (
	MaxColumns = 1 << 20
	MaxClasses = 10_000
	// MaxNameLength is the most characters in the name of a class, a column or a target.
	MaxNameLength = 1000
)

// maxPaddedNames is the most characters in a list of names, once each is as
// long as the longest. That is how model and sums files store them.
const maxPaddedNames = 1 << 25

// CheckNames returns an error if a list of names is too long to save.
func CheckNames(names ...string) error {
	longest, length := "", 0
	for _, name := range names {
		if n := utf8.RuneCountInString(name); n > length {
			longest, length = name, n
		}
	}
	if limit := min(MaxNameLength, maxPaddedNames/max(len(names), 1)); length > limit {
		return fmt.Errorf("the name %.20q... has %d characters, and the limit is %d", longest, length, limit)
	}
	return nil
}

// ErrEmpty means that a file has no rows. Readers wrap it, after the file's name.
var ErrEmpty = errors.New("is empty")

// A Source is a data set that can be read any number of times.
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
}

// ColumnName returns how messages refer to feature j.
func (s Schema) ColumnName(j int) string {
	if j < len(s.Columns) {
		return fmt.Sprintf("column %q", s.Columns[j])
	}
	return fmt.Sprint("column ", j+1)
}

// NoLabels returns the error for rows that should have labels, and have none.
func NoLabels(s Schema) error { return fmt.Errorf("%s has no labels; give them with --labels", s.Name) }

// Changed returns the error for a source that has other rows than when it was last read.
func Changed(s Schema) error { return fmt.Errorf("%s changed while it was being read", s.Name) }
