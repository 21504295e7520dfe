package features

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/linalg"
)

// An Encoding turns a table's inputs into numbers. Its outputs are, in this order:
//
//   - each input that is no category, with its mean in place of a missing cell
//   - for each of Gaps, 1 if that input is missing and otherwise 0
//   - for each level of each category, 1 if the cell has that level and otherwise 0
//
// Only the first of these are ever scaled.
type Encoding struct {
	// Means has the training mean of each input, and zero for a category. If it is nil, no number may be missing.
	Means      []float64
	Gaps       []int // the inputs that were missing in some training row, ascending
	Categories []Category
}

// A Category is an input whose cell is the number of a level; see [datasets.Kind].
type Category struct {
	Input  int // these ascend
	Levels []string
}

// IsPlain reports whether the outputs are just the inputs, apart from any missing cells.
func (c Encoding) IsPlain() bool { return len(c.Gaps) == 0 && len(c.Categories) == 0 }

// Numbers returns how many of so many inputs are no categories. They are the first outputs.
func (c Encoding) Numbers(inputs int) int { return inputs - len(c.Categories) }

// Kinds returns what so many inputs hold. It is nil for the zero encoding, which is that of an array.
func (c Encoding) Kinds(inputs int) []datasets.Kind {
	if c.Means == nil && c.IsPlain() {
		return nil
	}
	kinds := make([]datasets.Kind, inputs)
	for _, j := range c.Gaps {
		kinds[j].Gaps = true
	}
	for _, category := range c.Categories {
		kinds[category.Input] = datasets.Kind{Category: true, Levels: category.Levels}
	}
	return kinds
}

// EncodingOf returns the encoding with every level and every gap that some kinds allow, and no means yet.
func EncodingOf(kinds []datasets.Kind) (c Encoding) {
	for j, kind := range kinds {
		switch {
		case kind.Category:
			c.Categories = append(c.Categories, Category{Input: j, Levels: kind.Levels})
		case kind.Gaps:
			c.Gaps = append(c.Gaps, j)
		}
	}
	return c
}

// size returns the number of outputs.
func (c Encoding) size(inputs int) int {
	size := c.Numbers(inputs) + len(c.Gaps)
	for _, category := range c.Categories {
		size += len(category.Levels)
	}
	return size
}

// Equal reports whether two encodings give the same outputs for rows that lack no numbers but in their Gaps.
func (c Encoding) Equal(other Encoding) bool {
	sameCategory := func(a, b Category) bool { return a.Input == b.Input && slices.Equal(a.Levels, b.Levels) }
	if !slices.Equal(c.Gaps, other.Gaps) || !slices.EqualFunc(c.Categories, other.Categories, sameCategory) {
		return false
	}
	return !slices.ContainsFunc(c.Gaps, func(j int) bool { return c.mean(j) != other.mean(j) })
}

// mean returns that of input j, or zero if it is not yet learned.
func (c Encoding) mean(j int) float64 {
	if j >= len(c.Means) {
		return 0
	}
	return c.Means[j]
}

func (c Encoding) clone() Encoding {
	c.Means, c.Gaps, c.Categories = slices.Clone(c.Means), slices.Clone(c.Gaps), slices.Clone(c.Categories)
	for n := range c.Categories {
		c.Categories[n].Levels = slices.Clone(c.Categories[n].Levels)
	}
	return c
}

func (c Encoding) check(inputs int) error {
	if c.Means != nil && len(c.Means) != inputs || slices.ContainsFunc(c.Means, finite.Not) {
		return errors.New("the encoding must have a finite mean for each input")
	}
	var categories []int
	for _, category := range c.Categories {
		categories = append(categories, category.Input)
		if err := limits.CheckLevels(category.Levels); err != nil {
			return fmt.Errorf("input %d: %w", category.Input+1, err)
		}
		if len(slices.Compact(slices.Sorted(slices.Values(category.Levels)))) < len(category.Levels) {
			return fmt.Errorf("input %d has two levels with one name", category.Input+1)
		}
	}
	both := slices.Sorted(slices.Values(slices.Concat(categories, c.Gaps)))
	areInputs := len(both) == 0 || both[0] >= 0 && both[len(both)-1] < inputs
	areDistinct := len(slices.Compact(both)) == len(categories)+len(c.Gaps)
	if !areInputs || !areDistinct || !slices.IsSorted(categories) || !slices.IsSorted(c.Gaps) {
		return errors.New("the encoding's categories and gaps must be different inputs, in order")
	}
	if size := c.size(inputs); size < 1 || size > limits.MaxColumns {
		return fmt.Errorf("the columns and their levels make %d features, and the limit is from 1 to %d",
			size, limits.MaxColumns)
	}
	return nil
}

