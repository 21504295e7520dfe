// Package modelfile saves and loads models and sums.
//
// Both are NumPy .npz archives, so numpy.load is the export. A file is written
// atomically and carries its format's version. Every release opens the files of
// earlier ones; a damaged or newer file is refused.
package modelfile
