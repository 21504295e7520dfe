package gaussian

import (
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// A SingularError is a solvers.SingularError, which converts to it.
type SingularError struct {
	Class  string
	Column string
	Reg    float64
	Nearly bool
}

func (e *SingularError) Error() string { return "the covariance is singular at " + e.Column }

// A Fitted is a model, and how it was found.
type Fitted struct {
	Model   *scoring.Model
	Rows    int
	Precise bool     // double-double was needed
	Dropped []string // the names of features that were left out
}

// These limit the growth of errors in a covariance's factor. They leave room for log odds, which
// are differences of squared distances that may be many times their size, and in double-double
// for sums of powers, which are rounded several times over.
const (
	maxCovarianceGrowth        = ladder.Tolerance / ladder.Float64Unit / 30
	maxPreciseCovarianceGrowth = ladder.Tolerance / ladder.DoubleUnit / 300
)

// A covarianceFactor is U, where UᵀU = (1 − reg)·Σ + reg·I for the scaled features.
type covarianceFactor struct {
	ladder.Factor
	deviations []float64 // the roots of UᵀU's diagonal
}

// factorCovariance turns a scatter into the factor of its covariance, in place and in
// the precision of its matrix. If that is float64, and cannot promise six digits, there
// is neither a factor nor an error. Class names the rows in an error.
func factorCovariance(
	t *training.Run, e linalg.Engine, c moments.Scatter, reg float64, class string,
) (*covarianceFactor, error) {
	n, precise := len(c.Columns), c.Matrix.Precise()
	name := func(j int) string { return training.FeatureName(t.Data.Schema(), t.Map, c.Columns[j].Feature) }
	if j := c.Overflowed(); j >= 0 {
		err := training.Overflow(name(j))
		return nil, option.Mends(err, option.Standardize, option.LowerOrder)
	}
	if reg == 0 {
		if j := firstSingular(e, c); j < n {
			return nil, &SingularError{Class: class, Column: name(j)}
		}
	}

	s, noiseShare := covarianceSystem(t, e, c, reg)
	f := &covarianceFactor{Factor: ladder.Factor{U: s.A}, deviations: make([]float64, n)}
	for j := range n {
		f.deviations[j] = math.Sqrt(s.A.Hi.At(j, j))
	}
	if precise {
		factored, _ := s.FactorPrecisely(e)
		if resolved := s.Resolved(e, factored, maxPreciseCovarianceGrowth); resolved < n {
			return nil, &SingularError{Class: class, Column: name(resolved), Reg: reg, Nearly: true}
		}
	} else {
		limit := float64GrowthLimit(reg, noiseShare)
		if s.FactorFloat64(e, limit) > limit {
			return nil, nil
		}
	}
	for i := range n {
		below := f.U.Row(i).Slice(0, i)
		clear(below.Hi)
		clear(below.Lo)
	}
	return f, nil
}

// float64GrowthLimit returns the largest κ at which to trust a float64 factor. With no reg, a column
// may be dependent if κ times its share of noise nears 1, and only double-double can tell.
func float64GrowthLimit(reg, noiseShare float64) float64 {
	const nearOne = 0.1
	if reg == 0 {
		return min(maxCovarianceGrowth, nearOne/noiseShare)
	}
	return maxCovarianceGrowth
}

// firstSingular returns the first column that is constant or, in double-double, dependent on those
// before it. If there is none, it returns the number of columns.
func firstSingular(e linalg.Engine, c moments.Scatter) int {
	if c.Matrix.Precise() {
		return firstMissing(c.Independent(e))
	}
	return firstMissing(c.Varying())
}

// firstMissing returns the least number from zero that an ascending list lacks.
func firstMissing(list []int) int {
	for i, number := range list {
		if number != i {
			return i
		}
	}
	return len(list)
}

// covarianceSystem turns a scatter into (1 − reg)·Σ + reg·I, in place. It also returns
// the largest share of a column's variance that may be noise.
func covarianceSystem(
	t *training.Run, e linalg.Engine, c moments.Scatter, reg float64,
) (s *ladder.System, noiseShare float64) {
	n := len(c.Columns)
	scaling := features.Scaling{Divisor: make([]float64, n)}
	for j, column := range c.Columns {
		_, scaling.Divisor[j] = t.Map.Pending().At(column.Feature)
	}
	common := dd.Sum(1, -reg).Div(c.Weight)
	rescale.Symmetric(workers.Kernels(e), c.Matrix, scaling, common)

	s = &ladder.System{A: c.Matrix, Penalty: make([]float64, n), Summed: make([]float64, n)}
	excess := ladder.RoundingExcess(c.Precision, c.Matrix.Precise())
	rounds := t.Map.Stages().Rounds()
	for j, column := range c.Columns {
		diagonal := c.Matrix.At(j, j).Add(dd.Of(reg))
		c.Matrix.Set(j, j, diagonal)
		units := common.Hi / scaling.Divisor[j] / scaling.Divisor[j] // from the scatter's to the system's
		s.Penalty[j] = reg
		s.Summed[j] = excess * column.Summed * units
		noiseShare = max(noiseShare, column.Noise*units/diagonal.Hi)
		if rounds && !c.Matrix.Precise() {
			// Powers that are formed in float64 are rounded in proportion to their size.
			const roundings = 4
			s.LeastGrowth = max(s.LeastGrowth, roundings*math.Sqrt(column.Squares*units/diagonal.Hi))
		}
	}
	return s, noiseShare
}
