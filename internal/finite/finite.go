// Package finite tells numbers from NaN and the infinities.
package finite

import "math"

// Is reports whether x is neither NaN nor infinite.
func Is(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Not is the opposite of [Is], for searches.
func Not(x float64) bool { return !Is(x) }
