package roles

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// labelNames are the names of a label column, the likeliest first.
var labelNames = [...]string{"label", "class", "target", "y"}

// IsLabelName reports whether a name is one of the usual ones for a label.
func IsLabelName(name string) bool { return slices.Contains(labelNames[:], strings.ToLower(name)) }

// IsSureLabelName is [IsLabelName], less y, which is as likely to be a coordinate or a year.
func IsSureLabelName(name string) bool { return IsLabelName(name) && !strings.EqualFold(name, "y") }

// NamedLabel returns the one of the columns that has the name of a label, or [None].
func (h *Header) NamedLabel(columns []int) int {
	for _, name := range labelNames {
		for _, column := range columns {
			if strings.EqualFold(h.name(column), name) {
				return column
			}
		}
	}
	return None
}

// SureLabel is [Header.NamedLabel] for the names that pass [IsSureLabelName].
func (h *Header) SureLabel(columns []int) int {
	if column := h.NamedLabel(columns); column != None && IsSureLabelName(h.name(column)) {
		return column
	}
	return None
}

// isCoordinate reports whether a column is named y, and follows one named x.
func (h *Header) isCoordinate(column int) bool {
	return column > 0 && strings.EqualFold(h.name(column), "y") && strings.EqualFold(h.name(column-1), "x")
}

// Fold returns one spelling for names that differ only in letter case, or in how their accents are written.
func Fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Named returns the column with a name, or [None]. Letter case only breaks ties.
func (h *Header) Named(name string) (int, error) {
	if h.byName == nil {
		h.byName = make(map[string][]int, len(h.Names))
		for column, name := range h.Names {
			key := Fold(name)
			h.byName[key] = append(h.byName[key], column)
		}
	}
	columns := h.byName[Fold(name)]
	if len(columns) > 1 {
		columns = slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return h.Names[column] != name })
	}
	switch len(columns) {
	case 0:
		return None, nil
	case 1:
		return columns[0], nil
	}
	return None, h.ErrorAt(h.Line, columns[1], "column %d has the same name; rename one of them", columns[0]+1)
}

// find returns the columns that a name, a number or a range stands for. It is the value of an option.
func (h *Header) find(spec string, of option.Name) ([]int, error) {
	spec = strings.TrimSpace(spec)
	if column, err := h.Named(spec); err != nil || column != None {
		return []int{column}, err
	}
	from, to, isRange := strings.Cut(spec, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	isName := errFirst != nil || errLast != nil
	switch {
	case isName && h.Names == nil:
		err := h.Errorf("there is no header to find %s in, so columns go by their numbers", phrase.Quote(spec))
		return nil, option.Mends(err, of, option.Header)
	case isName:
		err := h.Errorf("no column is named %s; the names are %s", phrase.Quote(spec), phrase.List(h.Names))
		return nil, option.Mends(err, of)
	case first < 1 || first > last || last > h.Count():
		err := h.Errorf("%s is out of range; the columns run from 1 to %d", spec, h.Count())
		if h.Names == nil {
			return nil, option.Mends(err, of, option.Header)
		}
		return nil, option.Mends(err, of)
	}
	var columns []int
	for column := first - 1; column < last; column++ {
		columns = append(columns, column)
	}
	return columns, nil
}

func (h *Header) findAll(specs []string, of option.Name) ([]int, error) {
	var all []int
	for _, spec := range specs {
		columns, err := h.find(spec, of)
		if err != nil {
			return nil, err
		}
		all = append(all, columns...)
	}
	return all, nil
}

// findOptional returns one column, or [None] for an empty spec.
func (h *Header) findOptional(spec string, of option.Name) (int, error) {
	if spec == "" {
		return None, nil
	}
	columns, err := h.find(spec, of)
	if err != nil {
		return None, err
	}
	if len(columns) > 1 {
		return None, option.Mends(h.Errorf("one column is needed, not the range %s", spec), of)
	}
	return columns[0], nil
}
