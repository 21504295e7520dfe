package training

import (
	"context"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/sums"
)

// A Run is the rows and the feature map of one fit.
type Run struct {
	Setup
	Data datasets.Source
	Map  features.Map
	// LacksScaling means that Map still lacks its scaling, which the sums can give.
	LacksScaling bool

	summing  sync.Mutex
	borrowed []*memory.Scratch
	sums     []*sums.Sums // each more precise than the one before
}

// LearnFeatures completes the map with a pass of its own, if it needs one.
func (t *Run) LearnFeatures(ctx context.Context) (err error) {
	t.Map, err = t.Features.Learn(ctx, t.Engine, t.Data)
	t.LacksScaling = false
	return err
}

// Sum returns the sums of the rows, to at least the given precision.
func (t *Run) Sum(ctx context.Context, precision sums.Precision) (*sums.Sums, error) {
	t.summing.Lock()
	defer t.summing.Unlock()
	for _, s := range t.sums {
		if s.Precision >= precision {
			return s, nil
		}
	}
	options := sums.Options{Engine: t.Engine, Features: &t.Map, Precision: precision, Memory: t.borrow}
	s, err := sums.Of(ctx, t.Data, options)
	if err != nil {
		return nil, err
	}
	t.sums = append(t.sums, s)
	return s, nil
}

// borrow returns memory with arbitrary contents, which lasts until [Run.Release].
func (t *Run) borrow(length int) []float64 {
	scratch := memory.Borrow(length)
	t.borrowed = append(t.borrowed, scratch)
	return scratch.Data
}

// BorrowSquare returns a double-double matrix with arbitrary elements, which lasts until [Run.Release].
func (t *Run) BorrowSquare(n int) ddmat.Matrix {
	return ddmat.Over(t.borrow(ddmat.Size(n, n, true)), n, n, true)
}

// Release gives back the memory of the sums, which must not be used again.
func (t *Run) Release() {
	for _, s := range t.borrowed {
		s.Release()
	}
}
