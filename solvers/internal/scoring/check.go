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

// check refuses a definition that cannot score rows. It may have come from a damaged file.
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
	sorted := slices.Clone(d.Classes)
	slices.Sort(sorted)
	if len(slices.Compact(sorted)) < len(d.Classes) {
		return errors.New("two of the model's classes have the same name")
	}
	intercept := ddmat.Matrix{Hi: AsRow(d.Intercept.Hi), Lo: AsRow(d.Intercept.Lo)}
	if overflows(d.Weights) || overflows(d.Means) || overflows(intercept) || slices.ContainsFunc(d.Factors, overflows) {
		err := errors.New("the model's weights overflow float64; use smaller units")
		return option.AlsoMends(err, option.Standardize)
	}
	return nil
}

// overflows reports whether a matrix, either half of which may be absent, has a number that is not finite.
func overflows(a ddmat.Matrix) bool {
	return a.Hi.Data != nil && !AllFinite(a.Hi.View()) || a.Lo.Data != nil && !AllFinite(a.Lo.View())
}

func (d *Definition) checkColumns() error {
	inputs := d.Features.Inputs
	classes := len(d.Classes)
	namesFit := d.Schema.Columns == nil || len(d.Schema.Columns) == inputs
	hasClasses := classes > 0
	hasTargets := len(d.Schema.Targets) > 0
	switch {
	case d.Schema.Features != inputs || !namesFit:
		return errors.New("its columns are not its feature map's inputs")
	case hasClasses == hasTargets:
		return errors.New("it must have either classes or targets")
	case classes == 1 || classes > limits.MaxClasses:
		return fmt.Errorf("it must have from 2 to %d classes", limits.MaxClasses)
	}
	return nil
}

func (d *Definition) checkArrays() error {
	size := d.Features.Size()
	shape := d.Kind.Shape(d.Outputs())
	notSquare := func(u ddmat.Matrix) bool { return !hasShape(u, size, size) }

	var weightRows, meanRows int
	if shape.Weights {
		weightRows = shape.Intercepts
	}
	if shape.Factors > 0 || d.Means.Hi.Rows > 0 {
		meanRows = d.Outputs()
	}
	switch {
	case !hasShape(d.Weights, weightRows, size) || len(d.Intercept.Hi) != shape.Intercepts:
		return errors.New("its weights or intercepts have the wrong shape")
	case len(d.Intercept.Lo) != d.Weights.Lo.Rows:
		return errors.New("the low words of its weights have the wrong shape")
	case !hasShape(d.Means, meanRows, size):
		return errors.New("its means have the wrong shape")
	case len(d.Factors) != shape.Factors || slices.ContainsFunc(d.Factors, notSquare):
		return errors.New("its covariances' factors have the wrong shape")
	}
	return nil
}

// hasShape reports whether a matrix, and its low words if it has any, are rows × cols. An empty one has any width.
func hasShape(a ddmat.Matrix, rows, cols int) bool {
	fits := func(words linalg.Dense) bool { return words.Rows == rows && (rows == 0 || words.Cols == cols) }
	return fits(a.Hi) && (a.Lo.Rows == 0 || fits(a.Lo))
}

// AsRow returns a vector as a matrix of one row.
func AsRow(x []float64) linalg.Dense {
	return linalg.Dense{Rows: 1, Cols: len(x), Stride: len(x), Data: x}
}
