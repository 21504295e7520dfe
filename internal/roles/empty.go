package roles

import (
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// An EmptyError is the error for a file with no rows. It wraps [datasets.ErrEmpty].
type EmptyError struct{ header *Header }

// Empty returns the error for a file that has no rows below this header.
func (h *Header) Empty() error { return &EmptyError{h} }

func (e *EmptyError) Error() string {
	message := fmt.Sprint(e.header.File, " ", datasets.ErrEmpty)
	if e.header.Names != nil {
		message += ": there is a header but no rows of data"
	}
	return message
}

func (e *EmptyError) Unwrap() error { return datasets.ErrEmpty }

// Match returns an error if the file's only line is not a header for the given
// layout. The file is then no empty part of that data, but something else.
func (e *EmptyError) Match(like *datasets.Layout) error {
	h := e.header
	if h.Names == nil {
		return nil
	}
	if len(like.Names) == 0 {
		features := phrase.Plural(like.Features, "feature")
		return h.ErrorAt(h.Line, None, "this is no row of %s, and the other parts have no header", features)
	}
	_, err := h.matchNames(like.Names)
	return err
}
