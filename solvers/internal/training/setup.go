package training

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// Setup is solvers.Setup, which converts to it.
type Setup struct {
	Engine         linalg.Engine
	Features       features.Spec
	BalanceClasses bool
	MaxMemory      int64
}

// MemoryLimit returns MaxMemory, or its default.
func (s Setup) MemoryLimit() float64 { return budget.Limit(s.MaxMemory).Bytes() }

// CheckMemory returns an error if some work needs more bytes than MaxMemory allows.
func (s Setup) CheckMemory(bytes float64, work string) error {
	return budget.Limit(s.MaxMemory).Check(bytes, work)
}

// LearnsFromRows reports whether anything but the method's own sums depends on
// which rows are in training: their scaling, features or class weights.
func (s Setup) LearnsFromRows() bool { return s.BalanceClasses || s.Features.Learned() }

// A Run is the rows and the feature map of one fit.
type Run struct {
	Setup
	Data datasets.Source
	Map  features.Map
	// LacksScaling means that m still lacks its scaling, which the sums can give.
	LacksScaling bool

	summing  sync.Mutex
	borrowed []*memory.Scratch
	sums     []*sums.Sums // each more precise than the one before
}

// Prepare makes any passes over the rows that must come before the sums.
func (s Setup) Prepare(ctx context.Context, data datasets.Source) (*Run, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	s.Engine.Cancel, data = ctx.Done(), reread.Checked(data)
	t := &Run{Setup: s, Data: data, LacksScaling: s.Features.Standardize}
	var err error
	if t.Map, err = s.Features.Fixed(data.Schema()); err != nil {
		return nil, err
	}
	if t.Map.Expands() && s.Features.Learned() || s.BalanceClasses {
		if err := t.LearnFeatures(ctx); err != nil {
			return nil, err
		}
	}
	if s.BalanceClasses {
		if data.Schema().Targets != nil {
			return nil, errors.New("real-valued targets have no classes to balance")
		}
		t.Data, err = stream.Balanced(ctx, data)
	}
	return t, err
}

// PrepareClassifier is prepare for a method that needs classes, and its whole map.
func (s Setup) PrepareClassifier(ctx context.Context, method string, data datasets.Source) (*Run, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if data.Schema().Targets != nil {
		return nil, fmt.Errorf("%s needs class labels; only ridge takes real-valued targets", method)
	}
	t, err := s.Prepare(ctx, data)
	if err == nil && t.LacksScaling {
		err = t.LearnFeatures(ctx)
	}
	return t, err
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
	s, err := sums.Of(ctx, t.Data, sums.Options{Engine: t.Engine, Features: &t.Map, Precision: precision, Memory: t.borrow})
	if err != nil {
		return nil, err
	}
	t.sums = append(t.sums, s)
	return s, nil
}

func (t *Run) borrow(length int) []float64 {
	t.borrowed = append(t.borrowed, memory.Borrow(length))
	return t.borrowed[len(t.borrowed)-1].Data
}

// BorrowSquare returns a double-double matrix with arbitrary elements, which lasts until release.
func (t *Run) BorrowSquare(n int) ddmat.Matrix {
	return ddmat.Over(t.borrow(ddmat.Size(n, n, true)), n, n, true)
}

// Release gives back the memory of the sums, which must not be used again.
func (t *Run) Release() {
	for _, s := range t.borrowed {
		s.Release()
	}
}

// NeedClasses returns an error unless there are at least two classes to tell apart.
func NeedClasses(schema datasets.Schema, classes []string) error {
	if len(classes) == 1 {
		err := fmt.Errorf("the training rows of %s have only one class, %q, so there is nothing to learn; check any split",
			schema.Name, classes[0])
		return option.AlsoMends(err, option.Label)
	}
	return nil
}

// FeatureName returns how messages refer to feature j.
func FeatureName(schema datasets.Schema, m features.Map, j int) string {
	if j < m.Inputs && m.Stages().KeepsInputs() {
		return schema.ColumnName(j)
	}
	return fmt.Sprint("feature ", j+1)
}

// CheckLambda returns an error unless a penalty is in range.
func CheckLambda(lambda float64) error {
	if !(lambda >= 0 && lambda <= 1e150) {
		return fmt.Errorf("λ is %v, and must be from 0 to 1e150", lambda)
	}
	return nil
}
