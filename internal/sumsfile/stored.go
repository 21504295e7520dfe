package sumsfile

import (
	"context"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// Stored is sums whose Gram matrix is not in memory, as when it is in a file.
type Stored struct {
	*sums.Sums // with no Gram matrix
	// ReadGram calls visit with each row of the matrix in turn, and stops at its
	// first error. The rows have low words if the precision is DoubleDouble.
	ReadGram func(visit func(i int, row ddvec.Vector) error) error
}

// Check is [sums.Sums.Check] for all but the Gram matrix.
func (s Stored) Check() error {
	// The matrix is checked only for its shape, so one with no elements stands in.
	shape := linalg.Dense{Rows: len(s.Shift), Cols: len(s.Shift), Data: []float64{}}
	whole := *s.Sums
	whole.Gram.Hi = shape
	if s.Precision == sums.DoubleDouble {
		whole.Gram.Lo = shape
	}
	return whole.Check()
}

// Load returns the sums with their Gram matrix.
func (s Stored) Load() (*sums.Sums, error) {
	whole := *s.Sums
	whole.Gram = ddmat.New(len(s.Shift), len(s.Shift), s.Precision == sums.DoubleDouble)
	err := s.ReadGram(func(i int, row ddvec.Vector) error {
		whole.Gram.Row(i).CopyFrom(row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &whole, nil
}

// Merge is [sums.Merge] in the memory of one Gram matrix. It takes over that of
// fresh, which must not be used again. Fresh must have one, or else be nil.
//
// The merged matrix is the total of the parts' matrices and of their moves to the
// common shift. A move depends only on a part's Cross, so it is added separately.
func Merge(e linalg.Engine, stored []Stored, fresh *sums.Sums) (*sums.Sums, error) {
	if len(stored) == 0 && fresh != nil {
		return fresh, nil
	}
	if len(stored) == 1 && fresh == nil {
		return stored[0].Load()
	}
	parts := partsOf(stored, fresh)
	total, err := sums.Merge(e, parts...)
	if err != nil {
		return nil, err
	}
	if differInEncoding(parts) {
		return mergeInTurn(e, stored, fresh)
	}

	size := len(total.Shift)
	if fresh != nil {
		total.Gram = fresh.Gram
	} else {
		total.Gram = ddmat.New(size, size, false)
	}
	precise := total.Precision == sums.DoubleDouble || needsLowWords(parts)
	if precise && !total.Gram.Precise() {
		total.Gram.Lo = ddmat.New(size, size, false).Hi
	}
	for _, part := range stored {
		err := part.ReadGram(func(i int, row ddvec.Vector) error {
			workers.Kernels(e).AddDD(total.Gram.Row(i).Slice(i, size), row.Slice(i, size))
			if workers.Of(e).Cancelled() {
				return context.Canceled
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for _, part := range parts {
		if !slices.Equal(part.Shift, total.Shift) {
			moving := *part
			moving.Gram = total.Gram
			moving.GramAbout(e, total.Gram, ddvec.Floats(total.Shift), false)
		}
	}
	if total.Precision != sums.DoubleDouble {
		total.Gram.Lo = linalg.Dense{}
	}
	if workers.Of(e).Cancelled() {
		return nil, context.Canceled
	}
	return total, nil
}

func differInEncoding(parts []*sums.Sums) bool {
	return slices.ContainsFunc(parts, func(part *sums.Sums) bool {
		return !part.Features.Encoding.Equal(parts[0].Features.Encoding)
	})
}

// mergeInTurn is [Merge] for tables' sums whose levels or missing cells differ. It holds one part at a time.
func mergeInTurn(e linalg.Engine, stored []Stored, fresh *sums.Sums) (total *sums.Sums, err error) {
	for _, part := range stored {
		whole, err := part.Load()
		if err != nil {
			return nil, err
		}
		if total, err = sums.Merge(e, total, whole); err != nil {
			return nil, err
		}
	}
	if fresh == nil {
		return total, nil
	}
	return sums.Merge(e, total, fresh)
}

// MergeBytes returns about how much memory [Merge] needs, with its arguments.
// Of fresh it reads only the features, the precision and the names, so that sums
// can be counted before they are made.
func MergeBytes(stored []Stored, fresh *sums.Sums) float64 {
	parts := partsOf(stored, fresh)
	var size, outputs, mostOutputs float64
	for _, part := range parts {
		own := float64(1 + len(part.Classes) + len(part.Schema.Targets))
		size = max(size, float64(part.Features.Size()))
		outputs += own
		mostOutputs = max(mostOutputs, own)
	}
	matrices := 1.0
	if differInEncoding(parts) {
		// The total so far and a part, each before and after it is recoded, and their merge.
		matrices = 5
		size = max(size, pooledSize(parts))
	}
	gram := matrices * 8 * size * size
	if needsLowWords(parts) {
		gram *= 2
	}
	// Beside each part's Cross there are the total's, and one that is being moved.
	return gram + 16*size*(outputs+2*mostOutputs)
}

// pooledSize returns the number of features with the levels and gaps of all the parts.
// It is zero if they do not fit together.
func pooledSize(parts []*sums.Sums) float64 {
	schemas := make([]datasets.Schema, len(parts))
	for i, part := range parts {
		schemas[i] = part.Schema
	}
	if datasets.CheckPool(schemas...) != nil {
		return 0
	}
	kinds, _ := datasets.PoolKinds(schemas...) // merging reports any error
	return float64(features.Map{Inputs: len(kinds), Encoding: features.EncodingOf(kinds)}.Size())
}

// needsLowWords reports whether the parts' precisions call for adding their matrices in double-double.
// That is so even for a float64 total if some parts are better, since those may be far from centred,
// and then their moves cancel.
func needsLowWords(parts []*sums.Sums) bool {
	return slices.ContainsFunc(parts, func(part *sums.Sums) bool {
		return part.Precision == sums.DoubleDouble || part.Precision != parts[0].Precision
	})
}

// partsOf returns all the parts, each without its Gram matrix.
func partsOf(stored []Stored, fresh *sums.Sums) []*sums.Sums {
	var parts []*sums.Sums
	for _, part := range stored {
		parts = append(parts, part.Sums)
	}
	if fresh != nil {
		rest := *fresh
		rest.Gram = ddmat.Matrix{}
		parts = append(parts, &rest)
	}
	return parts
}
