package onnx

import (
	"slices"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/monomial"
)

// A featureTable is the rows' features, but for any pending scaling, which the scores fold into their constants.
// The dense features come first, and then each category's levels.
type featureTable struct {
	dense      value // rows × width; absent if that is zero
	width      int
	categories []category
}

// A category is a column of level numbers. A cell that has none of the levels has the number after the last.
type category struct {
	cells  value
	levels int
}

// readTable adds the graph's inputs, and turns them into features.
func (e *exporter) readTable() featureTable {
	var numeric, categorical []int
	for j := range e.model.Features.Inputs {
		if e.model.Schema.Kind(j).Category {
			categorical = append(categorical, j)
		} else {
			numeric = append(numeric, j)
		}
	}
	encoding := e.model.Features.Encoding
	t := featureTable{width: len(numeric) + len(encoding.Gaps)}
	if numeric != nil {
		t.dense = e.fillGaps(e.columnsInput("X", doubleType, numeric), numeric)
	}
	if categorical != nil {
		cells := e.columnsInput("C", stringType, categorical)
		for n, c := range encoding.Categories {
			numbered := e.numberLevels(e.columns(cells, []int{n}), c.Levels)
			t.categories = append(t.categories, category{numbered, len(c.Levels)})
		}
	}
	if e.model.Features.IsLinear() {
		return t
	}
	return e.polynomial(t)
}

// columnsInput adds an input that holds some of the model's columns, and names them in the metadata.
func (e *exporter) columnsInput(name value, elements elementType, columns []int) value {
	var names []string
	for _, j := range columns {
		names = append(names, e.model.Schema.FileColumn(j))
	}
	e.describe(string(name)+"_columns", names)
	return e.input(name, elements, len(columns))
}

// missing returns the model's spellings of a missing cell.
func (e *exporter) missing() cell.Missing { return e.model.Schema.Like().Missing }

// fillGaps returns the numeric columns x with their means in place of missing cells, and then the gaps' indicators.
func (e *exporter) fillGaps(x value, numeric []int) value {
	encoding := e.model.Features.Encoding
	if encoding.Means == nil {
		return x
	}
	isMissing := e.apply("Not", e.apply("Equal", x, x)) // only NaN differs from itself
	for _, mark := range e.missing().Numbers() {
		isMissing = e.apply("Or", isMissing, e.apply("Equal", x, e.vector("missing", mark)))
	}
	var means []float64
	for _, j := range numeric {
		means = append(means, encoding.Means[j])
	}
	filled := e.apply("Where", isMissing, e.vector("means", means...), x)
	if len(encoding.Gaps) == 0 {
		return filled
	}
	var gaps []int
	for _, j := range encoding.Gaps {
		place, _ := slices.BinarySearch(numeric, j)
		gaps = append(gaps, place)
	}
	return e.sideBySide([]value{filled, e.zeroOrOne(e.columns(isMissing, gaps))})
}

// oneHot returns the same features, with a dense column for each level.
func (e *exporter) oneHot(t featureTable) featureTable {
	var parts []value
	if t.width > 0 {
		parts = append(parts, t.dense)
	}
	width := t.width
	for _, c := range t.categories {
		if c.levels > 0 {
			levels := e.indices("levels", indices.Sequence(c.levels)...)
			parts = append(parts, e.zeroOrOne(e.apply("Equal", c.cells, levels)))
			width += c.levels
		}
	}
	return featureTable{dense: e.sideBySide(parts), width: width}
}

// polynomial returns the monomials of the scaled inputs. Each is an input times a monomial of the degree below.
func (e *exporter) polynomial(encoded featureTable) featureTable {
	m := e.model.Features
	encoded = e.oneHot(encoded)
	inputs := e.subtract(encoded.dense, m.Scaling.Mean)
	inputs = e.subtract(inputs, m.Scaling.MeanLow)
	inputs = e.divide(inputs, m.Scaling.Divisor)

	byDegree := []value{inputs}
	for runs := range slices.Chunk(monomial.Runs(encoded.width, m.Order), encoded.width) {
		var ofInputs, ofBelow []int
		for _, run := range runs {
			for n := range run.Count {
				ofInputs = append(ofInputs, run.Input)
				ofBelow = append(ofBelow, run.From+n-runs[0].From)
			}
		}
		below := byDegree[len(byDegree)-1]
		byDegree = append(byDegree, e.apply("Mul", e.columns(inputs, ofInputs), e.columns(below, ofBelow)))
	}
	return featureTable{dense: e.sideBySide(byDegree), width: m.Size()}
}
