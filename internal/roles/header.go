package roles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// A Header is what a file says about its columns.
type Header struct {
	File  string   // for messages
	Names []string // nil if the columns have none
	Line  int      // of the names; zero if the format has no lines
	Width int      // cells in a row
	Notes []string // a sentence for each thing that was left out or assumed

	byName map[string][]int // by folded name; built when first needed
}

// Count returns the number of columns.
func (h *Header) Count() int {
	if h.Names != nil {
		return len(h.Names)
	}
	return h.Width
}

// DataColumns returns every column but a row index.
func (h *Header) DataColumns() []int {
	return slices.DeleteFunc(indices.Sequence(h.Count()), h.isIndex)
}

// isIndex reports whether a column is a row index: pandas leaves it unnamed,
// and calls it "Unnamed: 0" once it has been read and written again.
func (h *Header) isIndex(column int) bool {
	if h.Names == nil {
		return false
	}
	return column == 0 && h.Names[0] == "" || strings.HasPrefix(h.Names[column], "Unnamed: 0")
}

// name returns a column's name, which is empty if it has none.
func (h *Header) name(column int) string {
	if column >= len(h.Names) {
		return ""
	}
	return h.Names[column]
}

// namesOf returns the names of columns, or nil if they have none.
func (h *Header) namesOf(columns []int) []string {
	if h.Names == nil {
		return nil
	}
	return indices.Pick(h.Names, columns)
}

// Errorf returns an error about the whole file.
func (h *Header) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", h.File, fmt.Errorf(format, args...))
}

// ErrorAt returns an error about a cell. It leaves out a line that is zero, and a column that is [None].
func (h *Header) ErrorAt(line, column int, format string, args ...any) error {
	place := h.File
	if line != 0 {
		place += fmt.Sprintf(", line %d", line)
	}
	if column != None {
		place += ", " + h.Describe(column)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// Note adds to the notes.
func (h *Header) Note(format string, args ...any) {
	h.Notes = append(h.Notes, h.File+": "+fmt.Sprintf(format, args...))
}

// Describe returns how messages refer to a column.
func (h *Header) Describe(column int) string {
	if name := h.name(column); name != "" {
		return fmt.Sprintf("column %d (%s)", column+1, phrase.Quote(name))
	}
	return fmt.Sprintf("column %d", column+1)
}
