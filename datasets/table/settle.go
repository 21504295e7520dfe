package table

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A ruling is what a group makes of one column.
type ruling struct {
	verdict roles.Verdict
	gaps    bool
	// For a category or the class: the names, sorted, and the spellings that were joined to them.
	names []string
	joins classname.Joins
}

// A settlement is the work of [Group.Settle].
type settlement struct {
	*Group
	files    []*File
	first    *File // whose options and names stand for all
	problems roles.Problems
	// isWhole means that these are all the training rows. Other rows keep their own spellings, to be matched
	// to a model's or joined when sums are solved.
	isWhole bool
}

// Settle decides what each column of the open files holds, and readies them for reading. Its error
// names every column that has a problem. The files must be closed even then.
func (g *Group) Settle(ctx context.Context) error {
	if len(g.files) == 0 {
		return nil
	}
	s := &settlement{Group: g, files: g.files, first: g.files[0]}
	g.files, g.spellings = nil, nil
	s.isWhole = !g.Unfinished && s.first.opts.Like == nil

	features, err := s.ruleOnFeatures(ctx)
	if err != nil {
		return err
	}
	classes := s.ruleOnLabels()
	if err := s.problems.Err(); err != nil {
		return err
	}
	if err := s.checkRemains(features); err != nil {
		return err
	}
	rows := 0
	for _, f := range s.files {
		f.conclude(features, classes)
		rows += f.schema.Rows
	}
	if rows == 0 && !g.Unfinished && !s.first.keepsUnlabelled {
		return option.Mends(s.first.head.Errorf("no row has a label"), option.Label)
	}
	s.first.noteRulings(features, classes)
	for _, f := range s.files {
		f.finishKept()
	}
	return nil
}

// ruleOnFeatures judges each feature. A file that guessed wrongly how to read some column is surveyed again.
func (s *settlement) ruleOnFeatures(ctx context.Context) ([]ruling, error) {
	rulings := make([]ruling, len(s.first.roles.Features))
	open := indices.Sequence(len(rulings))
	for len(open) > 0 {
		misread := map[*File]bool{}
		var still []int
		for _, j := range open {
			rulings[j] = s.ruleOnFeature(j)
			for _, f := range s.files {
				if !f.misread(j, rulings[j].verdict) {
					continue
				}
				misread[f] = true
				if !slices.Contains(still, j) {
					still = append(still, j)
				}
			}
		}
		for _, f := range s.files {
			if !misread[f] {
				continue
			}
			if err := f.runSurvey(ctx, s.Group); err != nil {
				return nil, err
			}
		}
		open = still
	}
	return rulings, nil
}

func (s *settlement) ruleOnFeature(j int) (r ruling) {
	f := s.first
	p := f.featureProfile(j)
	for _, other := range s.files[1:] {
		p.Add(other.featureProfile(j))
	}
	verdict, err := f.head.Judge(f.roles, j, f.opts.request(), &p, s.Unfinished)
	r.verdict, r.gaps = verdict, p.Gaps > 0
	column := f.roles.Features[j]
	if err == nil && verdict == roles.Category {
		err = s.name(&r, p.Texts, column)
	}
	if err == nil && verdict == roles.Category && (s.isWhole || s.Unfinished) {
		if err = limits.CheckLevels(r.names); err != nil {
			err = f.head.ErrorAt(0, column, "%w", err)
		}
	}
	if err != nil {
		s.problems.Add(&f.head.Header, column, err)
		r.verdict = roles.Empty
	}
	return r
}

// name gives a ruling the names for a column's spellings.
func (s *settlement) name(r *ruling, spellings classname.Tally, column int) (err error) {
	if s.isWhole && !s.first.opts.ExactText {
		if r.joins, err = spellings.Join(); err != nil {
			return s.first.head.ErrorAt(0, column, "%w", err)
		}
	}
	r.names = r.joins.Names(spellings)
	return nil
}

// ruleOnLabels checks the targets and the weights, and returns the classes if there are any.
func (s *settlement) ruleOnLabels() (classes ruling) {
	spellings := classname.Tally{}
	var fault error
	for _, f := range s.files {
		for _, column := range f.roles.Targets {
			s.problems.Add(&f.head.Header, column, f.numberProfile(column).Stray)
		}
		fault = cmp.Or(fault, f.tallyClasses(spellings))
	}
	if len(spellings) > 0 && fault == nil {
		fault = s.judgeClasses(&classes, spellings)
	}
	s.problems.Add(&s.first.head.Header, s.first.roles.Class, fault)
	return classes
}

