package training

import (
	"cmp"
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

	lacksMeans bool // of a table's inputs, which the sums can give too if the map has no stage for them
	isComplete bool

	summing  sync.Mutex
	borrowed []*memory.Scratch
	sums     []*sums.Sums // each more precise than the one before
}

// LearnEncoding gives the map a table's encoding, with a pass of its own, unless it has that.
func (t *Run) LearnEncoding(ctx context.Context) error {
	if !t.lacksMeans {
		return nil
	}
	encoding, err := features.LearnEncoding(ctx, t.Engine, t.Data)
	if err != nil {
		return err
	}
	t.Map = t.Map.WithEncoding(encoding)
	t.lacksMeans = false
	held, wasHeld := t.Data.(*datasets.Memory)
	if t.Data = t.Map.Conform(t.Data); wasHeld {
		t.Data, err = datasets.Load(ctx, t.Data, held.Schema().Rows)
	}
	return cmp.Or(err, t.Map.Check())
}

// LearnFeatures completes the map, with passes of its own if it needs any.
func (t *Run) LearnFeatures(ctx context.Context) (err error) {
	if err := t.LearnEncoding(ctx); err != nil || t.isComplete {
		return err
	}
	t.Map, err = t.Features.Complete(ctx, t.Engine, t.Map, t.Data)
	t.LacksScaling = false
	t.isComplete = true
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
