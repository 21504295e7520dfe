package features

import (
	"errors"

	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/linalg"
)

// Stages returns the map as this module's solvers use it.
func (m Map) Stages() stage.List { return &list{m} }

// Nests reports whether one call of [Map.Expand], on the larger of two maps, serves both.
func (m Map) Nests(other Map) bool {
	if !m.Expands() && !other.Expands() {
		return true
	}
	if m.Order > 0 && other.Order > 0 {
		m.Order = other.Order
	}
	return m.Equal(other)
}

type list struct{ Map }

func (l *list) Rounds() bool         { return l.Order > 0 }
func (l *list) Costly() bool         { return l.Conv != nil }
func (l *list) HidesNonFinite() bool { return l.Conv != nil }
func (l *list) KeepsInputs() bool    { return l.Conv == nil }
func (l *list) Degree() int          { return max(l.Order, 1) }
func (l *list) Exponents() [][]int   { return Exponents(l.Inputs, l.Order)[1:] }

func (l *list) SizeUpTo(degree int) int {
	if l.Order > 0 {
		return Monomials(l.Inputs, degree) - 1
	}
	return l.Size()
}

func (l *list) CheckLearned() error {
	if l.Conv != nil && !l.Conv.Learned() {
		return errors.New("the convolution has no filters")
	}
	return nil
}

func (l *list) WithFew(e linalg.Engine, x linalg.View, buffer *stage.Buffer, use func(linalg.View)) {
	l.Map.WithFew(e, x, (*Buffer)(buffer), use)
}
