// Package metrics counts how well predictions match the truth.
// Every row counts once, whatever its weight in training.
package metrics
