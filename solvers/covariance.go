package solvers

import (
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A SingularError means that a covariance matrix has no inverse, or none that
// double-double arithmetic can find to six digits.
type SingularError struct {
	Class  string // empty for LDA's pooled covariance
	Column string
	Reg    float64
	Nearly bool // the column is more than the rounding of a mix of others, but too little more
}

func (e *SingularError) Error() string {
	where, remedy := "within the classes", "add --reg, such as --reg 0.1"
	if e.Class != "" {
		where = fmt.Sprintf("in class %q", e.Class)
	}
	if e.Reg > 0 {
		remedy = "use a larger --reg, or --scale standard"
	}
	if e.Nearly {
		return fmt.Sprintf("the covariance is nearly singular: %s, %s is too close to those before it to solve for, "+
			"even in double-double; look for a wrong cell, leave the column out, or %s", where, e.Column, remedy)
	}
	return fmt.Sprintf("the covariance is singular: %s, %s is constant or depends on those before it; %s",
		where, e.Column, remedy)
}

func checkReg(reg float64) error {
	if !(reg >= 0 && reg <= 1) {
		return fmt.Errorf("--reg is %v, and must be from 0 to 1", reg)
	}
	return nil
}

// These limit the growth of errors in a covariance's factor. They leave room for log odds, which
// are differences of squared distances that may be many times their size, and in double-double
// for sums of powers, which are rounded several times over.
const (
	maxCovarianceGrowth        = tolerance / float64Unit / 30
	maxPreciseCovarianceGrowth = tolerance / doubleUnit / 300
)

// A covarianceFactor is U, where UᵀU = (1 − reg)·Σ + reg·I for the scaled features.
type covarianceFactor struct {
	choleskyFactor
	deviations []float64 // the roots of UᵀU's diagonal
}

// factorCovariance turns a scatter into the factor of its covariance, in place and in
// the precision of its matrix. If that is float64, and cannot promise six digits, there
// is neither a factor nor an error. Class names the rows in an error.
func (t *training) factorCovariance(e linalg.Engine, c scatter, reg float64, class string) (*covarianceFactor, error) {
	n, precise := len(c.columns), c.matrix.Precise()
	name := func(j int) string { return featureName(t.data.Schema(), t.m, c.columns[j].feature) }
	if j := c.overflowed(); j >= 0 {
		return nil, &UnresolvedError{Where: name(j), Overflow: true}
	}
	if reg == 0 {
		sound := c.varying()
		if precise {
			sound = c.independent(e)
		}
		if j := firstMissing(sound); j < n {
			return nil, &SingularError{Class: class, Column: name(j)}
		}
	}

	s, noiseShare := t.covarianceSystem(e, c, reg)
	f := &covarianceFactor{choleskyFactor: choleskyFactor{s.a}, deviations: make([]float64, n)}
	for j := range n {
		f.deviations[j] = math.Sqrt(s.a.Hi.At(j, j))
	}
	if precise {
		factored, _ := s.factorPrecisely(e)
		if resolved := s.resolved(e, factored, maxPreciseCovarianceGrowth); resolved < n {
			return nil, &SingularError{Class: class, Column: name(resolved), Reg: reg, Nearly: true}
		}
	} else {
		// A column may be dependent if κ times its share of noise nears 1. Only
		// double-double can tell.
		limit := maxCovarianceGrowth
		if reg == 0 {
			limit = min(limit, 0.1/noiseShare)
		}
		if s.factorFloat64(e, limit) > limit {
			return nil, nil
		}
	}
	for i := range n {
		below := f.u.Row(i).Slice(0, i)
		clear(below.Hi)
		clear(below.Lo)
	}
	return f, nil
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
func (t *training) covarianceSystem(e linalg.Engine, c scatter, reg float64) (s *system, noiseShare float64) {
	n, scaling := len(c.columns), features.Scaling{Divisor: make([]float64, len(c.columns))}
	for j, column := range c.columns {
		_, scaling.Divisor[j] = t.m.Pending().At(column.feature)
	}
	common := dd.Sum(1, -reg).Div(c.weight)
	scaleSymmetric(workers.Kernels(e), c.matrix, scaling, common)

	s = &system{a: c.matrix, penalty: make([]float64, n), summed: make([]float64, n)}
	excess := roundingExcess(c.precision, c.matrix.Precise())
	rounds := t.m.Stages().Rounds()
	for j, column := range c.columns {
		diagonal := c.matrix.At(j, j).Add(dd.Of(reg))
		c.matrix.Set(j, j, diagonal)
		units := common.Hi / scaling.Divisor[j] / scaling.Divisor[j]
		s.penalty[j], s.summed[j] = reg, excess*column.summed*units
		noiseShare = max(noiseShare, column.noise*units/diagonal.Hi)
		if rounds && !c.matrix.Precise() {
			// Powers that are formed in float64 are rounded in proportion to their size.
			s.leastGrowth = max(s.leastGrowth, 4*math.Sqrt(column.squares*units/diagonal.Hi))
		}
	}
	return s, noiseShare
}

// scaleSymmetric replaces the upper half of A with that of common·D⁻¹AD⁻¹, where D holds
// a scaling's divisors.
func scaleSymmetric(backend *micro.Backend, a ddmat.Matrix, scaling features.Scaling, common dd.Float) {
	n := a.Hi.Rows
	factors := newScaler(backend, scaling, n).factors
	for i := range n {
		from := i - min(i, -(n-i)&7) // whole vectors are quicker than a ragged end
		row := a.Row(i).Slice(from, n)
		backend.MulAddPairs(row, ddvec.Vector{}, row, factors.Slice(from, n))
		backend.ScaleAddPairs(row, ddvec.Vector{}, row, factors.At(i).Mul(common))
	}
}
