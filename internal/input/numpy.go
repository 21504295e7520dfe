package input

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mnistridge/mnistridge/internal/numpy"
)

// numpyArray is a .npy file.
var numpyArray = format{claims: isArray, open: openArray, readLabels: readArrayLabels}

func isArray(p probe) bool { return strings.HasPrefix(p.head, "\x93NUMPY") }

func openArray(_ context.Context, r *Reader, req request) (o opened, err error) {
	options := numpy.Options{Threads: r.Threads}
	if labels, _ := look(req.labels); isArray(labels) { // they are then mapped too, and never held whole
		options.Labels = req.labels
		options.Regress = r.regress(req)
		o.labels = arrayLabels
	}
	file, err := numpy.Open(req.name, options)
	if err != nil {
		return o, err
	}
	r.Opened = append(r.Opened, file)
	o.Train = file
	o.classes = file.Classes()
	return o, nil
}

func readArrayLabels(_ context.Context, r *Reader, req request, rows int) (labelFile, error) {
	names, labels, err := numpy.ReadLabels(req.labels, rows, r.regress(req))
	return labelFile{names, labels, arrayLabels}, err
}

// numpyArchive is a .npz file. It holds models and sums, and is refused as rows.
var numpyArchive = format{
	claims: isArchive,
	open: func(_ context.Context, _ *Reader, req request) (opened, error) {
		return opened{}, fmt.Errorf("%s %w", req.name, ErrArchive)
	},
}

// ErrArchive means that a file that should have rows is an archive of arrays. It is wrapped after the file's name.
var ErrArchive = errors.New("is a .npz archive, and rows are needed here")

// IsArchive reports whether a file is an archive of arrays.
func IsArchive(path string) bool {
	p, _ := look(path)
	return isArchive(p)
}

// Workbooks are ZIP archives too, but the name of their first member is no array's.
func isArchive(p probe) bool {
	hasArrays := strings.Contains(p.head, ".npy") || strings.EqualFold(filepath.Ext(p.name), ".npz")
	return strings.HasPrefix(p.head, "PK\x03\x04") && hasArrays
}
