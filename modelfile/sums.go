package modelfile

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/mnistridge/mnistridge/datasets/npy"
	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// SaveSums writes sums to a file, atomically.
func SaveSums(path string, s *sums.Sums) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteSums(w, s) })
}

func matricesOf(s *sums.Sums) map[string]*linalg.DD {
	return map[string]*linalg.DD{"gram": &s.Gram, "cross": &s.Cross, "outputs": &s.Outputs}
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
	for name, m := range matricesOf(s) {
		a.putMatrix(name, m.Hi.View())
		a.putMatrix(name+"_low", m.Lo.View())
	}
	for _, gram := range []npy.Array{a.arrays["gram"], a.arrays["gram_low"]} {
		for i, size := 0, len(s.Shift); gram.Numbers != nil && i < size; i++ {
			clear(gram.Numbers[i*size:][:i]) // the lower half is arbitrary
		}
	}
	return a.write(w)
}

// LoadSums reads sums from a file.
func LoadSums(path string) (*sums.Sums, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a, err := read(path, sumsKind, data)
	if err != nil {
		return nil, err
	}
	s := &sums.Sums{
		Schema: a.schema(path), Features: a.features(), Classes: a.arrays["classes"].Text,
		Shift: a.vector("shift"), TargetShift: a.vector("target_shift"), Rounding: a.Rounding,
	}
	s.Precision, err = sums.ParsePrecision(a.Precision)
	for name, m := range matricesOf(s) {
		hi, lo := a.matrix(name), a.matrix(name+"_low")
		if lo.Data != nil && (lo.Rows != hi.Rows || lo.Cols != hi.Cols) {
			return nil, damaged(path, errors.New(name+"_low has the wrong shape"))
		}
		*m = linalg.NewDD(hi.Rows, hi.Cols, lo.Data != nil)
		m.CopyFrom(linalg.DD{Hi: hi, Lo: lo}, false)
	}
	if err = cmp.Or(a.err, err, s.Check()); err != nil {
		return nil, damaged(path, err)
	}
	return s, nil
}
