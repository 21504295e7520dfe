package solvers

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
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// A Method is a way to fit a model.
type Method interface {
	Fit(ctx context.Context, data datasets.Source) (*Model, error)
}

// Setup is the settings that all methods share.
type Setup struct {
	Engine   linalg.Engine
	Features features.Spec
	// BalanceClasses reweights rows so that each class has the same total weight.
	BalanceClasses bool
	// MaxMemory is the most bytes that a fit may need, beyond its data. A larger
	// one is refused before it allocates. Zero means half of the memory that
	// the machine, or its container, has.
	MaxMemory int64
}

// memoryLimit returns MaxMemory, or its default.
func (s Setup) memoryLimit() float64 { return budget.Limit(s.MaxMemory).Bytes() }

// CheckMemory returns an error if some work needs more bytes than MaxMemory allows.
func (s Setup) CheckMemory(bytes float64, work string) error {
	return budget.Limit(s.MaxMemory).Check(bytes, work)
}

// LearnsFromRows reports whether anything but the method's own sums depends on
// which rows are in training: their scaling, features or class weights.
func (s Setup) LearnsFromRows() bool { return s.BalanceClasses || s.Features.Learned() }

// A training is the rows and the feature map of one fit.
type training struct {
	Setup
	data datasets.Source
	m    features.Map
	// standardize means that m still lacks its scaling, which the sums can give.
	standardize bool

	summing  sync.Mutex
	borrowed []*memory.Scratch
	sums     []*sums.Sums // each more precise than the one before
}

// prepare makes any passes over the rows that must come before the sums.
func (s Setup) prepare(ctx context.Context, data datasets.Source) (*training, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	s.Engine.Cancel, data = ctx.Done(), reread.Checked(data)
	t := &training{Setup: s, data: data, standardize: s.Features.Standardize}
	var err error
	if t.m, err = s.Features.Fixed(data.Schema()); err != nil {
		return nil, err
	}
	if t.m.Expands() && s.Features.Learned() || s.BalanceClasses {
		if err := t.learnFeatures(ctx); err != nil {
			return nil, err
		}
	}
	if s.BalanceClasses {
		if data.Schema().Targets != nil {
			return nil, errors.New("real-valued targets have no classes to balance")
		}
		t.data, err = stream.Balanced(ctx, data)
	}
	return t, err
}

// prepareClassifier is prepare for a method that needs classes, and its whole map.
func (s Setup) prepareClassifier(ctx context.Context, method string, data datasets.Source) (*training, error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if data.Schema().Targets != nil {
		return nil, fmt.Errorf("%s needs class labels; only ridge takes real-valued targets", method)
	}
	t, err := s.prepare(ctx, data)
	if err == nil && t.standardize {
		err = t.learnFeatures(ctx)
	}
	return t, err
}

// learnFeatures completes the map with a pass of its own, if it needs one.
func (t *training) learnFeatures(ctx context.Context) (err error) {
	t.m, err = t.Features.Learn(ctx, t.Engine, t.data)
	t.standardize = false
	return err
}

// sum returns the sums of the rows, to at least the given precision.
func (t *training) sum(ctx context.Context, precision sums.Precision) (*sums.Sums, error) {
	t.summing.Lock()
	defer t.summing.Unlock()
	for _, s := range t.sums {
		if s.Precision >= precision {
			return s, nil
		}
	}
	s, err := sums.Of(ctx, t.data, sums.Options{Engine: t.Engine, Features: &t.m, Precision: precision, Memory: t.borrow})
	if err != nil {
		return nil, err
	}
	t.sums = append(t.sums, s)
	return s, nil
}

func (t *training) borrow(length int) []float64 {
	t.borrowed = append(t.borrowed, memory.Borrow(length))
	return t.borrowed[len(t.borrowed)-1].Data
}

// borrowSquare returns a double-double matrix with arbitrary elements, which lasts until release.
func (t *training) borrowSquare(n int) ddmat.Matrix {
	return ddmat.Over(t.borrow(ddmat.Size(n, n, true)), n, n, true)
}

// release gives back the memory of the sums, which must not be used again.
func (t *training) release() {
	for _, s := range t.borrowed {
		s.Release()
	}
}

// parameters starts the parameters of a model for rows with the given schema.
func parameters(method string, schema datasets.Schema, m features.Map, classes []string) Parameters {
	schema.Name, schema.Rows = "the model", 0
	return Parameters{Method: method, Schema: schema, Features: m, Classes: classes}
}

// needClasses returns an error unless there are at least two classes to tell apart.
func needClasses(schema datasets.Schema, classes []string) error {
	if len(classes) == 1 {
		return fmt.Errorf("the training rows of %s have only one class, %q, so there is nothing to learn; check the --label, and any split", schema.Name, classes[0])
	}
	return nil
}

// CheckScores is [Setup.CheckMemory] for the confusion matrices of so many scores.
func (s Setup) CheckScores(scores, classes int) error {
	return s.CheckMemory(8*float64(scores)*float64(classes)*float64(classes), fmt.Sprintf("comparing %d settings on %d classes", scores, classes))
}
