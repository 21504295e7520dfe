// Package metrics counts how well predictions match the truth. Each measure is scikit-learn's of the same name.
// Every row counts once, whatever its weight in training.
package metrics
