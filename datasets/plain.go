package datasets

import (
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/linalg"
)

// FromRows returns a copy of rows, in which row i has the label labels[i]. Strings and ints are
// classes, and float64s are real-valued targets.
func FromRows[L string | int | float64](rows [][]float64, labels []L) (*Memory, error) {
	if len(rows) != len(labels) {
		return nil, fmt.Errorf("%s has %s but %s",
			unnamed, phrase.Plural(len(rows), "row"), phrase.Plural(len(labels), "label"))
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s %w", unnamed, ErrEmpty)
	}
	features := len(rows[0])
	if err := checkFeatures(features); err != nil {
		return nil, err
	}
	for i, row := range rows {
		if err := checkRow(row, i, features); err != nil {
			return nil, err
		}
	}
	m := fromCells(slices.Concat(rows...), slices.Clone(labels), features)
	if m.err != nil {
		return nil, m.err
	}
	return m, nil
}

// fromCells returns the rows that lie one after another in cells, with a label each.
func fromCells[L string | int | float64](cells []float64, labels []L, features int) *Memory {
	x := linalg.NewView(cells, len(labels), features)
	if targets, ok := any(labels).([]float64); ok {
		return WithTargets(x, linalg.Dense{Rows: len(targets), Cols: 1, Stride: 1, Data: targets})
	}
	return Labelled(x, labels)
}

func checkFeatures(features int) error {
	if features < 1 || features > limits.MaxColumns {
		return fmt.Errorf("%s has %d features, and must have from 1 to %d", unnamed, features, limits.MaxColumns)
	}
	return nil
}

// checkRow returns an error unless row i has so many features.
func checkRow(row []float64, i, features int) error {
	if len(row) != features {
		has := phrase.Plural(len(row), "feature")
		return fmt.Errorf("%s, row %d: the row has %s, and should have %d", unnamed, i+1, has, features)
	}
	return nil
}
