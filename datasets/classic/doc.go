// Package classic holds small, well-known data sets.
//
// Iris and wine come from the UCI Machine Learning Repository, under the
// Creative Commons Attribution 4.0 licence, by way of scikit-learn's data
// files. A header was added to those, and class numbers became names.
package classic
