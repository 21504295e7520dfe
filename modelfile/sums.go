package modelfile

import (
	"io"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
	"github.com/mnistridge/mnistridge/sums"
)

// SaveSums writes sums to a file, atomically.
func SaveSums(path string, s *sums.Sums) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteSums(w, s) })
}

// WriteSums writes sums.
func WriteSums(w io.Writer, s *sums.Sums) error { return sumsfile.Write(w, s) }

// LoadSums reads sums from a file.
func LoadSums(path string) (*sums.Sums, error) {
	file, err := sumsfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	need := sumsfile.MergeBytes([]sumsfile.Stored{file.Stored}, nil)
	if err := budget.Limit(0).Check(need, "reading "+path); err != nil {
		return nil, err
	}
	return file.Load()
}
