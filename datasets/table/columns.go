package table

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/datasets"
)

// none stands for no column.
const none = -1

// roles say what each column is for. Columns are counted from zero.
type roles struct {
	features, targets []int
	class, weight, id int
	predicting        bool // labels are not read
}

// labels returns the class column or the targets.
func (r roles) labels() []int {
	if r.class != none {
		return []int{r.class}
	}
	return r.targets
}

// numbers returns the columns that must hold numbers.
func (r roles) numbers() []int {
	columns := slices.Concat(r.features, r.targets)
	if r.weight != none {
		columns = append(columns, r.weight)
	}
	return columns
}

func (r *roles) setLabels(columns []int, opts Options) {
	switch {
	case opts.Unlabelled:
	case opts.LabelOptional && opts.Like != nil:
		r.predicting = true
	case opts.regress():
		r.targets = columns
	case len(columns) > 0:
		r.class = columns[0]
	}
}

func (h *head) assignRoles(opts Options) (r roles, err error) {
	r.class = none
	if r.weight, err = h.findOptional(opts.Weight, "--weight"); err != nil {
		return r, err
	}
	if r.id, err = h.findOptional(opts.ID, "--id"); err != nil {
		return r, err
	}
	labels, err := h.findAll(opts.Label, "--label")
	if err != nil {
		return r, err
	}
	if len(labels) > 1 && !opts.regress() {
		return r, h.errorf("classes come from one column; give --label one, or add --regress for several targets")
	}
	if r.features, err = h.findAll(opts.Columns, "--columns"); err != nil {
		return r, err
	}

	free := without(h.dataColumns(), append([]int{r.weight, r.id}, labels...))
	if opts.Like != nil {
		r.features, labels, err = h.match(opts, r.features, labels, free)
	} else {
		r.features, labels, err = h.choose(opts, r.features, labels, free)
	}
	if err != nil {
		return r, err
	}
	r.setLabels(labels, opts)

	used := map[int]bool{}
	for _, column := range slices.Concat(r.features, labels, []int{r.weight}) {
		if used[column] {
			return r, h.errorf("%s is used twice; a column can be one feature, the label or the weight", h.describe(column))
		}
		used[column] = true
	}
	return r, nil
}

// choose picks from the free columns the features and labels that the options left open.
func (h *head) choose(opts Options, features, labels, free []int) (_, _ []int, err error) {
	if labels == nil && !opts.Unlabelled {
		rest := without(free, features)
		if len(rest) == 0 {
			return nil, nil, h.errorf("no column is left for the label; name one with --label")
		}
		label := h.namedLabel(rest)
		if label == none {
			label = free[len(free)-1]
		}
		labels = []int{label}
	}
	if features == nil {
		features = without(free, labels)
		if h.isIndex(0) && !slices.Contains(labels, 0) && opts.ID == "" {
			h.note("column 1 is a row index, and is not a feature")
		}
		if label := h.namedLabel(features); opts.Unlabelled && label != none && !strings.EqualFold(h.name(label), "y") {
			return nil, nil, h.errorAt(h.headerLine, label, "the labels come from another file, so this would be a feature; choose the features with --columns")
		}
		for _, column := range features {
			if h.names != nil && h.name(column) == "" {
				return nil, nil, h.errorAt(h.headerLine, column, "the column has no name; give it one, or choose the features with --columns")
			}
		}
	}
	if len(features) == 0 {
		return nil, nil, h.errorf("there is no column for features beside the label; separate columns with commas, semicolons or tabs")
	}
	// A test set is matched by these names.
	for _, name := range h.namesOf(slices.Concat(features, labels)) {
		if _, err := h.named(name); err != nil {
			return nil, nil, err
		}
	}
	return features, labels, nil
}

// labelNames are the names of a label column, the likeliest first.
var labelNames = [...]string{"label", "class", "target", "y"}

func isLabelName(name string) bool { return slices.Contains(labelNames[:], strings.ToLower(name)) }

