// Package dd provides double-double numbers, which carry about 31 digits as the
// unevaluated sum of two float64s.
package dd
