package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/internal/roles"
)

// A survey is what the first pass over a file learns, beside its dictionaries.
type survey struct {
	rows       int
	unlabelled int               // rows with a missing target
	oddities   map[int]*oddities // by column
	counter    counter
}

// oddities are the cells, in a column that is read as numbers, that are not plain ones.
type oddities struct {
	gaps, words int
	stray       mention // the first cell that is neither a number nor missing
	priced      mention // the first with a currency sign
}

// A mention is a cell and its place: in a chunk at first, and then its line in the file.
type mention struct {
	text string
	at   int
}

// add adds the oddities of later rows.
func (o *oddities) add(later oddities) {
	o.gaps += later.gaps
	o.words += later.words
	bothPriced := o.priced.text != "" && later.priced.text != ""
	if bothPriced && cell.Currency(o.priced.text) != cell.Currency(later.priced.text) {
		o.stray = cmp.Or(o.stray, later.priced)
	}
	o.stray = cmp.Or(o.stray, later.stray)
	o.priced = cmp.Or(o.priced, later.priced)
}

// A counter follows a column for as long as it numbers the rows from 0 or from 1.
type counter struct {
	feature int // roles.None once it does not
	first   float64
}

// observe takes the survey over a parsed block.
func (s *survey) observe(a *arrays) {
	c := &s.counter
	for i := 0; i < a.rows && c.feature != roles.None; i++ {
		x := a.at(i, c.feature)
		if s.rows+i == 0 {
			c.first = x
		}
		if c.first != 0 && c.first != 1 || x != c.first+float64(s.rows+i) {
			c.feature = roles.None
		}
	}
	s.rows += a.rows
	if a.outputs == 0 || len(s.oddities) == 0 {
		return
	}
	for targets := range slices.Chunk(a.targets[:a.rows*a.outputs], a.outputs) {
		if slices.ContainsFunc(targets, math.IsNaN) {
			s.unlabelled++
		}
	}
}

// runSurvey parses the whole file, and keeps its first blocks for as long as they fit in the group's memory.
func (f *File) runSurvey(ctx context.Context, g *Group) error {
	g.release(f)
	f.preparePlan(g)
	f.survey = survey{oddities: map[int]*oddities{}, counter: counter{feature: f.mayCount()}}
	r := f.newReader(ctx, &reader{file: f, surveying: true}, f.start)
	r.prime()
	f.rest = f.start
	for keeping := true; r.offset < f.input.size; {
		if err := r.next(ctx); err != nil {
			return err
		}
		f.survey.observe(&r.out)
		if d := f.classes(); d != nil && d.overflowed {
			return f.errTooManyClasses()
		}
		if r.offset == f.input.size {
			if err := cmp.Or(f.checkTotal(&r.out), f.checkRepeatedHeader()); err != nil {
				return err
			}
		}
		if keeping = keeping && g.reserve(f, r.out.size(f.byteSize())); keeping {
			f.parsed = append(f.parsed, r.out)
			r.out = arrays{}
			f.rest = r.place
		}
		r.report()
	}
	if f.rest.offset < f.input.size {
		r.surveying = false
		f.idle.Store(r)
		return nil
	}
	for _, d := range f.texts {
		d.spellings = spellingSet{} // nothing will be parsed again
	}
	return nil
}

// prime gives the dictionaries the spellings of the first chunk, so that workers find most of theirs there.
// The reader is left where it was, and meets any fault again.
func (r *reader) prime() {
	f := r.file
	if len(f.texts) == 0 || f.input.size-r.offset <= 2*chunkBytes {
		return
	}
	if r.load(chunkBytes) == nil && len(r.chunks) == 1 && r.parse(false, 0) && r.chunks[0].fault == nil {
		r.chunks[0].firstLine = r.line
		for t, d := range f.texts {
			r.chunks[0].learn(t)
			for code := range d.entries {
				d.entries[code].count = 0
			}
		}
	}
	r.place = f.start
	r.out = arrays{}
}

// mayCount returns the feature that is the file's first column, if that is read as numbers, or else roles.None.
func (f *File) mayCount() int {
	first := f.head.DataColumns()
	if j := slices.Index(f.roles.Features, first[0]); j >= 0 && !f.asText[j] {
		return j
	}
	return roles.None
}

// featureProfile returns what the survey found in parsed feature j.
func (f *File) featureProfile(j int) roles.Profile {
	if f.asText[j] {
		return f.textProfile(f.dictionaryOf(j))
	}
	p := f.numberProfile(f.roles.Features[j])
	p.Overflowed = f.tooMany[j]
	p.Counter = f.survey.counter.feature == j && f.survey.rows > roles.FewRows
	return p
}

func (f *File) dictionaryOf(feature int) *dictionary {
	return f.texts[slices.IndexFunc(f.texts, func(d *dictionary) bool { return d.feature == feature })]
}

// numberProfile returns what the survey found in a column that was read as numbers.
func (f *File) numberProfile(column int) roles.Profile {
	o := f.survey.oddities[column]
	if o == nil {
		return roles.Profile{Numbers: f.survey.rows}
	}
	p := roles.Profile{Numbers: f.survey.rows - o.gaps - o.words, Words: o.words, Gaps: o.gaps}
	if o.stray.text != "" {
		p.Stray = f.errNotNumber(o.stray, column)
	}
	return p
}

// textProfile returns what the survey found in a column that was read as text.
func (f *File) textProfile(d *dictionary) roles.Profile {
	p := roles.Profile{Texts: make(classname.Tally, len(d.entries)), Overflowed: d.overflowed}
	for _, e := range d.entries {
		name := f.nameOf(e.text)
		p.Texts[name] += float64(e.count)
		if name == "" {
			p.Gaps += e.count
			continue
		}
		p.Repeats += e.count - 1
		if isDigits(e.text) && len(e.text) < 20 {
			p.Numbers += e.count
			continue
		}
		if _, ok := f.format.Number(e.text); ok {
			p.Numbers += e.count
			continue
		}
		if isNumeral(e.text) {
			p.Numbers += e.count
		} else {
			p.Words += e.count
		}
		if p.Stray == nil {
			p.Stray = f.errNotNumber(mention{e.text, e.line}, d.column)
		}
		if p.Unreadable == nil {
			p.Unreadable = f.checkName(e, d.column)
		}
	}
	return p
}

// isNumeral reports whether a cell is meant as a number, even if it is none that the file's format allows.
func isNumeral(text string) bool { return cell.IsNumber(text) || cell.IsInfinite(text) }

// checkName returns an error unless a spelling can be that of a class or a level.
func (f *File) checkName(e entry, column int) error {
	err := limits.CheckNames(e.text)
	if !utf8.ValidString(e.text) {
		err = fmt.Errorf(notUTF8, phrase.Quote(e.text))
	}
	if err != nil {
		return f.head.ErrorAt(e.line, column, "%w", err)
	}
	return nil
}
