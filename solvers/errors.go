package solvers

import (
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/solvers/internal/gaussian"
	"github.com/mnistridge/mnistridge/solvers/internal/logistic"
	"github.com/mnistridge/mnistridge/solvers/internal/ridge"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// ErrDiverged means that the weights of gradient descent grew past float64's range.
// A smaller Eta, or standardized inputs, may mend it.
var ErrDiverged = logistic.ErrDiverged

// ErrNotConverged means that softmax could neither reach its minimum nor go on.
// Standardized inputs, or a larger Lambda, may mend it.
var ErrNotConverged = logistic.ErrNotConverged

// An UnresolvedError means that not even double-double arithmetic can promise six
// digits of a ridge solution. No other λ or basis is tried in its place. Standardized inputs,
// a larger Lambda or fewer features may mend it.
type UnresolvedError struct {
	// Where names the first column that cannot be told from those before it or,
	// in the dual form, the first row.
	Where    string
	Lambda   float64
	Overflow bool // its sums are too large for float64
	Standard bool // the inputs were already standardized
}

func (e *UnresolvedError) Error() string {
	switch {
	case e.Overflow:
		return training.Overflow(e.Where).Error()
	case e.Lambda == 0:
		return e.Where + " is constant or depends on those before it, so the weights are not unique"
	}
	return e.Where + " is too close to those before it to solve for, even in double-double"
}

// A SingularError means that a covariance matrix has no inverse, or none that
// double-double arithmetic can find to six digits. A larger Reg may mend it.
type SingularError struct {
	Class  string // empty for LDA's pooled covariance
	Column string
	Reg    float64
	Nearly bool // the column is more than the rounding of a mix of others, but too little more
}

func (e *SingularError) Error() string {
	where := "within the classes"
	if e.Class != "" {
		where = fmt.Sprintf("in class %q", e.Class)
	}
	if e.Nearly {
		return fmt.Sprintf("the covariance is nearly singular: %s, %s is too close to those before it to solve for, "+
			"even in double-double", where, e.Column)
	}
	return fmt.Sprintf("the covariance is singular: %s, %s is constant or depends on those before it", where, e.Column)
}

// publicError gives an error from the internal packages the type by which programs know it.
func publicError(err error) error {
	if unresolved, ok := errors.AsType[*ridge.UnresolvedError](err); ok {
		return (*UnresolvedError)(unresolved)
	}
	if singular, ok := errors.AsType[*gaussian.SingularError](err); ok {
		return (*SingularError)(singular)
	}
	return err
}
