// Package logistic fits softmax and sigmoid regression: their objectives, and gradient descent,
// L-BFGS and Newton's method.
package logistic
