// Package numpy reads and writes NumPy's formats: .npy files as rows and labels, and .npz archives as arrays.
// Package npy is the part of it that is public.
package numpy
