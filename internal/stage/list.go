package stage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/monomial"
)

// A List is the stages of a feature map, in order. Making one allocates, so code that runs for each
// row should keep it.
type List struct {
	inputs, size int
	stages       []Stage
	traits       Traits // of the stages together

	oneHot   OneHot   // the first stage, if it is of that kind and no other forms outputs
	products Products // the last stage, if it is of that kind
	factors  int      // the number of inputs to the last stage
}

// NewList returns the list that takes so many inputs through the stages.
func NewList(inputs int, stages []Stage) List {
	l := List{inputs: inputs, size: inputs, stages: stages, traits: Traits{Lazy: true, KeepsInputs: true}}
	for n, s := range stages {
		if n == 0 || !s.Traits().Lazy {
			l.oneHot, _ = s.(OneHot)
		}
		l.factors = l.size
		l.size = s.Size(l.size)
		l.products, _ = s.(Products)
		l.traits = l.traits.then(s.Traits())
	}
	return l
}

// then returns the traits of two stages in a row.
func (t Traits) then(next Traits) Traits {
	return Traits{
		Lazy:           t.Lazy && next.Lazy,
		KeepsInputs:    t.KeepsInputs && next.KeepsInputs,
		Bytes:          next.Bytes || t.Bytes && next.Lazy,
		Costly:         t.Costly || next.Costly,
		HidesNonFinite: t.HidesNonFinite || next.HidesNonFinite,
		Unlearned:      t.Unlearned || next.Unlearned,
	}
}

// Expands reports whether the features are more than scaled inputs.
func (l List) Expands() bool { return !l.traits.Lazy }

// Rounds reports whether the features are products that are rounded to float64, so that
// [List.ExpandDD] gives more digits.
func (l List) Rounds() bool { return l.products != nil }

// Costly reports whether the features are worth holding in place of the inputs.
func (l List) Costly() bool { return l.traits.Costly }

// Bytes reports whether the features are bytes, whatever the inputs are.
func (l List) Bytes() bool { return l.traits.Bytes }

// HidesNonFinite reports whether an input that is not finite may leave every feature finite.
func (l List) HidesNonFinite() bool { return l.traits.HidesNonFinite }

// KeepsInputs reports whether the first features are the scaled inputs.
func (l List) KeepsInputs() bool { return l.traits.KeepsInputs }

// CheckLearned returns an error if a stage lacks what it must learn from rows.
func (l List) CheckLearned() error {
	if l.traits.Unlearned {
		return errors.New("the feature map lacks what it must learn from rows, such as a convolution's filters")
	}
	return nil
}

// Degree returns the highest degree of any feature. Only products have degrees above 1.
func (l List) Degree() int {
	if l.products == nil {
		return 1
	}
	return l.products.Degree()
}

// SizeUpTo returns how many features have at most a degree, from 1 to [List.Degree]. They come first.
func (l List) SizeUpTo(degree int) int {
	if l.products == nil {
		return l.size
	}
	return monomial.Count(l.factors, degree) - 1
}

// Factors returns the number of inputs to the products, for a list that [List.Rounds].
func (l List) Factors() int { return l.factors }

// Exponents returns the power of each input in each feature, for a list that [List.Rounds].
func (l List) Exponents() [][]int { return monomial.Exponents(l.factors, l.Degree())[1:] }

// Names returns the features' names, given the inputs'. Those default to x1, x2 and so on.
func (l List) Names(inputs []string) []string {
	names := slices.Clone(inputs[:min(len(inputs), l.inputs)])
	for len(names) < l.inputs {
		names = append(names, fmt.Sprint("x", len(names)+1))
	}
	for _, s := range l.stages {
		names = s.Names(names)
	}
	return names
}
