package classname

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// plainForm returns a name with no full-width forms, no extra spaces and no punctuation at its end.
func plainForm(name string) string {
	spaced := strings.Join(strings.Fields(norm.NFKC.String(name)), " ")
	return cmp.Or(strings.TrimRight(spaced, ".,; "), name)
}

// likeness returns what look-alike names have in common.
func likeness(name string) string { return strings.ToLower(plainForm(name)) }

// A Tally has the number, or the weight, of the rows with each spelling.
type Tally map[string]float64

// Joins has the name that each joined spelling takes. It lacks the spellings that keep their own.
type Joins map[string]string

// Join makes one name of each set of look-alike spellings: the commonest, or in a tie the first in sorted order.
// It refuses a letter in both cases, since sets of characters and of alleles tell a from A.
func (t Tally) Join() (Joins, error) {
	spellings := slices.Sorted(maps.Keys(t))
	slices.SortStableFunc(spellings, func(a, b string) int { return cmp.Compare(t[b], t[a]) })
	joins := Joins{}
	commonest := map[string]string{}
	for _, spelling := range spellings {
		key := likeness(spelling)
		name, seen := commonest[key]
		switch {
		case !seen:
			commonest[key] = spelling
		case utf8.RuneCountInString(key) == 1 && plainForm(name) != plainForm(spelling):
			err := fmt.Errorf("%q and %q may be one name or two; spell them alike if they are one", name, spelling)
			return nil, option.AlsoMends(err, option.ExactText)
		default:
			joins[spelling] = name
		}
	}
	return joins, nil
}

// Name returns the name that a spelling takes.
func (j Joins) Name(spelling string) string { return cmp.Or(j[spelling], spelling) }

// Names returns the sorted names that a tally's spellings take.
func (j Joins) Names(t Tally) []string {
	names := make([]string, 0, len(t))
	for spelling := range t {
		if _, joined := j[spelling]; !joined {
			names = append(names, spelling)
		}
	}
	Sort(names)
	return names
}

// Describe returns a phrase for each name that others were joined to, in the given place.
func (j Joins) Describe(place string) (phrases []string) {
	others := map[string][]string{}
	for _, spelling := range slices.Sorted(maps.Keys(j)) {
		others[j[spelling]] = append(others[j[spelling]], spelling)
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		phrases = append(phrases, fmt.Sprintf("%s as %s in %s", phrase.List(others[name]), phrase.Quote(name), place))
	}
	return phrases
}
