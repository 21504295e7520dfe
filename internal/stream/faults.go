package stream

import (
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

// CheckFinite returns an error that names the first NaN or infinity in X, if there is one
// that the schema does not take for a missing cell. The block starts at the given row of its source.
func CheckFinite(b datasets.Block, schema datasets.Schema, firstRow int) error {
	i, j, found := b.X.FindNonFinite()
	if found && schema.Kinds != nil {
		i, j, found = findFault(b.X, schema.Kinds, i)
	}
	if !found {
		return nil
	}
	return fmt.Errorf("%s, row %d, %s: %v is not a finite number; fill in or remove such cells",
		schema.Name, firstRow+i+1, schema.ColumnName(j), b.X.At(i, j))
}

// findFault is FindNonFinite for a table, from a row on.
func findFault(x linalg.View, kinds []datasets.Kind, firstRow int) (i, j int, found bool) {
	rows, cols := x.Dims()
	row := linalg.NewDense(1, cols)
	for i := firstRow; i < rows; i++ {
		row.CopyFrom(x.Slice(i, i+1, 0, cols))
		for j, cell := range row.Data {
			mayBeMissing := kinds[j].Gaps || kinds[j].Category
			if math.IsInf(cell, 0) || math.IsNaN(cell) && !mayBeMissing {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// Overflow explains why a sum of squares of feature j is not finite: either X
// has a NaN or an infinity, or the numbers are too large.
func Overflow(b datasets.Block, schema datasets.Schema, firstRow, j int) error {
	if err := CheckFinite(b, schema, firstRow); err != nil {
		return err
	}
	const message = "%s, %s: the squares of its numbers overflow float64; look for a wrong cell, or use smaller units"
	return fmt.Errorf(message, schema.Name, schema.ColumnName(j))
}

// Changed returns the error for a source that has other rows than when it was last read.
func Changed(s datasets.Schema) error {
	return fmt.Errorf("%s changed while it was being read", s.Name)
}

// NoLabels returns the error for rows that should have labels, and have none.
func NoLabels(s datasets.Schema) error { return fmt.Errorf("%s %w", s.Name, datasets.ErrNoLabels) }
