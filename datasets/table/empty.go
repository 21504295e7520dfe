package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
)

// An EmptyError is the error for a table with no rows. It wraps [datasets.ErrEmpty].
type EmptyError struct {
	head *head // with the names of its header, if it has one
}

func (e *EmptyError) Error() string {
	if e.head.names == nil {
		return fmt.Sprint(e.head.file, " ", datasets.ErrEmpty)
	}
	return fmt.Sprint(e.head.file, " ", datasets.ErrEmpty, ": there is a header but no rows of data")
}

func (e *EmptyError) Unwrap() error { return datasets.ErrEmpty }

// Match returns an error if the table's only line is not a header for the given
// layout. The table is then no empty part of that data, but something else.
func (e *EmptyError) Match(like *datasets.Layout) error {
	h := e.head
	if h.names == nil {
		return nil
	}
	if len(like.Names) == 0 {
		return h.errorAt(h.headerLine, none, "this is no row of %s, and the other parts have no header",
			plural(like.Features, "feature"))
	}
	_, err := h.matchNames(like.Names)
	return err
}

// isHeaderOf reports whether a row has the name of a layout's every feature and
// label. That tells a header of numbers from data when no rows follow it.
func isHeaderOf(row record, like *datasets.Layout) bool {
	if like == nil || len(like.Names) == 0 || len(like.LabelNames) == 0 {
		return false
	}
	cells := map[string]bool{}
	for _, cell := range row.cells {
		cells[strings.ToLower(cell)] = true
	}
	isMissing := func(name string) bool { return !cells[strings.ToLower(name)] }
	return !slices.ContainsFunc(slices.Concat(like.Names, like.LabelNames), isMissing)
}
