package datasets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/legacyrand"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// Groups returns each row's group, from rows whose IDs are a group column's cells. Unless the rows were read as exact
// text, look-alike spellings are one group, as are numbers of one value: to split a group would flatter a score.
// Joined has a phrase for each such group. No cell may be missing.
func Groups(ctx context.Context, source Source) (groups, joined []string, err error) {
	if source == nil {
		return nil, nil, ErrNoData
	}
	schema, spellings := source.Schema(), classname.Tally{}
	err = Each(ctx, source, func(block Block, _ int) error {
		if block.IDs == nil {
			return fmt.Errorf("%s has no column of groups", schema.Name)
		}
		for _, id := range block.IDs {
			group := norm.NFC.String(strings.TrimSpace(id))
			spellings[group]++
			groups = append(groups, group)
		}
		return nil
	})
	if err := cmp.Or(err, checkGroups(spellings, schema)); err != nil {
		return nil, nil, err
	}
	if schema.ExactText() {
		return groups, nil, nil
	}
	joins, err := spellings.Join()
	if err != nil {
		return nil, nil, err
	}
	joinNumbers(joins, spellings)
	for i, group := range groups {
		groups[i] = joins.Name(group)
	}
	return groups, joins.Describe("the column of groups"), nil
}

// joinNumbers joins the names that have one value, such as 7 and 007, to the first of them.
func joinNumbers(joins classname.Joins, spellings classname.Tally) {
	firsts, byValue := map[string]string{}, classname.Joins{}
	for _, name := range joins.Names(spellings) {
		value := classname.ByValue(name)
		if first, seen := firsts[value]; seen {
			byValue[name] = first
		} else {
			firsts[value] = name
		}
	}
	for spelling, name := range joins {
		joins[spelling] = byValue.Name(name)
	}
	maps.Copy(joins, byValue)
}

func checkGroups(spellings classname.Tally, schema Schema) error {
	missing := cell.Missing(schema.Like().Missing)
	var marks []string
	var rows float64
	for spelling, count := range spellings {
		if missing.Has(spelling) {
			marks = append(marks, spelling)
			rows += count
		}
	}
	if marks == nil {
		return nil
	}
	slices.Sort(marks)
	err := fmt.Errorf("the group is missing in %.0f of the rows, as %s; fill it in", rows, phrase.List(marks))
	return option.AlsoMends(err, option.Missing)
}

// GroupFolds returns each row's fold, given its group, so that no group is in two folds. They are the folds of
// scikit-learn's GroupKFold(count, shuffle=True, random_state=seed).
func GroupFolds(groups []string, count int, seed uint32) ([]int32, error) {
	places := placeGroups(groups)
	distinct := len(places)
	if count < 2 || count > distinct {
		const message = "%d groups cannot be put in %d folds; use from 2 folds to one a group"
		return nil, fmt.Errorf(message, distinct, count)
	}

	// The shuffled groups are cut into runs, of which the first few have one more.
	foldOfGroup := make([]int32, distinct)
	shuffled := legacyrand.New(seed).Permutation(distinct)
	for i, fold := range deal([]int{distinct}, count)[0] {
		foldOfGroup[shuffled[i]] = fold
	}
	folds := make([]int32, len(groups))
	for i, group := range groups {
		folds[i] = foldOfGroup[places[group]]
	}
	return folds, nil
}

// placeGroups returns each group's place in NumPy's order: by value if all are numbers, and otherwise as text.
func placeGroups(groups []string) map[string]int {
	places := map[string]int{}
	for _, group := range groups {
		places[group] = 0
	}
	names := slices.Sorted(maps.Keys(places))
	if !slices.ContainsFunc(names, func(name string) bool { return !classname.IsNumber(name) }) {
		classname.Sort(names)
	}
	for place, name := range names {
		places[name] = place
	}
	return places
}

// OrderedFolds cuts rows into count + 1 runs, and returns each row's. Runs 1 to count are the test rows of
// scikit-learn's TimeSeriesSplit(count), whose training rows are all those before them.
func OrderedFolds(rows, count int) ([]int32, error) {
	if count < 2 || count >= rows {
		const message = "%d rows cannot be cut into %d ordered folds; use from 2 folds to one fewer than the rows"
		return nil, fmt.Errorf(message, rows, count)
	}
	size := rows / (count + 1)
	folds := make([]int32, rows)
	for i := range count * size {
		folds[rows-count*size+i] = int32(1 + i/size)
	}
	return folds, nil
}
