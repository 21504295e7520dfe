package solvers

import (
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/linalg"
)

// singularShare is the least share of a column's variance that those before it
// must leave unexplained. Being a share, it does not depend on units.
const singularShare = 1e-10

// A SingularError means that a covariance matrix has no inverse.
type SingularError struct {
	Class  string // empty for LDA's pooled covariance
	Column string
	Reg    float64
}

func (e *SingularError) Error() string {
	where, remedy := "within the classes", "add --reg, such as --reg 0.1"
	if e.Class != "" {
		where = fmt.Sprintf("in class %q", e.Class)
	}
	if e.Reg > 0 {
		remedy = "use a larger --reg, or --scale standard"
	}
	return fmt.Sprintf("the covariance is singular: %s, %s is constant or depends on those before it; %s", where, e.Column, remedy)
}

func checkReg(reg float64) error {
	if !(reg >= 0 && reg <= 1) {
		return fmt.Errorf("--reg is %v, and must be from 0 to 1", reg)
	}
	return nil
}

// regularize turns the upper half of a scatter matrix into (1 − reg)·Σ + reg·I,
// where Σ is the scaled features' covariance.
func regularize(scatter linalg.Dense, weight float64, scaling features.Scaling, reg float64) {
	factors := make([]float64, scatter.Cols)
	for j := range factors {
		_, divisor := scaling.At(j)
		factors[j] = 1 / divisor
	}
	for i, own := range factors {
		row, others, factor := scatter.Row(i)[i:], factors[i:], own*(1-reg)/weight
		for j := range row {
			row[j] *= factor * others[j]
		}
		row[0] += reg
		clear(scatter.Row(i)[:i])
	}
}

// weakPivots factors the upper half of a covariance in place. It returns the
// columns, from left to right, that are left with less than a share of their variance.
func weakPivots(e linalg.Engine, covariance linalg.Dense, share float64) (weak []int) {
	variances := make([]float64, covariance.Rows)
	for j := range variances {
		variances[j] = covariance.At(j, j)
	}
	_, err := e.Cholesky(covariance, linalg.Upper)
	if failure, ok := errors.AsType[*linalg.PivotError](err); ok {
		return []int{failure.Index}
	}
	for j, variance := range variances {
		if pivot := covariance.At(j, j); !(pivot*pivot > share*variance && finite.Is(variance)) {
			weak = append(weak, j)
		}
	}
	return weak
}
