package mnist

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/mapped"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Set is the two parts of a data set. A part that it lacks is nil.
type Set struct {
	Train, Test *datasets.Memory

	files    []*mapped.File
	unpacked int64
}

// Unpacked returns the bytes of memory that the set takes: for its labels, and for
// images that are gzipped or are not unsigned bytes. Other images are only mapped.
func (s *Set) Unpacked() int64 { return s.unpacked }

// Close releases the set's files. Its rows must not be used afterwards.
func (s *Set) Close() error {
	var err error
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	*s = Set{}
	return err
}

// A layout holds the paths of a set's files. Those of a missing part are empty.
type layout [4]string

// The indexes of a layout.
const (
	trainImages = iota
	trainLabels
	testImages
	testLabels
)

// readSet decodes the files of a layout, each of which it gets from open.
func readSet(name string, paths layout, open opener) (*Set, error) {
	return Options{}.readSet(name, paths, open)
}

// An opener returns the file at an index of a layout.
type opener func(index int) (*mapped.File, error)

func (o Options) readSet(name string, paths layout, open opener) (_ *Set, err error) {
	set := new(Set)
	defer func() {
		if err != nil {
			_ = set.Close()
		}
	}()
	var files [len(paths)]namedIDX
	for i, path := range paths {
		if path == "" {
			continue
		}
		file, err := open(i)
		if err != nil {
			return nil, err
		}
		set.files = append(set.files, file)
		files[i].path = path
		if files[i].idxFile, err = parseIDX(file.Bytes()); err != nil {
			return nil, files[i].wrap(err)
		}
	}
	train, test := files[trainImages], files[testImages]
	if train.idxFile != nil && test.idxFile != nil && train.cols != test.cols {
		return nil, fmt.Errorf("%s has images of shape %v but %s has %v; use files from one set",
			train.path, train.shape[1:], test.path, test.shape[1:])
	}
	unpacked := unpackedSize(files)
	if err := budget.Limit(o.MaxMemory).Check(unpacked, "unpacking "+name); err != nil {
		return nil, err
	}
	set.unpacked = int64(unpacked)
	if set.Train, err = readPart(name, train, files[trainLabels]); err != nil {
		return nil, err
	}
	if set.Test, err = readPart(name, test, files[testLabels]); err != nil {
		return nil, err
	}
	return set, nil
}

// unpackedSize returns the bytes that reading the files of a layout allocates. It leaves out
// those that are too short for their headers, since they are reported as damaged instead.
func unpackedSize(files [len(layout{})]namedIDX) (size float64) {
	for i, f := range files {
		switch {
		case f.idxFile == nil || !canHold(f.stored, f.size()):
		case i == trainLabels || i == testLabels:
			size += 4 * float64(f.rows)
		case f.element != typeUint8 || isGzip(f.stored):
			size += float64(f.element.heldSize()) * float64(f.rows*f.cols)
		}
	}
	return size
}

// A namedIDX is an IDX file and its path. The zero value stands for no file.
type namedIDX struct {
	*idxFile
	path string
}

func (f namedIDX) wrap(err error) error { return fmt.Errorf("cannot read %s: %w", f.path, err) }

func readPart(name string, images, labels namedIDX) (*datasets.Memory, error) {
	if images.idxFile == nil {
		return nil, nil
	}
	labelled := labels.idxFile != nil
	if labelled && images.rows != labels.rows {
		return nil, fmt.Errorf("%s claims %d images but %s claims %d labels; use whole files from one set",
			images.path, images.rows, labels.path, labels.rows)
	}
	var rows datasets.Block
	var err error
	if rows.X, err = images.pixels(); err != nil {
		return nil, images.wrap(err)
	}
	if labelled {
		if rows.Labels, rows.Classes, err = labels.classes(); err != nil {
			return nil, labels.wrap(err)
		}
	}
	schema := datasets.Schema{Name: name}
	if shape := images.shape; len(shape) >= 3 && shape[1]*shape[2] == images.cols {
		schema.Height, schema.Width = shape[1], shape[2]
	}
	return datasets.InMemory(schema, rows), nil
}

// pixels returns one row per image, in a type that holds the file's exactly.
func (f *idxFile) pixels() (linalg.View, error) {
	if f.cols > limits.MaxColumns {
		return linalg.View{}, fmt.Errorf("its images have %d pixels, and the limit is %d", f.cols, limits.MaxColumns)
	}
	switch f.element.heldSize() {
	case 4:
		return converted[float32](f)
	case 8:
		return converted[float64](f)
	}
	data, err := f.elements()
	if err != nil {
		return linalg.View{}, err
	}
	return linalg.NewView(data, f.rows, f.cols), nil
}

func converted[T float32 | float64](f *idxFile) (linalg.View, error) {
	if err := f.checkSize(); err != nil {
		return linalg.View{}, err
	}
	values := make([]T, f.rows*f.cols)
	err := f.eachRun(func(data []byte, firstRow, rows int) error {
		run := values[firstRow*f.cols:][:rows*f.cols]
		for i := range run {
			run[i] = T(f.element.at(data, i))
		}
		return nil
	})
	return linalg.NewView(values, f.rows, f.cols), err
}

// classes returns each row's class, and the names of those that occur. The
// class is the first column: QMNIST keeps other facts in the rest.
func (f *idxFile) classes() (labels []int32, names []string, err error) {
	if len(f.shape) > 2 {
		return nil, nil, fmt.Errorf("it has shape %v, which is that of images and not of labels", f.shape)
	}
	if f.cols > limits.MaxColumns {
		return nil, nil, fmt.Errorf("its rows have %d columns, and the limit is %d", f.cols, limits.MaxColumns)
	}
	if err := f.checkSize(); err != nil {
		return nil, nil, err
	}
	labels = make([]int32, f.rows)
	var index classname.Index
	var ordinals [256]int32 // spare byte labels a string per row; from 1, so that 0 means not yet seen
	err = f.eachRun(func(data []byte, firstRow, rows int) error {
		for i := range rows {
			if f.element == typeUint8 && ordinals[data[i*f.cols]] > 0 {
				labels[firstRow+i] = ordinals[data[i*f.cols]] - 1
				continue
			}
			class, err := f.element.class(&index, f.element.at(data, i*f.cols), firstRow+i)
			if err != nil {
				return err
			}
			labels[firstRow+i] = class
			if f.element == typeUint8 {
				ordinals[data[i*f.cols]] = class + 1
			}
		}
		return nil
	})
	return labels, index.Names(), err
}

// class returns the number that an index gives to the label of a row.
func (t elementType) class(index *classname.Index, label float64, row int) (int32, error) {
	if finite.Not(label) {
		return 0, fmt.Errorf("label %d is %v, which is no class", row+1, label)
	}
	bits := 64
	if t == typeFloat32 {
		bits = 32
	}
	return index.Add(classname.Of(strconv.FormatFloat(label, 'g', -1, bits)))
}
