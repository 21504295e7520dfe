package ddvec

import (
	"slices"

	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Floats returns float64 numbers as double-double ones. It returns nil for none.
func Floats(numbers []float64) []dd.Float {
	floats := slices.Grow([]dd.Float(nil), len(numbers))
	for _, x := range numbers {
		floats = append(floats, dd.Of(x))
	}
	return floats
}