// namedLabel returns the one of the columns that has the name of a label, or [none].
func (h *head) namedLabel(columns []int) int {
	for _, name := range labelNames {
		for _, column := range columns {
			if strings.EqualFold(h.name(column), name) {
				return column
			}
		}
	}
	return none
}

// columnCount returns the number of columns in the table.
func (h *head) columnCount() int {
	if h.names != nil {
		return len(h.names)
	}
	return h.width
}

// dataColumns returns every column but a row index.
func (h *head) dataColumns() []int {
	columns := make([]int, 0, h.columnCount())
	for column := range h.columnCount() {
		if !h.isIndex(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// isIndex reports whether a column is a row index: pandas leaves it unnamed,
// and calls it "Unnamed: 0" once it has been read and written again.
func (h *head) isIndex(column int) bool {
	return h.names != nil && (column == 0 && h.names[0] == "" || strings.HasPrefix(h.names[column], "Unnamed: 0"))
}

func (h *head) name(column int) string { return record{cells: h.names}.at(column) }

// namesOf returns the names of columns, or nil if there is no header.
func (h *head) namesOf(columns []int) []string {
	if h.names == nil {
		return nil
	}
	var names []string
	for _, column := range columns {
		names = append(names, h.names[column])
	}
	return names
}

// named returns the column with a name, or [none]. Letter case only breaks ties.
func (h *head) named(name string) (int, error) {
	if h.byName == nil {
		h.byName = make(map[string][]int, len(h.names))
		for column, name := range h.names {
			key := fold(name)
			h.byName[key] = append(h.byName[key], column)
		}
	}
	columns := h.byName[fold(name)]
	if len(columns) > 1 {
		columns = slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return h.names[column] != name })
	}
	switch len(columns) {
	case 0:
		return none, nil
	case 1:
		return columns[0], nil
	}
	return none, h.errorAt(h.headerLine, columns[1], "column %d has the same name; rename one of them", columns[0]+1)
}

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// find returns the columns that a name, a number or a range stands for.
func (h *head) find(spec, flag string) ([]int, error) {
	spec = strings.TrimSpace(spec)
	if column, err := h.named(spec); err != nil || column != none {
		return []int{column}, err
	}
	from, to, isRange := strings.Cut(spec, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	switch isName := errFirst != nil || errLast != nil; {
	case isName && h.names == nil:
		return nil, h.errorf("there is no header to find %s in; give %s a column's number, or pass --header", quote(spec), flag)
	case isName:
		return nil, h.errorf("no column is named %s; give %s one of %s", quote(spec), flag, listNames(h.names))
	case first < 1 || first > last || last > h.columnCount():
		return nil, h.errorf("%s %s is out of range; the columns run from 1 to %d", flag, spec, h.columnCount())
	}
	var columns []int
	for column := first - 1; column < last; column++ {
		columns = append(columns, column)
	}
	return columns, nil
}

func (h *head) findAll(specs []string, flag string) ([]int, error) {
	var all []int
	for _, spec := range specs {
		columns, err := h.find(spec, flag)
		if err != nil {
			return nil, err
		}
		all = append(all, columns...)
	}
	return all, nil
}

// FindColumns returns the features of a schema, counted from zero, that a list in
// the form of [Options.Columns] stands for.
func FindColumns(schema datasets.Schema, list []string) ([]int, error) {
	h := head{file: schema.Name, names: schema.Columns, width: schema.Features}
	return h.findAll(list, "--columns")
}

func (h *head) findOptional(spec, flag string) (int, error) {
	if spec == "" {
		return none, nil
	}
	columns, err := h.find(spec, flag)
	if err != nil {
		return none, err
	}
	if len(columns) > 1 {
		return none, h.errorf("%s takes one column, not the range %s", flag, spec)
	}
	return columns[0], nil
}

func listNames(names []string) string {
	const most = 8
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, quote(name))
	}
	if len(names) > most {
		list = append(list, "...")
	}
	return strings.Join(list, ", ")
}

// without returns the columns that are not among the taken.
func without(columns, taken []int) []int {
	taken = slices.Sorted(slices.Values(taken))
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		_, found := slices.BinarySearch(taken, column)
		return found
	})
}
