package ridge

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// primal returns the primal form of the fit, for one λ.
func (f *fitting) primal(ctx context.Context, lambda float64) primal {
	p := primal{
		Settings:    f.Settings,
		summer:      func(precision sums.Precision) (*sums.Sums, error) { return f.run.Sum(ctx, precision) },
		m:           f.run.Map,
		standardize: f.run.LacksScaling,
		rows:        f.run.Data.Schema().Rows,
	}
	p.Lambda = &lambda
	return p
}

// primal is the system (XᵀX + λS²)W = XᵀY, where S holds the features' divisors.
// Scaling the penalty in place of the sums keeps exact sums exact.
type primal struct {
	Settings
	summer      Summer
	m           features.Map
	standardize bool       // m's scaling comes from the sums
	rows        int        // if they are known, and can be summed precisely
	reader      *rowReader // nil unless the solution may be refined against the rows
}

// solve completes fits whose columns ascend, from one factor.
func (p primal) solve(fits []Fit) error {
	var summed *sums.Sums // for the last rung that was tried
	l := ladder.Ladder{
		Engine:      p.Engine,
		SkipFloat64: p.skipsFloat64(fits[len(fits)-1].Columns),
		Build: func(precise bool) (*ladder.System, error) {
			var err error
			summed, err = p.sum(precise)
			if err != nil {
				return nil, err
			}
			return p.system(summed, precise, fits), nil
		},
	}
	if p.reader != nil {
		l.BuildSingle = func() (*ladder.System, error) { return p.singleSystem(fits) }
	}
	sizes := make([]int, len(fits))
	for i, fit := range fits {
		sizes[i] = fit.Columns
	}
	failures, err := l.Climb(sizes...)
	for i, f := range failures {
		if f != nil {
			fits[i].Model = nil
			fits[i].Err = p.unresolvedColumn(summed, f)
		}
	}
	return err
}

// sum returns the checked sums for a rung.
func (p primal) sum(precise bool) (*sums.Sums, error) {
	precision := sums.Float64
	if precise {
		precision = sums.DoubleDouble
		if err := p.checkPreciseSize(p.m.Size()); err != nil {
			return nil, err
		}
	}
	s, err := p.summer(precision)
	if err != nil {
		return nil, err
	}
	return s, p.checkSums(s)
}

// mapFor returns the feature map, with any scaling and any means that had to wait for the sums.
func (p primal) mapFor(s *sums.Sums) features.Map {
	m := p.m
	if p.standardize {
		m.Scaling = s.Standardization()
	}
	if m.Encoding.Means == nil {
		m.Encoding = s.Encoding()
	}
	return m
}

// checkSums makes the checks that had to wait for the rows.
func (p primal) checkSums(s *sums.Sums) error {
	if err := training.NeedClasses(s.Schema, s.Classes); err != nil {
		return err
	}
	m := p.mapFor(s)
	if err := m.Check(); err != nil {
		return err
	}
	outputs := s.Outputs.Hi.Rows - 1 // the first row is for a column of ones
	work := fmt.Sprintf("ridge on %d features and %d outputs", m.Size(), outputs)
	return p.CheckMemory(budget.Primal(m.Size(), 1+outputs), work)
}

// skipsFloat64 reports whether float64 is not worth a try.
func (p primal) skipsFloat64(columns int) bool {
	// The powers of any input are ill-conditioned by a factor of three or more with each order, and by much more
	// in practice; at a high order the sums come in double-double anyway.
	const highDegree = 16
	illConditioned := p.rows > 0 && p.m.Stages().Degree() >= highDegree
	// The primal system is only as small as the problem if the columns do not far outnumber the rows.
	cheap := p.rows >= columns/2 && isSmall(p.rows, columns)
	return illConditioned || cheap
}

// unresolvedColumn returns the error that names the feature at which the ladder failed.
func (p primal) unresolvedColumn(s *sums.Sums, f *ladder.Failure) error {
	feature := max(f.Index-p.constants(), 0)
	return p.unresolved(training.FeatureName(s.Schema, p.m, feature), f)
}

// scratchSquare returns a matrix of order n with arbitrary elements.
func scratchSquare(n int, precise bool) (square ddmat.Matrix, release func()) {
	scratch := memory.Borrow(ddmat.Size(n, n, precise))
	return ddmat.Over(scratch.Data, n, n, precise), scratch.Release
}