var encodingKind = kind{
	of: func(m Map) stage.Stage {
		if m.Encoding.IsPlain() {
			return nil
		}
		return newEncoder(m.Encoding, m.Inputs)
	},
	ask: func(m *Map, _ Spec, schema datasets.Schema) error {
		if schema.Kinds != nil && len(schema.Kinds) != m.Inputs {
			return fmt.Errorf("%s has %d features, and %d kinds for them", schema.Name, m.Inputs, len(schema.Kinds))
		}
		m.Encoding = EncodingOf(schema.Kinds)
		return nil
	},
	check:   func(m Map, inputs int) error { return m.Encoding.check(inputs) },
	store:   storeEncoding,
	unshare: func(m *Map) { m.Encoding = m.Encoding.clone() },
}

// A storedCategory is a [Category] in a file's metadata. Its levels are an array of their own.
type storedCategory struct {
	Input  int `json:"input"`
	Levels int `json:"levels"`
}

func levelsArray(input int) string { return fmt.Sprint("levels_", input) }

func storeEncoding(m *Map, inputs int, archive stage.Archive) error {
	c := &m.Encoding
	archive.Vector("input_mean", &c.Means, inputs)
	archive.Setting("gaps", &c.Gaps)
	var stored []storedCategory
	for _, category := range c.Categories {
		stored = append(stored, storedCategory{category.Input, len(category.Levels)})
	}
	archive.Setting("categories", &stored)

	categories := make([]Category, len(stored))
	copy(categories, c.Categories)
	room := limits.MaxColumns
	for n, s := range stored {
		if s.Levels < 0 || s.Levels > room || len(stored) > inputs {
			return errors.New("there are too many categories or levels")
		}
		room -= s.Levels
		categories[n].Input = s.Input
		archive.Names(levelsArray(s.Input), &categories[n].Levels, s.Levels)
	}
	if len(categories) > 0 {
		c.Categories = categories
	}
	return nil
}

// WithEncoding returns the map with another encoding of its inputs. It must not have been standardized.
func (m Map) WithEncoding(c Encoding) Map {
	divisors := m.Scaling.Divisor
	numbers := m.Encoding.Numbers(m.Inputs)
	isSame := m.Encoding.size(m.Inputs) == c.size(m.Inputs) && len(c.Categories) == len(m.Encoding.Categories)
	m.Encoding = c
	if isSame || divisors == nil {
		return m
	}
	divisor := 1.0
	if numbers > 0 {
		divisor = divisors[0]
	}
	m.Scaling = m.ofNumbers(Scaling{Divisor: slices.Repeat([]float64{divisor}, m.Inputs)})
	return m
}

// ofNumbers returns the scaling of the encoded inputs that is the given one for the numbers, which
// come first, and leaves the zeros and ones as they are.
func (m Map) ofNumbers(s Scaling) Scaling {
	if m.Encoding.IsPlain() {
		return s
	}
	numbers, size := m.Encoding.Numbers(m.Inputs), m.Encoding.size(m.Inputs)
	padded := func(values []float64, pad float64) []float64 {
		if values == nil {
			return nil
		}
		return slices.Concat(values[:numbers], slices.Repeat([]float64{pad}, size-numbers))
	}
	return Scaling{Mean: padded(s.Mean, 0), MeanLow: padded(s.MeanLow, 0), Divisor: padded(s.Divisor, 1)}
}

// numbersOf returns the first few encoded inputs of some rows: the numbers, or one level if there are none.
func (m Map) numbersOf(e linalg.Engine, data datasets.Source) datasets.Source {
	numbers := Encoding{Means: m.Encoding.Means}
	for _, category := range m.Encoding.Categories {
		numbers.Categories = append(numbers.Categories, Category{Input: category.Input})
	}
	if len(numbers.Categories) == m.Inputs {
		numbers.Categories[0].Levels = []string{"any"}
	}
	return stage.NewList(m.Inputs, []stage.Stage{newEncoder(numbers, m.Inputs)}).Expanded(e, data)
}

// Standardized returns the map with a scaling that standardizes all its encoded inputs, as far as that is of numbers.
func (m Map) Standardized(s Scaling) Map {
	m.Scaling = m.ofNumbers(s)
	return m
}
