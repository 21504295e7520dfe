// Package stage is how solvers and sums work with a feature map's stages.
package stage

import (
	"context"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
)

// A List is the stages of a feature map.
type List interface {
	// Rounds reports whether the features are rounded to float64, so that ExpandDD gives more digits.
	Rounds() bool
	// Costly reports whether the features are worth holding in place of the inputs.
	Costly() bool
	// HidesNonFinite reports whether inputs that are not finite may give features that are.
	HidesNonFinite() bool
	// KeepsInputs reports whether the first features are the scaled inputs.
	KeepsInputs() bool
	// Degree returns the highest degree of any feature, which is at least 1.
	Degree() int
	// SizeUpTo returns how many features have at most the given degree. They come first.
	SizeUpTo(degree int) int
	// Exponents returns the power of each input in each feature, if the list Rounds.
	Exponents() [][]int
	// CheckLearned returns an error if a stage lacks what it learns from rows.
	CheckLearned() error

	ExpandDD(e linalg.Engine, dst ddmat.Matrix, x linalg.View)
	FewRows() int
	WithFew(e linalg.Engine, x linalg.View, buffer *Buffer, use func(linalg.View))
	Radii(radii []float64, x linalg.View) float64
	Hold(ctx context.Context, e linalg.Engine, source datasets.Source, count int) (*datasets.Memory, error)
}

// A Buffer is memory that one map uses again. Its zero value is ready.
type Buffer struct {
	Floats []float64
	Bytes  []uint8
	Spare  sync.Pool
}
