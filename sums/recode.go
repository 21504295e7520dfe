package sums

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// This file takes a table's sums from one encoding to another. Each new feature is a combination of old ones:
// a level is the total of its spellings, and filling missing cells with μ in place of ν adds μ − ν times
// their indicator. So the new XᵀX is TᵀXᵀXT, for a sparse T, and the rows are not needed.

// errExpanded means that sums cannot change their encoding.
var errExpanded = errors.New("sums of polynomial or convolution features cannot take other levels or missing cells")

// A place says where an input's features are. Those that it lacks are −1.
type place struct {
	number, gap int
	firstLevel  int
	levels      []string
}

func placesOf(c features.Encoding, inputs int) []place {
	places := slices.Repeat([]place{{number: -1, gap: -1, firstLevel: -1}}, inputs)
	next := c.Numbers(inputs)
	for _, j := range c.Gaps {
		places[j].gap = next
		next++
	}
	for _, category := range c.Categories {
		places[category.Input].firstLevel, places[category.Input].levels = next, category.Levels
		next += len(category.Levels)
	}
	numbers := 0
	for j := range places {
		if places[j].firstLevel < 0 {
			places[j].number = numbers
			numbers++
		}
	}
	return places
}

// missing returns the feature that is 1 where the input is missing, or −1.
func (p place) missing() int {
	if level := slices.Index(p.levels, ""); level >= 0 {
		return p.firstLevel + level
	}
	return p.gap
}

// Encoding returns the encoding that the summed rows would learn: their own means, and only the levels and gaps
// that they have. For sums from [Sums.Recode], and those of polynomials, it is the one that they were given.
func (s *Sums) Encoding() features.Encoding {
	given := s.Features.Encoding
	if s.recoded || s.Schema.Kinds == nil || !s.Features.IsLinear() && given.Means != nil {
		return given
	}
	own := features.Encoding{Means: make([]float64, s.Features.Inputs)}
	if !s.Features.IsLinear() {
		return s.meansOfPowers(own)
	}
	for j, p := range placesOf(given, s.Features.Inputs) {
		if p.number < 0 {
			own.Categories = append(own.Categories, features.Category{Input: j, Levels: s.levelsMet(p)})
			continue
		}
		sum, weight, shift := s.Cross.At(0, p.number), s.Weight(), dd.Of(s.Shift[p.number])
		if p.gap >= 0 && s.Cross.Hi.At(0, p.gap) > 0 {
			missing := s.Cross.At(0, p.gap)
			sum = sum.Sub(missing.Mul(dd.Of(given.Means[j]).Sub(shift)))
			weight = weight.Sub(missing)
			const negligible = 1e-25 // of the weight: what is left of a difference in double-double
			if weight.Hi <= negligible*missing.Hi {
				own.Categories = append(own.Categories, features.Category{Input: j, Levels: []string{""}})
				continue
			}
			own.Gaps = append(own.Gaps, j)
		}
		own.Means[j] = sum.Div(weight).Add(shift).Hi
	}
	return own
}

// meansOfPowers fills in the means of a polynomial's inputs, which once scaled are its first features.
func (s *Sums) meansOfPowers(own features.Encoding) features.Encoding {
	if !s.Features.Stages().KeepsInputs() {
		return s.Features.Encoding
	}
	for j, mean := range s.Mean(0)[:len(own.Means)] {
		centre, divisor := s.Features.Scaling.At(j)
		own.Means[j] = centre + mean.Hi*divisor
	}
	return own
}

// levelsMet returns those of a category's levels that have any weight.
func (s *Sums) levelsMet(p place) (levels []string) {
	for level, name := range p.levels {
		if s.Cross.Hi.At(0, p.firstLevel+level) > 0 {
			levels = append(levels, name)
		}
	}
	return levels
}

// Recode returns the sums that the same rows would have under another encoding, which must have its means. A level
// that it lacks is left out. The result may share memory with s.
func (s *Sums) Recode(e linalg.Engine, to features.Encoding) (*Sums, error) {
	if err := s.Features.WithEncoding(to).Check(); err != nil {
		return nil, err
	}
	if to.Means == nil && !to.IsPlain() {
		return nil, errors.New("the encoding lacks its means")
	}
	recoded, err := s.recode(e, to, nil)
	if err != nil {
		return nil, err
	}
	recoded.recoded = true
	return recoded, nil
}

// A term is an old feature's part in a new one.
type term struct {
	feature int
	factor  dd.Float
}

// recode is [Sums.Recode] that first renames each input's levels by its joins, if there are any.
func (s *Sums) recode(e linalg.Engine, to features.Encoding, joins map[int]classname.Joins) (*Sums, error) {
	recoded := *s
	recoded.Features = s.Features.WithEncoding(to)
	if kinds := to.Kinds(s.Features.Inputs); kinds != nil {
		recoded.Schema.Kinds = kinds
	}
	if s.Features.Encoding.Equal(to) {
		return &recoded, nil
	}
	if !s.Features.IsLinear() {
		return nil, fmt.Errorf("%s: %w", s.Schema.Name, errExpanded)
	}
	terms, shift, err := s.termsOf(to, joins)
	if err != nil {
		return nil, err
	}
	recoded.Shift = shift
	recoded.Precision = min(s.Precision, DoubleDouble)
	recoded.Cross = ddmat.New(s.Cross.Hi.Rows, len(terms), true)
	for k := range s.Cross.Hi.Rows {
		for j, own := range terms {
			recoded.Cross.Set(k, j, combine(own, func(i int) dd.Float { return s.Cross.At(k, i) }))
		}
	}
	recoded.Peaks = nil
	if s.hasGram() {
		recoded.Gram = s.recodeGram(e, terms, recoded.Precision == DoubleDouble)
		recoded.Peaks = make([]float64, len(terms))
		for j, own := range terms {
			if len(own) > 0 {
				recoded.Peaks[j] = max(s.peak(own[0].feature), recoded.Gram.Hi.At(j, j))
			}
		}
	}
	return &recoded, nil
}

