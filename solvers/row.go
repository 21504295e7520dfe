package solvers

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/phrase"
)

// Row turns the text of a table's cells into a row for [Model.Predict] and its kin. There is a cell for each of the
// schema's Columns, in their order. Cells are read as in the training file, but with a decimal point. A missing
// number becomes NaN, which counts as the training mean, and a level that training did not have becomes −1.
func (m *Model) Row(cells ...string) ([]float64, error) {
	schema := &m.core.Schema
	if len(cells) != schema.Features {
		return nil, fmt.Errorf("there are %s, but the model takes %d",
			phrase.Plural(len(cells), "cell"), schema.Features)
	}
	var missing cell.Missing
	if schema.Layout != nil {
		missing = schema.Layout.Missing
	}
	row := make([]float64, len(cells))
	for j, text := range cells {
		text = strings.TrimSpace(text)
		kind := schema.Kind(j)
		isMissing := missing.HasByValue(text)
		switch {
		case isMissing:
			row[j] = math.NaN()
		case kind.Category:
			row[j] = float64(classname.Find(classname.Of(norm.NFC.String(text)), kind.Levels, schema.ExactText()))
		default:
			x, ok := cell.Format{Point: '.', Sure: true}.Number(text)
			if !ok {
				return nil, fmt.Errorf("%s: %s is not a finite number", schema.ColumnName(j), phrase.Quote(text))
			}
			row[j] = x
		}
	}
	return row, nil
}

// FeatureNames returns the name of each feature. A level's is COLUMN=LEVEL, and that of a missing cell's
// indicator is "COLUMN missing".
func (m *Model) FeatureNames() []string { return m.core.Features.Names(m.core.Schema.Columns) }
