package training

import (
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// NeedClasses returns an error unless there are at least two classes to tell apart.
func NeedClasses(schema datasets.Schema, classes []string) error {
	if len(classes) == 1 {
		return option.AlsoMends(&stream.OneClassError{Source: schema.Name, Class: classes[0]}, option.Label)
	}
	return nil
}

// FeatureName returns how messages refer to feature j.
func FeatureName(schema datasets.Schema, m features.Map, j int) string {
	if j < m.Inputs && m.Stages().KeepsInputs() {
		return schema.ColumnName(j)
	}
	if m.IsLinear() {
		return fmt.Sprintf("feature %q", m.Names(schema.Columns)[j])
	}
	return fmt.Sprint("feature ", j+1)
}

// CheckLambda returns an error unless a penalty is in range.
func CheckLambda(lambda float64) error {
	const maxLambda = 1e150 // so that its square is finite
	if !(lambda >= 0 && lambda <= maxLambda) {
		return fmt.Errorf("λ is %v, and must be from 0 to 1e150", lambda)
	}
	return nil
}

// Overflow returns the error for a feature, or a row, whose sums are too large.
func Overflow(where string) error { return fmt.Errorf("the sums for %s overflow float64", where) }
