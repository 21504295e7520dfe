package modelfile

import (
	"cmp"
	"errors"
	"io"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/sums"
)

// SaveSums writes sums to a file, atomically.
func SaveSums(path string, s *sums.Sums) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteSums(w, s) })
}

// WriteSums writes sums.
func WriteSums(w io.Writer, s *sums.Sums) error {
	if err := s.Check(); err != nil {
		return err
	}
	a := newArchive(sumsKind, s.Schema, s.Features, s.Classes)
	a.Precision, a.Rounding = s.Precision.String(), s.Rounding
	a.putVector("shift", s.Shift)
	a.putVector("target_shift", s.TargetShift)
	for name, m := range map[string]ddmat.Matrix{"gram": s.Gram, "cross": s.Cross, "outputs": s.Outputs} {
		upper := name == "gram" // its lower half is arbitrary
		a.putRows(name, m.Hi, upper)
		a.putRows(name+"_low", m.Lo, upper)
	}
	return a.write(w)
}

// LoadSums reads sums from a file.
func LoadSums(path string) (*sums.Sums, error) {
	f, err := OpenSums(path)
	if err != nil {
		return nil, err
	}
	defer f.reader.close()
	stored := []sums.Stored{f.Stored}
	if err := budget.Limit(0).Check(sums.MergeBytes(stored, nil), "reading "+path); err != nil {
		return nil, err
	}
	return f.Load()
}

// A SumsFile is an open file of sums, whose Gram matrix has not been read.
// It keeps its contents if another file takes its name.
type SumsFile struct {
	sums.Stored
	reader *reader
}

// OpenSums reads all of a sums file but its Gram matrix, for [sums.MergeStored].
func OpenSums(path string) (*SumsFile, error) {
	r, err := openFile(path, sumsKind)
	if err != nil {
		return nil, err
	}
	stored, err := r.sums()
	if err != nil {
		r.close()
		return nil, damaged(path, err)
	}
	return &SumsFile{stored, r}, nil
}

// Close releases the file. It may be called again.
func (f *SumsFile) Close() error {
	f.reader.close()
	return nil
}

func (r *reader) sums() (sums.Stored, error) {
	s := &sums.Sums{
		Schema: r.schema(r.name), Features: r.features(), Classes: r.names("classes", limits.MaxClasses),
		Rounding: r.Rounding,
	}
	precision, err := sums.ParsePrecision(r.Precision)
	if err = cmp.Or(r.err, err); err != nil {
		return sums.Stored{}, err
	}
	s.Precision = precision
	size, targets := s.Features.Size(), len(s.Schema.Targets)
	outputs := 1 + targets + len(s.Classes)
	s.Shift, s.TargetShift = r.numbers("shift", size), r.numbers("target_shift", targets)
	s.Cross, s.Outputs = r.pairs("cross", outputs, size), r.pairs("outputs", outputs, 2)

	if r.open("gram", size, size) == nil {
		r.fail(errors.New("it lacks gram"))
	}
	hasLow := r.open("gram_low", size, size) != nil
	if hasLow != (precision == sums.DoubleDouble) {
		r.fail(errors.New("gram_low does not fit its precision"))
	}
	if r.err != nil {
		return sums.Stored{}, r.err
	}
	stored := sums.Stored{Sums: s, ReadGram: func(visit func(int, ddvec.Vector) error) error {
		return r.readGram(size, visit)
	}}
	return stored, stored.Check()
}

// pairs returns a matrix and its low words, or an empty matrix if either is absent.
func (r *reader) pairs(name string, rows, cols int) ddmat.Matrix {
	hi, lo := r.matrix(name, rows, cols), r.matrix(name+"_low", rows, cols)
	if hi.Data == nil || lo.Data == nil {
		return ddmat.Matrix{}
	}
	padded := ddmat.New(rows, cols, true)
	padded.CopyFrom(ddmat.Matrix{Hi: hi, Lo: lo}, false)
	return padded
}

// readGram implements [sums.Stored.ReadGram].
func (r *reader) readGram(size int, visit func(i int, row ddvec.Vector) error) error {
	hi, lo := r.open("gram", size, size), r.open("gram_low", size, size)
	row := ddmat.New(1, size, lo != nil).Row(0)
	for i := 0; i < size && r.err == nil; i++ {
		r.failOn("gram", hi.ReadNumbers(row.Hi))
		if lo != nil {
			r.failOn("gram_low", lo.ReadNumbers(row.Lo))
		}
		if err := visit(i, row); err != nil {
			return err
		}
	}
	if r.err != nil {
		return damaged(r.name, r.err)
	}
	return nil
}
