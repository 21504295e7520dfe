package training

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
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
// which rows are in training: their scaling, features, class weights, or the means for their missing cells.
// Their levels do not count, since one that no training row has gets no weight in any case.
func (s Setup) LearnsFromRows(schema datasets.Schema) bool {
	return s.BalanceClasses || s.Features.Learned() || schema.HasGaps()
}

// Prepare makes any passes over the rows that must come before the sums.
func (s Setup) Prepare(ctx context.Context, data datasets.Source) (*Run, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	s.Engine.Cancel = ctx.Done()
	data = reread.Checked(data)
	fixed, err := s.Features.Fixed(data.Schema())
	if err != nil {
		return nil, err
	}
	t := &Run{Setup: s, Data: data, Map: fixed, LacksScaling: s.Features.Standardize}
	t.lacksMeans = data.Schema().Kinds != nil
	if fixed.Expands() {
		if err := t.LearnEncoding(ctx); err != nil {
			return nil, err
		}
	}
	expansionIsLearned := !fixed.IsLinear() && s.Features.Learned()
	if expansionIsLearned || s.BalanceClasses {
		if err := t.LearnFeatures(ctx); err != nil {
			return nil, err
		}
	}
	if s.BalanceClasses {
		if data.Schema().Targets != nil {
			return nil, errors.New("real-valued targets have no classes to balance")
		}
		t.Data, err = stream.Balanced(ctx, t.Data)
	}
	return t, err
}

// PrepareClassifier is [Setup.Prepare] for a method that needs classes, and its whole map.
func (s Setup) PrepareClassifier(ctx context.Context, method string, data datasets.Source) (*Run, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if data.Schema().Targets != nil {
		return nil, fmt.Errorf("%s needs class labels; only ridge takes real-valued targets", method)
	}
	t, err := s.Prepare(ctx, data)
	if err == nil {
		err = t.LearnFeatures(ctx)
	}
	return t, err
}