// termsOf returns the terms of each new feature, and its shift.
func (s *Sums) termsOf(
	to features.Encoding, joins map[int]classname.Joins,
) (terms [][]term, shift []float64, err error) {
	size := s.Features.WithEncoding(to).Size()
	terms, shift = make([][]term, size), make([]float64, size)
	add := func(feature, from int, factor dd.Float) {
		if feature >= 0 && from >= 0 && factor.Hi != 0 {
			terms[feature] = append(terms[feature], term{from, factor})
		}
	}
	one := dd.Of(1)
	olds := placesOf(s.Features.Encoding, s.Features.Inputs)
	for j, p := range placesOf(to, s.Features.Inputs) {
		old := olds[j]
		hadText := !datasets.Kind{Category: true, Levels: old.levels}.IsEmpty()
		needsText := !datasets.Kind{Category: true, Levels: p.levels}.IsEmpty()
		switch {
		case hadText && p.number >= 0 || needsText && old.number >= 0:
			return nil, nil, fmt.Errorf("%s of %s cannot turn from numbers to a category, or back",
				s.Schema.ColumnName(j), s.Schema.Name)
		case old.number >= 0 && p.number >= 0:
			shift[p.number] = s.Shift[old.number]
			add(p.number, old.number, one)
			if old.gap >= 0 {
				add(p.number, old.gap, dd.Sum(to.Means[j], -s.Features.Encoding.Means[j]))
			}
			add(p.gap, old.gap, one)
		case p.number >= 0: // every cell was missing, so the feature is a constant
			shift[p.number] = to.Means[j]
			add(p.gap, old.missing(), one)
		case old.number >= 0:
			add(p.missing(), old.gap, one)
		default:
			names := make([]string, len(old.levels))
			for level, spelling := range old.levels {
				names[level] = joins[j].Name(spelling)
			}
			for from, level := range indices.Of(names, p.levels) {
				if level >= 0 {
					add(p.firstLevel+level, old.firstLevel+from, one)
				}
			}
		}
	}
	return terms, shift, nil
}

// combine returns the total of the terms, given a number for each old feature.
func combine(terms []term, at func(feature int) dd.Float) (sum dd.Float) {
	if len(terms) == 1 && terms[0].factor == dd.Of(1) {
		return at(terms[0].feature)
	}
	for _, t := range terms {
		sum = sum.Add(t.factor.Mul(at(t.feature)))
	}
	return sum
}

// recodeGram returns the upper half of TᵀGT.
func (s *Sums) recodeGram(e linalg.Engine, terms [][]term, precise bool) ddmat.Matrix {
	const batch = 32
	size, oldSize := len(terms), len(s.Shift)
	gram := ddmat.New(size, size, precise)
	// From each feature on, only the old features from this one on are needed.
	least := make([]int, size+1)
	least[size] = oldSize
	for j := size - 1; j >= 0; j-- {
		least[j] = least[j+1]
		for _, t := range terms[j] {
			least[j] = min(least[j], t.feature)
		}
	}
	workers.Of(e).Worth(64*float64(size)*float64(size)).Batches(size, batch, func(from, to int) {
		mixed := make([]dd.Float, oldSize) // a row of TᵀG
		for i := from; i < to; i++ {
			for column := least[i]; column < oldSize; column++ {
				mixed[column] = combine(terms[i], func(row int) dd.Float {
					return s.Gram.At(min(row, column), max(row, column))
				})
			}
			row := gram.Row(i)
			for j := i; j < size; j++ {
				row.Set(j, combine(terms[j], func(column int) dd.Float { return mixed[column] }))
			}
		}
	})
	return gram
}

func (s *Sums) peak(j int) float64 {
	if s.Peaks == nil {
		return s.Gram.Hi.At(j, j)
	}
	return max(s.Gram.Hi.At(j, j), s.Peaks[j])
}

// inOneEncoding returns the parts recoded so that each has the levels and the gaps of all.
func inOneEncoding(e linalg.Engine, parts []*Sums) ([]*Sums, error) {
	first := parts[0].Features.Encoding
	if !slices.ContainsFunc(parts, func(part *Sums) bool { return !part.Features.Encoding.Equal(first) }) {
		return parts, nil
	}
	schemas := make([]datasets.Schema, len(parts))
	for i, part := range parts {
		schemas[i] = part.Schema
	}
	kinds, err := datasets.PoolKinds(schemas...)
	if err != nil {
		return nil, err
	}
	// Any number serves to fill the gaps for now, but the heaviest part's mean keeps the sums small.
	common := features.EncodingOf(kinds)
	common.Means = make([]float64, len(kinds))
	weights := make([]float64, len(kinds))
	for _, part := range parts {
		own := part.Encoding()
		places := placesOf(own, len(kinds))
		for j, mean := range own.Means {
			if places[j].number >= 0 && part.Weight().Hi > weights[j] {
				common.Means[j], weights[j] = mean, part.Weight().Hi
			}
		}
	}
	recoded := make([]*Sums, len(parts))
	for i, part := range parts {
		if recoded[i], err = part.recode(e, common, nil); err != nil {
			return nil, err
		}
	}
	return recoded, nil
}
