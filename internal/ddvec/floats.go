package ddvec

import "github.com/mnistridge/mnistridge/linalg/dd"

// Floats returns float64 numbers as double-double ones. It returns nil for none.
func Floats(numbers []float64) []dd.Float {
	var floats []dd.Float
	for _, x := range numbers {
		floats = append(floats, dd.Of(x))
	}
	return floats
}
