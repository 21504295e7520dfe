package stream

import (
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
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
	EachBatch(x.Slice(firstRow, rows, 0, cols), func(batch linalg.Dense, first int) {
		for n, cell := range batch.Data[:batch.Rows*cols] {
			if finite.Is(cell) || found {
				continue
			}
			kind := &kinds[n%cols]
			if mayBeMissing := kind.Gaps || kind.Category; !mayBeMissing || !math.IsNaN(cell) {
				i, j, found = firstRow+first+n/cols, n%cols, true
			}
		}
	})
	return i, j, found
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
