package sums

import (
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/linalg"
)

// Settle applies to sums that are AsTyped the rules that need all the rows, and returns any others as they are.
// It joins look-alike classes and levels, unless the layout asks for exact text, and gives no features to a column
// that is empty or mostly distinct. The result's schema says what it did. It may share memory with s.
func (s *Sums) Settle(e linalg.Engine) (*Sums, error) {
	if !s.AsTyped {
		return s, nil
	}
	settled := *s
	settled.AsTyped = false
	settled.Schema = s.Schema.Clone()
	settled.Schema.Layout = settled.Schema.Like()
	if err := settled.joinClasses(e); err != nil {
		return nil, fmt.Errorf("the labels in %s: %w", s.Schema.Name, err)
	}
	if len(s.Features.Encoding.Categories) == 0 {
		return &settled, nil
	}
	return settled.settleLevels(e)
}

// join returns how a tally's spellings are joined, and records that in the schema.
func (s *Sums) join(spellings classname.Tally, place string) (classname.Joins, error) {
	if s.Schema.ExactText() {
		return nil, nil
	}
	joins, err := spellings.Join()
	s.Schema.Joined = append(s.Schema.Joined, joins.Describe(place)...)
	return joins, err
}

func (s *Sums) joinClasses(e linalg.Engine) error {
	spellings := classname.Tally{}
	for k, class := range s.Classes {
		spellings[class] = s.Outputs.Hi.At(1+k, 0)
	}
	joins, err := s.join(spellings, "the labels")
	if err != nil || len(joins) == 0 {
		return err
	}
	names := make([]string, len(s.Classes))
	for k, class := range s.Classes {
		names[k] = joins.Name(class)
	}
	cross, outputs := s.Cross, s.Outputs
	s.Classes = nil
	s.resetOutputs(1)
	return s.addOutputs(e, names, cross, outputs)
}

func (s *Sums) settleLevels(e linalg.Engine) (*Sums, error) {
	to := s.Features.Clone().Encoding
	layout := s.Schema.Layout
	places := placesOf(to, s.Features.Inputs)
	joins := map[int]classname.Joins{}
	for n := range to.Categories {
		category := &to.Categories[n]
		j := category.Input
		spellings := classname.Tally{}
		for level, name := range category.Levels {
			spellings[name] = s.Cross.Hi.At(0, places[j].firstLevel+level)
		}
		if !slices.Contains(layout.Categorical, j) && s.isNoCategory(spellings) {
			category.Levels = nil
			layout.Ignored = append(layout.Ignored, s.Schema.FileColumn(j))
			continue
		}
		var err error
		if joins[j], err = s.join(spellings, s.Schema.ColumnName(j)); err != nil {
			return nil, fmt.Errorf("%s, %s: %w", s.Schema.Name, s.Schema.ColumnName(j), err)
		}
		category.Levels = joins[j].Names(spellings)
	}
	if err := s.Features.WithEncoding(to).Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Schema.Name, err)
	}
	return s.recode(e, to, joins)
}

// isNoCategory reports whether a column's spellings, with their weights, are all missing or mostly distinct.
func (s *Sums) isNoCategory(spellings classname.Tally) bool {
	distinct := len(spellings)
	missing, hasGaps := spellings[""]
	if hasGaps {
		distinct--
	}
	// Weighted sums do not say how many cells are missing, so all rows count. That never leaves out more.
	cells := s.Schema.Rows
	if s.Weight().Hi == float64(cells) {
		cells -= int(missing)
	}
	return distinct == 0 || roles.IsMostlyDistinct(distinct, cells)
}

// classesByValue returns the parts with each class under the name that a part which is ByValue has for its number.
func classesByValue(parts []*Sums) []*Sums {
	known := map[string]bool{}
	for _, part := range parts {
		for _, class := range part.Classes {
			known[class] = known[class] || part.ByValue && classname.ByValue(class) == class
		}
	}
	renamed := slices.Clone(parts)
	for i, part := range parts {
		own := *part
		own.Classes = slices.Clone(part.Classes)
		for k, class := range own.Classes {
			if value := classname.ByValue(class); known[value] {
				own.Classes[k] = value
			}
		}
		renamed[i] = &own
	}
	return renamed
}
