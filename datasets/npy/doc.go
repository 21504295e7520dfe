// Package npy reads rows and their labels from NumPy's .npy files.
//
// An array's first axis counts the rows, and the others are flattened in C
// order. Its elements may be booleans, integers, or floats of up to 64 bits, in
// either byte order, and stored in C or Fortran order.
//
// Files are mapped into memory. Rows of uint8, bool or floats, in C order and
// the machine's byte order, are never copied. Others are converted a block at a
// time, so the heap does not grow with the number of rows.
package npy
