package stream

import (
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
)

// CheckFinite returns an error that names the first NaN or infinity in X, if
// there is one. The block starts at the given row of its source.
func CheckFinite(b datasets.Block, schema datasets.Schema, firstRow int) error {
	i, j, found := b.X.FindNonFinite()
	if !found {
		return nil
	}
	return fmt.Errorf("%s, row %d, %s: %v is not a finite number; fill in or remove such cells",
		schema.Name, firstRow+i+1, schema.ColumnName(j), b.X.At(i, j))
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
