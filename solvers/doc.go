// Package solvers fits models to labelled rows.
//
// Each method is a plain struct of settings whose zero value is sensible, and
// whose Fit returns a [Model]:
//
//	data := datasets.Labelled(linalg.ViewOf(x), labels)
//	model, err := solvers.Ridge{}.Fit(ctx, data)
//	...
//	class, err := model.Predict(row)
//
// Bad data is an error, never a panic. A model is immutable, and safe for
// concurrent use. On one back end, it has the same bits for any number of threads.
package solvers
