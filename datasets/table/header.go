package table

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// findHeader takes any title and header off the first rows.
func (h *head) findHeader(opts Options) error {
	top := h.rows[0].start
	h.dropComments(opts.Header != HeaderNo)
	// What is narrower than the data, and unlike it, may be a title.
	first := slices.IndexFunc(h.rows, func(row record) bool { return len(row.cells) >= h.Width || h.isData(row) })
	first = max(first, 0)

	hasHeader := opts.Header == HeaderYes
	switch {
	case opts.Header != HeaderNo && first > 0 && h.isData(h.rows[first]) && h.isShortHeader(h.rows[first-1]):
		hasHeader = true
		first--
		if h.hasRowNames(h.rows[first+1:]) {
			h.rows[first].cells = slices.Insert(h.rows[first].cells, 0, "")
		}
	case opts.Header == HeaderAuto && opts.Part && len(h.rows) == 1 && isHeaderOf(h.rows[0], opts.Like):
		hasHeader = true
	case opts.Header == HeaderAuto && opts.Like != nil && h.isAllText() && h.mayLackNumbers(h.rows[first], opts.Like):
		hasHeader = hasNameOf(h.rows[first], opts.Like)
	case opts.Header == HeaderAuto:
		var sure bool
		hasHeader, sure = h.isHeader(h.rows[first], h.rows[first+1:])
		if !sure {
			err := h.ErrorAt(h.line(h.rows[first].start), roles.None, "this row may be column names or data")
			return option.Mends(err, option.Header)
		}
	}
	// With no header to end it, only a plain title is told from a damaged row.
	if hasHeader || !slices.ContainsFunc(h.rows[:first], func(row record) bool { return !isTitle(row) }) {
		h.rows = h.rows[first:]
	}
	line := h.line(h.rows[0].start)
	if h.rows[0].start > top {
		h.bodyStart = h.rows[0].start
		h.Note("the table starts at line %d; the text above it is skipped", line)
	}
	if !hasHeader {
		return nil
	}

	header := h.rows[0]
	h.rows = h.rows[1:]
	h.bodyStart = header.end
	if len(h.rows) == 0 && !h.whole {
		return h.ErrorAt(line, roles.None, "no row of at most %d MiB follows the header", maxLineBytes>>20)
	}
	for column, name := range header.cells {
		if !utf8.ValidString(name) {
			return h.ErrorAt(line, column, notUTF8, phrase.Quote(name))
		}
	}
	h.Line, h.Names = line, header.cells
	if len(h.rows) == 0 {
		return h.Empty()
	}
	return nil
}

// dropComments drops the lines that start with "# ". If the last of them names
// the columns, as numpy.savetxt writes it, it stays.
func (h *head) dropComments(mayBeHeader bool) {
	isComment := func(row record) bool { return strings.HasPrefix(h.text[row.start:], "# ") }
	for len(h.rows) > 1 && isComment(h.rows[0]) {
		s := scanner{dialect: dialect{delimiter: h.delimiter}, text: h.text, pos: h.rows[0].start + len("# ")}
		row, next := s.record(), h.rows[1]
		if mayBeHeader && len(row.cells) == h.Width && !h.isData(row) && !isComment(next) && h.isData(next) {
			h.rows[0].cells = row.cells
			return
		}
		h.rows = h.rows[1:]
	}
}

// contents returns the numbers, and counts the words, that a row has in numeric columns.
func (h *head) contents(row record) (numbers []float64, words int) {
	for column, text := range row.cells {
		if !h.isNumeric(column) {
			continue
		}
		if x, ok := cell.AnyNumber(text); ok {
			numbers = append(numbers, x)
		} else if h.isWord(text) {
			words++
		}
	}
	return numbers, words
}

func (h *head) isData(row record) bool {
	numbers, words := h.contents(row)
	return len(numbers) > 0 && words == 0
}

func (h *head) isHeader(row record, below []record) (header, sure bool) {
	numbers, words := h.contents(row)
	if len(numbers) == 0 && (words > 0 || len(below) == 0) {
		return true, true
	}
	recurs := func(column int) bool {
		return slices.ContainsFunc(below, func(r record) bool { return r.at(column) == row.cells[column] })
	}
	for column, cell := range row.cells {
		if roles.IsLabelName(cell) && !recurs(column) {
			// Above words and beside numbers, y may just mean yes.
			return true, len(cell) > 1 || h.isNumeric(column) || len(numbers) == 0
		}
	}

	if h.isAllText() && countsFromZero(row.cells) < 2 {
		return isHeaderOfText(row, below)
	}

	// pandas numbers the columns that have no names.
	if count := countsFromZero(row.cells); count > 0 && count >= len(numbers) {
		if words > 0 || row.cells[0] == "" && count > 1 {
			return true, true
		}
		startsWhole := func(r record) bool { return !strings.ContainsAny(r.at(0), ".,") }
		fractions := len(below) > 0 && !slices.ContainsFunc(below, startsWhole)
		return false, count < 2 || count == 2 && !fractions
	}
	if words == 0 {
		return h.isHeaderOfNumbers(row, below, numbers)
	}
	// Names such as years come in order. Otherwise this may be data with a typo.
	ordered := slices.IsSorted(numbers)
	slices.Reverse(numbers)
	ordered = ordered || slices.IsSorted(numbers)
	return true, ordered && !recurs(len(row.cells)-1)
}