// tallyClasses adds the spellings of the file's classes to a tally.
func (f *File) tallyClasses(spellings classname.Tally) error {
	if l := f.folderLabel; l != nil && l.class != "" {
		spellings[l.class] += float64(f.survey.rows)
	}
	d := f.classes()
	if d == nil {
		return nil
	}
	p := f.textProfile(d)
	for name, count := range p.Texts {
		if name != "" {
			spellings[name] += count
		}
	}
	areNumbers := p.Numbers > 0 && p.Words == 0
	for _, e := range d.entries {
		if !areNumbers && f.missing.MayBeName(e.text) {
			err := f.head.ErrorAt(e.line, d.column, "%s may be a class, or mark a missing label", phrase.Quote(e.text))
			return option.Mends(err, option.MissingOrName)
		}
	}
	return p.Unreadable
}

func (s *settlement) judgeClasses(classes *ruling, spellings classname.Tally) (err error) {
	f := s.first
	if err := s.name(classes, spellings, f.roles.Class); err != nil {
		return err
	}
	var rows float64
	for _, count := range spellings {
		rows += count
	}
	switch {
	case len(classes.names) > limits.MaxClasses:
		return f.errTooManyClasses()
	case f.opts.Classify || f.opts.Like != nil && !s.Unfinished:
	case s.Unfinished:
		if f.opts.Like == nil { // earlier rows have shown what the labels are
			err = roles.CheckFractions(classes.names)
		}
	default:
		err = roles.CheckClasses(classes.names, int(rows), true)
	}
	if err != nil {
		return f.head.ErrorAt(0, f.roles.Class, "%w", err)
	}
	return nil
}

// checkRemains returns an error if every feature is left out.
func (s *settlement) checkRemains(features []ruling) error {
	if len(features) == 0 || slices.ContainsFunc(features, func(r ruling) bool { return !r.verdict.LeavesOut() }) {
		return nil
	}
	f := s.first
	err := f.head.ErrorAt(0, f.roles.Features[0], "%s, and no other feature is left", features[0].verdict.Reason())
	return option.Mends(err, option.Label, option.Categorical)
}

// noteRulings tells of the columns that are left out, and of the spellings that were joined.
func (f *File) noteRulings(features []ruling, classes ruling) {
	h := f.head
	for j, r := range features {
		column := f.roles.Features[j]
		if r.verdict.LeavesOut() {
			h.Note("%s is left out, since %s", h.Describe(column), r.verdict.Reason())
		}
		f.schema.Joined = append(f.schema.Joined, r.joins.Describe(h.Describe(column))...)
	}
	f.schema.Joined = append(f.schema.Joined, classes.joins.Describe("the labels")...)
	for _, joined := range f.schema.Joined {
		h.Note("look-alike spellings are joined: %s", joined)
	}
}

// errUnsettled is what reading a file gives until its group is settled.
var errUnsettled = errors.New("it cannot be read until its group is settled")

// conclude sets the file's schema, and the recipe that turns its parsed rows into blocks.
func (f *File) conclude(features []ruling, classes ruling) {
	assigned := f.roles
	assigned.Features = nil
	assigned.Ignored = slices.Clone(assigned.Ignored)
	kinds := []datasets.Kind{}
	for j, r := range features {
		column := f.roles.Features[j]
		if r.verdict.LeavesOut() {
			assigned.Ignored = append(assigned.Ignored, column)
			continue
		}
		assigned.Features = append(assigned.Features, column)
		isCategory := r.verdict == roles.Category
		kinds = append(kinds, datasets.Kind{Category: isCategory, Levels: r.names, Gaps: r.gaps && !isCategory})
	}
	f.recipe = f.newRecipe(features, classes)
	f.schema = f.describe(assigned)
	f.schema.Kinds = kinds
	f.schema.Skipped = f.recipe.skipped
	f.schema.Rows = f.survey.rows - f.recipe.skipped
	if f.recipe.skipped > 0 {
		f.head.Note("skipping %s with no label", phrase.Plural(f.recipe.skipped, "row"))
	}
}
