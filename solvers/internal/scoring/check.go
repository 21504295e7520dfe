package scoring

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Shape says which arrays a kind of model has.
type Shape struct {
	Intercepts int
	Weights    bool // a row for each intercept
	Factors    int  // square matrices, each of which needs a mean
}

func (d *Definition) check() error {
	if err := d.Features.Check(); err != nil {
		return err
	}
	if err := d.Features.Stages().CheckLearned(); err != nil {
		return err
	}
	if err := d.Rule.check(); err != nil {
		return err
	}
	if err := cmp.Or(d.checkColumns(), d.checkArrays()); err != nil {
		return fmt.Errorf("the model's parts do not fit together: %w", err)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(d.Classes)))) < len(d.Classes) {
		return errors.New("two of the model's classes have the same name")
	}
	intercept := ddmat.Matrix{Hi: AsRow(d.Intercept.Hi), Lo: AsRow(d.Intercept.Lo)}
	for _, a := range append([]ddmat.Matrix{d.Weights, d.Means, intercept}, d.Factors...) {
		if !AllFinite(a.Hi.View()) || !AllFinite(a.Lo.View()) {
			return option.AlsoMends(errors.New("the model's weights overflow float64; use smaller units"), option.Standardize)
		}
	}
	return nil
}

func (d *Definition) checkColumns() error {
	inputs, classes := d.Features.Inputs, len(d.Classes)
	switch {
	case d.Schema.Features != inputs, d.Schema.Columns != nil && len(d.Schema.Columns) != inputs:
		return errors.New("its columns are not its feature map's inputs")
	case (classes > 0) == (len(d.Schema.Targets) > 0):
		return errors.New("it must have either classes or targets")
	case classes == 1 || classes > limits.MaxClasses:
		return fmt.Errorf("it must have from 2 to %d classes", limits.MaxClasses)
	}
	return nil
}

func (d *Definition) checkArrays() error {
	size, shape := d.Features.Size(), d.Kind.Shape(d.Outputs())
	has := func(a linalg.Dense, rows int) bool { return a.Rows == rows && (rows == 0 || a.Cols == size) }
	hasBoth := func(a ddmat.Matrix, rows int) bool { return has(a.Hi, rows) && (has(a.Lo, 0) || has(a.Lo, rows)) }
	notSquare := func(u ddmat.Matrix) bool { return !hasBoth(u, size) }

	var weightRows, meanRows int
	if shape.Weights {
		weightRows = shape.Intercepts
	}
	if shape.Factors > 0 || d.Means.Hi.Rows > 0 {
		meanRows = d.Outputs()
	}
	switch {
	case !hasBoth(d.Weights, weightRows) || len(d.Intercept.Hi) != shape.Intercepts:
		return errors.New("its weights or intercepts have the wrong shape")
	case len(d.Intercept.Lo) != d.Weights.Lo.Rows:
		return errors.New("the low words of its weights have the wrong shape")
	case !hasBoth(d.Means, meanRows):
		return errors.New("its means have the wrong shape")
	case len(d.Factors) != shape.Factors || slices.ContainsFunc(d.Factors, notSquare):
		return errors.New("its covariances' factors have the wrong shape")
	}
	return nil
}

// AsRow returns a vector as a matrix of one row.
func AsRow(x []float64) linalg.Dense {
	return linalg.Dense{Rows: 1, Cols: len(x), Stride: len(x), Data: x}
}