// isHeaderOfNumbers is [head.isHeader] for a row with only numbers in the numeric columns. They may be names
// if they are years above other numbers, or if they ascend, as wavelengths do, beside a word that is no level.
func (h *head) isHeaderOfNumbers(row record, below []record, numbers []float64) (header, sure bool) {
	hasName, hasLoneName := false, false
	for column, text := range row.cells {
		if h.isNumeric(column) {
			continue
		}
		counts := map[string]int{}
		for _, r := range below {
			counts[r.at(column)]++
		}
		if counts[text] == 0 && len(counts) > 0 && text != "" {
			hasName = true
			hasLoneName = hasLoneName || len(counts) > 1 && slices.Min(slices.Collect(maps.Values(counts))) > 1
		}
	}
	hasYears := func(r record) bool {
		numbers, _ := h.contents(r)
		return areYears(numbers)
	}
	distinct := len(numbers) > 1 && len(slices.Compact(slices.Clone(numbers))) == len(numbers)
	if distinct && areYears(numbers) && len(below) > 0 && !slices.ContainsFunc(below, hasYears) {
		return hasName, hasName
	}
	return false, !distinct || !slices.IsSorted(numbers) || !hasLoneName
}

func areYears(numbers []float64) bool {
	isOther := func(x float64) bool { return x < 1800 || x > 2200 || x != math.Trunc(x) }
	return len(numbers) > 0 && !slices.ContainsFunc(numbers, isOther)
}

// isAllText reports whether no column is numeric, so that numbers cannot show where the data starts.
func (h *head) isAllText() bool { return !slices.Contains(h.numeric, true) }

// isHeaderOfText is [head.isHeader] for a table with no numbers.
// A level comes again in its column, and a name does not.
func isHeaderOfText(row record, below []record) (header, sure bool) {
	// A header comes again only as a whole, and seldom: where files were pasted together.
	others := slices.DeleteFunc(slices.Clone(below), func(r record) bool { return slices.Equal(r.cells, row.cells) })
	if len(row.cells) > 1 && 4*len(others) >= 3*len(below) {
		below = others
	}
	recurring, lone := 0, 0
	for column, text := range row.cells {
		seen := map[string]bool{}
		for _, r := range below {
			seen[r.at(column)] = true
		}
		if seen[text] && text != "" {
			recurring++
		} else if len(seen) < len(below) {
			lone++
		}
	}
	isHeader := recurring == 0 && lone > 0
	return isHeader, isHeader || recurring > lone || len(row.cells) == 1
}

// countsFromZero returns how many of the cells, in order, spell 0, 1, 2 and so on.
func countsFromZero(cells []string) int {
	count := 0
	for _, cell := range cells {
		if cell == strconv.Itoa(count) {
			count++
		}
	}
	return count
}

func (h *head) isShortHeader(row record) bool {
	return len(row.cells) == h.Width-1 && !slices.ContainsFunc(row.cells, isNumber) &&
		(h.Width > 2 || h.text[row.start] == '"')
}

// hasRowNames reports whether the first column holds row names, as R writes
// them, and pandas with index_label=False. They are distinct, and are quoted, text or whole numbers.
// A few numbers must also count the rows.
func (h *head) hasRowNames(rows []record) bool {
	seen := map[string]bool{}
	first := 1
	if rows[0].at(0) == "0" {
		first = 0
	}
	for i, row := range rows {
		name := row.at(0)
		isIndex := name == strconv.Itoa(first+i) || isDigits(name) && len(rows) > roles.FewRows
		if seen[name] || h.text[row.start] != '"' && isNumber(name) && !isIndex {
			return false
		}
		seen[name] = true
	}
	return true
}

func isTitle(row record) bool {
	first, _ := utf8.DecodeRuneInString(row.at(0))
	return len(row.cells) == 1 && unicode.IsLetter(first)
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

// mayLackNumbers reports whether a row with no numbers may be data for a layout.
func (h *head) mayLackNumbers(row record, like *datasets.Layout) bool {
	return datasets.Schema{Kinds: like.Kinds}.HasCategories() || slices.ContainsFunc(row.cells, cell.Missing{}.Has)
}

// hasNameOf reports whether a row has the name of any of a layout's features, or the usual one for a label.
func hasNameOf(row record, like *datasets.Layout) bool {
	return slices.ContainsFunc(row.cells, func(text string) bool {
		isNamed := func(name string) bool { return strings.EqualFold(name, text) }
		return roles.IsSureLabelName(text) || slices.ContainsFunc(like.Names, isNamed)
	})
}
