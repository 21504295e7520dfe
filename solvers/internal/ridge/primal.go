package ridge

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

func (f *fitting) primal(ctx context.Context, lambda float64) primal {
	p := primal{Settings: f.Settings, m: f.t.Map, standardize: f.t.LacksScaling, rows: f.t.Data.Schema().Rows}
	p.Lambda, p.summer = &lambda, func(precision sums.Precision) (*sums.Sums, error) { return f.t.Sum(ctx, precision) }
	return p
}

// primal is the system (XᵀX + λS²)W = XᵀY, where S holds the features' divisors.
// Scaling the penalty in place of the sums keeps exact sums exact.
type primal struct {
	Settings
	summer      Summer
	m           features.Map
	standardize bool // m's scaling comes from the sums
	rows        int  // if they are known, and can be summed precisely
}

func (p primal) solve(fits []Fit) error {
	columns := fits[len(fits)-1].Columns
	var summed *sums.Sums
	l := ladder.Ladder{
		Engine: p.Engine, SkipFloat64: p.rows >= columns/2 && isSmall(p.rows, columns) || p.beyondFloat64(),
		Build: func(precise bool) (*ladder.System, error) {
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
			if err := p.checkSums(s); err != nil {
				return nil, err
			}
			summed = s
			return p.system(s, precise, fits), nil
		},
	}
	sizes := make([]int, len(fits))
	for i, fit := range fits {
		sizes[i] = fit.Columns
	}
	failures, err := l.Climb(sizes...)
	for i, f := range failures {
		if f != nil {
			fits[i].Model, fits[i].Err = nil, p.unresolvedColumn(summed, f)
		}
	}
	return err
}

// checkSums makes the checks that had to wait for the rows.
func (p primal) checkSums(s *sums.Sums) error {
	if p.standardize {
		p.m.Scaling = s.Standardization()
	}
	size, outputs := float64(p.m.Size()), float64(s.Outputs.Hi.Rows)
	return cmp.Or(training.NeedClasses(s.Schema, s.Classes), p.m.Check(),
		p.CheckMemory(budget.SystemElement*size*size+budget.OutputElement*size*outputs, fmt.Sprintf("ridge on %.0f features and %.0f outputs", size, outputs-1)))
}

// beyondFloat64 reports whether float64 is not worth a try. The powers of any input are
// ill-conditioned by a factor of three or more with each order, and by much more
// in practice; at a high order the sums come in double-double anyway.
func (p primal) beyondFloat64() bool { return p.m.Stages().Degree() >= 16 && p.rows > 0 }

func (p primal) unresolvedColumn(s *sums.Sums, f *ladder.Failure) error {
	return p.unresolved(training.FeatureName(s.Schema, p.m, max(f.Index-p.constants(), 0)), f)
}

// scratchSquare returns a matrix of order n with arbitrary elements.
func scratchSquare(n int, precise bool) (square ddmat.Matrix, release func()) {
	scratch := memory.Borrow(ddmat.Size(n, n, precise))
	return ddmat.Over(scratch.Data, n, n, precise), scratch.Release
}

func (p primal) system(s *sums.Sums, precise bool, fits []Fit) *ladder.System {
	e, m, c := p.Engine, p.m, p.constants()
	if p.standardize {
		m.Scaling = s.Standardization()
	}
	scaling, size := m.Pending(), m.Size()
	var origin sums.Origin
	if p.Intercept == FreeIntercept {
		origin = s.Centre()
	} else {
		for j := range scaling.Mean {
			origin.Features = append(origin.Features, scaling.Centre(j))
		}
	}
	cross, totals := s.CrossAbout(e, origin)
	n, outputs := c+size, cross.Hi.Rows-1

	sys := &ladder.System{B: ddmat.New(n, outputs, true), Penalty: make([]float64, n), Refinable: s.Precision > sums.Float64}
	sys.A, sys.Release = scratchSquare(n, precise)
	s.GramAbout(e, sys.A.Slice(c, n, c, n), origin.Features, false)
	sys.B.Slice(c, n, 0, outputs).CopyFrom(cross.Slice(1, 1+outputs, 0, size), true)
	var squares dd.Float
	for k := range outputs {
		if squares = squares.Add(totals.At(1+k, 1)); c == 1 {
			sys.B.Set(0, k, totals.At(1+k, 0))
		}
		// Targets were rounded as they lay about their shift, which may be far from most of them.
		if summed := s.Outputs.Hi.At(1+k, 1); s.TargetShift != nil && summed > 0 {
			sys.Cancelled = max(sys.Cancelled, math.Sqrt(summed/max(totals.Hi.At(1+k, 1), ladder.DoubleUnit*summed)))
		}
	}
	if c == 1 {
		sys.A.Set(0, 0, s.Weight())
		sys.A.Row(0).Slice(1, n).CopyFrom(cross.Row(0))
	}
	sys.Summed = make([]float64, n)
	excess := ladder.RoundingExcess(s.Precision, precise)
	for i := range n {
		penalty := dd.Of(*p.Lambda)
		if j := i - c; j >= 0 {
			// Scores cancel against the intercept by the ratio of a mean to its spread.
			if scatter := sys.A.Hi.At(i, i); origin.Features != nil && scatter > 0 && s.Precision == sums.Float64 {
				sys.LeastGrowth = max(sys.LeastGrowth, 4*math.Abs(origin.Features[j].Hi)*math.Sqrt(s.Weight().Hi/scatter))
			}
			_, divisor := scaling.At(j)
			penalty = penalty.Mul(dd.Product(divisor, divisor))
			sys.Summed[i] = excess * s.Gram.Hi.At(j, j)
		}
		sys.A.Set(i, i, sys.A.At(i, i).Add(penalty))
		sys.Penalty[i] = penalty.Hi
	}

	sys.Use = func(solved ladder.Solution) *ladder.Failure {
		fit, columns := &fits[solved.Place], solved.W.Hi.Rows
		weights := ddmat.New(outputs, columns-c, solved.W.Precise())
		weights.CopyFrom(solved.W.Slice(c, columns, 0, outputs), true)
		for k := 0; scaling.Divisor != nil && k < outputs; k++ {
			workers.Kernels(e).MulAddPairs(weights.Row(k), ddvec.Vector{}, weights.Row(k), ddvec.Vector{Hi: scaling.Divisor})
		}
		objective := new(max(squares.Sub(solved.Explained).Hi, 0))
		if solved.Precision == sums.Float64 && *objective < 1e-9*squares.Hi {
			objective = nil // the fit is so close that only rounding is left of it
		}
		p.complete(fit, scoring.Define(scoring.Linear, s.Schema, withOrder(m, fit.Order), s.Classes), s.Schema.Rows, formSolution{
			Solution: solved, weights: weights, constant: solved.W.Row(0), centre: origin, objective: objective,
			outputSize: math.Sqrt(squares.Hi / s.Weight().Hi / float64(outputs)),
		})
		return nil
	}
	return sys
}
