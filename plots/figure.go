package plots

import (
	"fmt"
	"io"
	"slices"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Figure is a picture that can be written out.
type Figure interface {
	WritePNG(w io.Writer) error
}

// Save writes f to the file at path. If it fails, the file stays as it was.
func Save(path string, f Figure) error {
	if f == nil {
		return fmt.Errorf("plots: no figure to save as %s", path)
	}
	return atomicfile.Write(path, f.WritePNG)
}

// checkMatrix reports whether m is empty, or has so many columns of finite values.
func checkMatrix(name string, m linalg.Dense, cols int) error {
	switch {
	case m.Rows == 0:
		return nil
	case m.Cols != cols:
		return fmt.Errorf("plots: the %s have %d columns, not %d", name, m.Cols, cols)
	}
	if err := m.Check(); err != nil {
		return fmt.Errorf("plots: the %s are not a matrix: %w", name, err)
	}
	for i := range m.Rows {
		if !allFinite(m.Row(i)...) {
			return fmt.Errorf("plots: row %d of the %s is not finite", i, name)
		}
	}
	return nil
}

func allFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, finite.Not)
}
