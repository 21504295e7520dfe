package onnx

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// numberLevels turns a column of strings into the numbers of their levels, or len(levels) for any other string.
func (e *exporter) numberLevels(cells value, levels []string) value {
	numbers := e.spellings(levels)
	keys := slices.Sorted(maps.Keys(numbers))
	var values []int
	for _, key := range keys {
		values = append(values, numbers[key])
	}
	return e.add(node{
		domain: mlDomain, operator: "LabelEncoder", inputs: []value{cells},
		attributes: attributes{"keys_strings": keys, "values_int64s": values, "default_int64": len(levels)},
	})
}

// spellings returns the level of each string that the graph knows. A graph can only look a string up,
// so the spellings that a table's reader would join are listed.
func (e *exporter) spellings(levels []string) map[string]int {
	numbers := map[string]int{}
	for n, level := range levels {
		for _, spelling := range wholeNumberForms(level) {
			numbers[spelling] = n
		}
	}
	for n, level := range levels {
		numbers[level] = n // which comes before another level's form
	}

	missing := slices.Index(levels, "")
	if missing < 0 {
		missing = len(levels)
	}
	for _, mark := range e.missing().Spellings() {
		for _, spelling := range slices.Concat(letterCases(mark), wholeNumberForms(mark)) {
			numbers[spelling] = missing
		}
	}
	return numbers
}

// wholeNumberForms returns the way in which a column of floats prints a whole number, if the name is one.
func wholeNumberForms(name string) []string {
	if n, err := strconv.Atoi(name); err == nil && strconv.Itoa(n) == name {
		return []string{name + ".0"}
	}
	return nil
}

// letterCases returns a short word in every mixture of letter cases, and a long one in the usual ones.
func letterCases(word string) []string {
	const maxMixed = 5
	letters := []rune(word)
	if len(letters) > maxMixed {
		capitalized := string(unicode.ToUpper(letters[0])) + strings.ToLower(string(letters[1:]))
		return []string{word, strings.ToLower(word), strings.ToUpper(word), capitalized}
	}
	mixtures := []string{""}
	for _, letter := range letters {
		var longer []string
		for _, start := range mixtures {
			longer = append(longer, start+string(unicode.ToLower(letter)), start+string(unicode.ToUpper(letter)))
		}
		mixtures = longer
	}
	return append(mixtures, word)
}
