package roles

import (
	"fmt"
	"strings"
)

// Problems is the error for several columns that each have one, so that one run shows them all.
type Problems struct {
	columns []string
	errors  []error
}

// Add adds a column's error, unless that is nil.
func (p *Problems) Add(h *Header, column int, err error) {
	if err != nil {
		p.columns = append(p.columns, h.Describe(column))
		p.errors = append(p.errors, err)
	}
}

// Err returns nil if there are no problems, and a lone one as it is.
func (p *Problems) Err() error {
	switch len(p.errors) {
	case 0:
		return nil
	case 1:
		return p.errors[0]
	}
	return p
}

func (p *Problems) Error() string { return p.Explain(error.Error) }

// Unwrap returns each column's error.
func (p *Problems) Unwrap() []error { return p.errors }

// Explain returns one line with the first few problems, as a function words them, and the names of the other columns.
func (p *Problems) Explain(word func(error) string) string {
	const mostExplained = 12
	var text strings.Builder
	fmt.Fprintf(&text, "%d columns have problems.", len(p.errors))
	for i, err := range p.errors[:min(len(p.errors), mostExplained)] {
		fmt.Fprintf(&text, " (%d) %s.", i+1, word(err))
	}
	if len(p.errors) > mostExplained {
		fmt.Fprintf(&text, " The others are %s.", strings.Join(p.columns[mostExplained:], ", "))
	}
	return text.String()
}
