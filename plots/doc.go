// Package plots draws a model's results as PNG images: points and decision
// regions ([Plane]), curves ([Chart]), confusion matrices ([Confusion]), grids
// of pictures ([Images]), weights by name ([Bars]), a classifier's ranking and
// probabilities ([ROC], [PrecisionRecall], [Reliability]) and a regression's
// errors ([Predictions]).
//
// A figure is a plain struct; those with an Add method take their rows one at a
// time, in bounded memory. Drawing does not change a figure and shares no state,
// so any number of goroutines may draw at once. Bad input is an error.
//
// Text is never interpreted as markup. The font covers Latin, Greek, Cyrillic
// and common mathematical signs; any other character appears as its code point,
// so that different names still look different.
//
// Text and lines are drawn by gonum/plot's vg packages. Its root package, which has
// axes and legends, is not imported: it parses twelve fonts when any program that
// links it starts, and its logarithmic axis has no zero and labels only powers of ten.
package plots
