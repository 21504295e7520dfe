// Package rounding decides how much of a column is only the rounding of its stored
// values. A column is constant, or depends on others, when no more than that is left
// of it once its mean, or its best fit by the others, is taken away.
package rounding

import (
	"math"

	"github.com/mnistridge/mnistridge/linalg"
)

// The relative errors that stored numbers are taken to carry. One rounding with unit u has a root
// mean square of at most u/√3. A number that was computed, such as a sum of shares, has been rounded
// several times, but half precision is only for storing. The narrow types get little to spare, since
// they may hold whole numbers, such as years, that differ by one unit.
const (
	float64Error = 4 * 0x1p-53
	float32Error = 2 * 0x1p-24
	float16Error = 0.7 * 0x1p-11
)

// Of returns the relative error of the numbers in a view, from their type. It is zero for
// the types that are as good as float64.
func Of(x linalg.View) float64 {
	switch x.ElementSize() {
	case 4:
		return float32Error
	case 2:
		return float16Error
	}
	return 0
}

// Relative returns the relative error that a result of [Of] stands for.
func Relative(stored float64) float64 { return max(stored, float64Error) }

// Level returns the standard deviation that rounding alone can give to a column, from
// a result of [Of] and the column's own mean and standard deviation.
func Level(stored, mean, deviation float64) float64 {
	// Spreadsheets and R write numbers with 15 digits. That coarser rounding is allowed
	// for only where what it leaves is too slight for double-double to solve for.
	const textError, leastResolved = 5e-15, 2e-13

	size := math.Hypot(mean, deviation)
	return max(Relative(stored)*size, min(textError*size, leastResolved*deviation))
}

// IsNarrowFloat reports whether x is stored as float32 or float16, so that float32 arithmetic reads it exactly.
func IsNarrowFloat(x linalg.View) bool { return x.ElementSize() == 4 || x.ElementSize() == 2 }
