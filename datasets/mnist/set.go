package mnist

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/mapped"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Set is the two parts of a data set. A part that it lacks is nil.
type Set struct {
	Train, Test *datasets.Memory

	files []*mapped.File
}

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
func readSet(name string, paths layout, open func(index int) (*mapped.File, error)) (_ *Set, err error) {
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
	if set.Train, err = readPart(name, train, files[trainLabels]); err != nil {
		return nil, err
	}
	if set.Test, err = readPart(name, test, files[testLabels]); err != nil {
		return nil, err
	}
	return set, nil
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
	if f.cols > datasets.MaxColumns {
		return linalg.View{}, fmt.Errorf("its images have %d pixels, and the limit is %d", f.cols, datasets.MaxColumns)
	}
	data, err := f.elements()
	if err != nil {
		return linalg.View{}, err
	}
	switch f.element {
	case typeUint8:
		return linalg.NewView(data, f.rows, f.cols), nil
	case typeInt32, typeFloat64:
		return converted[float64](f, data), nil
	}
	return converted[float32](f, data), nil
}

func converted[T float32 | float64](f *idxFile, data []byte) linalg.View {
	values := make([]T, f.rows*f.cols)
	for i := range values {
		values[i] = T(f.element.at(data, i))
	}
	return linalg.NewView(values, f.rows, f.cols)
}

// classes returns each row's class, and the names of those that occur. The
// class is the first column: QMNIST keeps other facts in the rest.
func (f *idxFile) classes() (labels []int32, names []string, err error) {
	if len(f.shape) > 2 {
		return nil, nil, fmt.Errorf("it has shape %v, which is that of images and not of labels", f.shape)
	}
	data, err := f.elements()
	if err != nil {
		return nil, nil, err
	}
	labels = make([]int32, f.rows)
	if f.element == typeUint8 {
		return labels, numberBytes(labels, data, f.cols), nil
	}
	bits := 64
	if f.element == typeFloat32 {
		bits = 32
	}
	var index datasets.ClassIndex
	for i := range labels {
		label := f.element.at(data, i*f.cols)
		if finite.Not(label) {
			return nil, nil, fmt.Errorf("label %d is %v, which is no class", i+1, label)
		}
		if labels[i], err = index.Add(strconv.FormatFloat(label, 'g', -1, bits)); err != nil {
			return nil, nil, err
		}
	}
	return labels, index.Names(), nil
}

// numberBytes does the work of a [datasets.ClassIndex] for byte labels, without
// a string per row.
func numberBytes(labels []int32, data []byte, stride int) (names []string) {
	var ordinals [256]int32 // counted from 1, so that 0 means not yet seen
	for i := range labels {
		label := data[i*stride]
		if ordinals[label] == 0 {
			names = append(names, strconv.Itoa(int(label)))
			ordinals[label] = int32(len(names))
		}
		labels[i] = ordinals[label] - 1
	}
	return names
}
