// Package gaussian fits the classifiers that model each class by its mean: nearest means, LDA and QDA.
package gaussian
