// Package mnistridge is the front door of a numeric engine for ridge regression and its classical kin.
//
// [Open] reads whatever the command line does. A method from package solvers fits a model to the rows, the model
// scores and predicts, and package modelfile saves and loads it. Without the checks of errors, the whole path is:
//
//	data, err := mnistridge.Options{TestSize: 0.2}.Open(ctx, "flowers.csv")
//	defer data.Close()
//
//	model, err := solvers.Ridge{}.Fit(ctx, data.Train)
//	score, err := model.Evaluate(ctx, data.Test)
//	class, err := model.Predict([]float64{5.1, 3.5, 1.4, 0.2})
//
//	err = modelfile.Save("model.npz", model)
//	model, err = modelfile.Load("model.npz")
//
// Rows that a program already has need no file. See [datasets.FromRows] for slices, [datasets.FromSeq] for rows that
// arrive one by one, and [datasets.Labelled] for a matrix, which is not copied.
//
// The packages are:
//
//   - [github.com/mnistridge/mnistridge/datasets]: rows, their labels, splits and folds
//   - [github.com/mnistridge/mnistridge/features]: scaling, polynomials and convolutions
//   - [github.com/mnistridge/mnistridge/solvers]: ridge, nearest means, LDA, QDA, softmax and sigmoid regression
//   - [github.com/mnistridge/mnistridge/selection]: cross-validation, and the sweep of polynomial orders
//   - [github.com/mnistridge/mnistridge/sums]: ridge's sums, to train online or on a cluster
//   - [github.com/mnistridge/mnistridge/metrics]: scores
//   - [github.com/mnistridge/mnistridge/modelfile]: model and sums files
//   - [github.com/mnistridge/mnistridge/plots]: figures
//   - [github.com/mnistridge/mnistridge/linalg]: the Gram, product and Cholesky kernels, which link none of the above
package mnistridge
