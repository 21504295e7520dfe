package stream

import "fmt"

// A OneClassError means that all of a classifier's training rows have the same class.
type OneClassError struct{ Source, Class string }

func (e *OneClassError) Error() string {
	return fmt.Sprintf("the training rows of %s have only one class, %q, so there is nothing to learn; check any split",
		e.Source, e.Class)
}
