// Package sumsfile writes files of sums, and merges them in the memory of one Gram matrix.
package sumsfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/sums"
)

// Write writes sums.
func Write(w io.Writer, s *sums.Sums) error {
	if err := s.Check(); err != nil {
		return err
	}
	a := archive.NewWriter(archive.SumsKind, s.Schema, s.Features, s.Classes)
	a.Precision = s.Precision.String()
	a.Rounding = s.Rounding
	a.Table, a.Skipped = s.Schema.Kinds != nil, s.Schema.Skipped
	a.AsTyped, a.ByValue = s.AsTyped, s.ByValue
	a.PutVector("shift", s.Shift)
	a.PutVector("peaks", s.Peaks)
	a.PutVector("target_shift", s.TargetShift)
	for name, m := range map[string]ddmat.Matrix{"gram": s.Gram, "cross": s.Cross, "outputs": s.Outputs} {
		upper := name == "gram" // its lower half is arbitrary
		a.PutRows(name, m.Hi, upper)
		a.PutRows(name+"_low", m.Lo, upper)
	}
	return a.Finish(w)
}

// ParsePrecision returns the precision with the given name.
func ParsePrecision(name string) (sums.Precision, error) {
	for p := sums.Float64; p <= sums.Exact; p++ {
		if p.String() == name {
			return p, nil
		}
	}
	return 0, fmt.Errorf("there is no precision %q", name)
}

// A File is an open file of sums, whose Gram matrix has not been read.
// It keeps its contents if another file takes its name.
type File struct {
	Stored
	reader *archive.Reader
}

// Open reads all of a sums file but its Gram matrix, for [Merge].
func Open(path string) (*File, error) {
	r, err := archive.Open(path, archive.SumsKind)
	if err != nil {
		return nil, err
	}
	stored, err := read(r, path)
	if err != nil {
		r.Close()
		return nil, err
	}
	return &File{stored, r}, nil
}

// Close releases the file. It may be called again.
func (f *File) Close() error {
	f.reader.Close()
	return nil
}

func read(r *archive.Reader, path string) (Stored, error) {
	s := &sums.Sums{Schema: r.Schema(path), Features: r.Features(), Classes: r.Classes(), Rounding: r.Rounding}
	if err := r.Err(); err != nil {
		return Stored{}, err
	}
	precision, err := ParsePrecision(r.Precision)
	if err != nil {
		return Stored{}, r.Damaged(err)
	}
	size, targets := s.Features.Size(), len(s.Schema.Targets)
	outputs := 1 + targets + len(s.Classes)
	s.Precision = precision
	s.AsTyped, s.ByValue = r.AsTyped, r.ByValue
	s.Schema.Skipped = r.Skipped
	if s.Schema.Kinds = s.Features.Encoding.Kinds(r.Inputs); s.Schema.Kinds == nil && r.Table {
		s.Schema.Kinds = make([]datasets.Kind, r.Inputs)
	}
	s.Shift = r.Numbers("shift", size)
	s.Peaks = r.Numbers("peaks", size)
	s.TargetShift = r.Numbers("target_shift", targets)
	s.Cross = readWithLowWords(r, "cross", outputs, size)
	s.Outputs = readWithLowWords(r, "outputs", outputs, 2)

	hasGram := r.Member("gram", size, size) != nil
	hasLowWords := r.Member("gram_low", size, size) != nil
	switch {
	case r.Err() != nil:
		return Stored{}, r.Err()
	case !hasGram:
		return Stored{}, r.Damaged(errors.New("it lacks gram"))
	case hasLowWords != (precision == sums.DoubleDouble):
		return Stored{}, r.Damaged(errors.New("gram_low does not fit its precision"))
	}
	stored := Stored{
		Sums:     s,
		ReadGram: func(visit func(int, ddvec.Vector) error) error { return readGram(r, size, visit) },
	}
	if err := stored.Check(); err != nil {
		return Stored{}, r.Damaged(err)
	}
	return stored, nil
}

// readWithLowWords returns a matrix and its low words, or an empty matrix if either is absent.
func readWithLowWords(r *archive.Reader, name string, rows, cols int) ddmat.Matrix {
	hi, lo := r.Matrix(name, rows, cols), r.Matrix(name+"_low", rows, cols)
	if hi.Data == nil || lo.Data == nil {
		return ddmat.Matrix{}
	}
	padded := ddmat.New(rows, cols, true)
	padded.CopyFrom(ddmat.Matrix{Hi: hi, Lo: lo}, false)
	return padded
}

// readGram implements [Stored.ReadGram].
func readGram(r *archive.Reader, size int, visit func(i int, row ddvec.Vector) error) error {
	hi, lo := r.Member("gram", size, size), r.Member("gram_low", size, size)
	row := ddmat.New(1, size, lo != nil).Row(0)
	for i := 0; i < size && r.Err() == nil; i++ {
		r.FailOn("gram", hi.ReadNumbers(row.Hi))
		if lo != nil {
			r.FailOn("gram_low", lo.ReadNumbers(row.Lo))
		}
		if err := visit(i, row); err != nil {
			return err
		}
	}
	return r.Err()
}
