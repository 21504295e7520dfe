package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// A Summer returns the sums of some rows, to at least the given precision.
type Summer func(sums.Precision) (*sums.Sums, error)

// FitSums is [Ridge.Fit] in the primal form, for rows that are already summed.
// The sums fix the features, but for standardizing or dividing inputs that they
// did not expand.
func (r Ridge) FitSums(ctx context.Context, s *sums.Sums) (*Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return r.FitSummer(ctx, func(precision sums.Precision) (*sums.Sums, error) {
		if s.Precision < precision {
			return nil, TooCoarse(s)
		}
		return s, nil
	})
}

// TooCoarse is a [Summer]'s error when it has only float64 sums, and no rows.
func TooCoarse(s *sums.Sums) error {
	return fmt.Errorf("the float64 sums in %s are too coarse for this; sum their rows again with sums --precision double-double", s.Schema.Name)
}

// FitSummer is [Ridge.FitSums] for sums that can be made again more precisely.
func (r Ridge) FitSummer(ctx context.Context, summer Summer) (*Model, error) {
	s, err := summer(sums.Float64)
	if err != nil {
		return nil, err
	}
	r.Engine.Cancel = ctx.Done()
	if r, err = r.withDefaults(s.Features.Order); err != nil {
		return nil, err
	}
	m, err := r.scalingOfSums(s)
	if err != nil {
		return nil, err
	}
	fits := []Fit{{Order: m.Order, Columns: m.Size() + r.constants(), Form: Primal}}
	if err := r.checkSize(fits[0], 0); err != nil {
		return nil, err
	}
	p := primal{Ridge: r, summer: summer, m: m, standardize: r.Features.Standardize && !m.Expands()}
	if s.Precision > sums.Float64 {
		p.rows = s.Schema.Rows
	}
	err = p.solve(fits)
	if err = cmp.Or(ctx.Err(), err, fits[0].Err); err != nil {
		return nil, err
	}
	return fits[0].Model, nil
}

// scalingOfSums returns the sums' map, with any divisor that the settings add.
func (r Ridge) scalingOfSums(s *sums.Sums) (features.Map, error) {
	m := s.Features
	switch {
	case r.Form == Dual:
		return m, errors.New("the dual form needs the rows themselves, not their sums")
	case r.BalanceClasses:
		return m, errors.New("classes cannot be balanced once their rows are summed")
	case r.Features.Conv > 0:
		return m, errors.New("--conv needs the images themselves, not their sums")
	case r.Features.Standardize && m.Expands():
		return m, fmt.Errorf("%s is already expanded into polynomials, so its inputs cannot be standardized", s.Schema.Name)
	case r.Features.Divisor == 0 && r.Features.Order == 0 && !r.Features.Standardize:
		return m, nil
	}
	asked, err := r.Features.Fixed(s.Schema)
	if err != nil || !m.Expands() && !asked.Expands() {
		return asked, err
	}
	if r.Features.Divisor == 0 {
		asked.Scaling = m.Scaling
	}
	if asked.Order = cmp.Or(asked.Order, m.Order); !asked.Equal(m) {
		return m, fmt.Errorf("%s was summed with %w than these settings ask for", s.Schema.Name, sums.ErrOtherFeatures)
	}
	return m, nil
}

func (f *ridgeFit) primal(ctx context.Context, lambda float64) primal {
	p := primal{Ridge: f.Ridge, m: f.t.m, standardize: f.t.standardize, rows: f.t.data.Schema().Rows}
	p.Lambda, p.summer = &lambda, func(precision sums.Precision) (*sums.Sums, error) { return f.t.sum(ctx, precision) }
	return p
}

// primal is the system (XᵀX + λS²)W = XᵀY, where S holds the features' divisors.
// Scaling the penalty in place of the sums keeps exact sums exact.
type primal struct {
	Ridge
	summer      Summer
	m           features.Map
	standardize bool // m's scaling comes from the sums
	rows        int  // if they are known, and can be summed precisely
}

func (p primal) solve(fits []Fit) error {
	columns := fits[len(fits)-1].Columns
	var l ladder
	l = ladder{
		e: p.Engine, skipFloat64: p.rows >= columns/2 && isSmall(p.rows, columns) || p.hopeless(),
		build: func(precise bool) (*system, error) {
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
			l.unresolved = p.unresolved(s)
			return p.system(s, precise, fits), nil
		},
	}
	sizes := make([]int, len(fits))
	for i, fit := range fits {
		sizes[i] = fit.Columns
	}
	outcomes, err := l.climb(sizes...)
	for i, o := range outcomes {
		fits[i].Model, fits[i].Err = o.model, o.err
	}
	return err
}

// checkSums makes the checks that had to wait for the rows.
func (p primal) checkSums(s *sums.Sums) error {
	if p.standardize {
		p.m.Scaling = s.Standardization()
	}
	size, outputs := float64(p.m.Size()), float64(s.Outputs.Hi.Rows)
	return cmp.Or(needClasses(s.Schema, s.Classes), p.m.Check(),
		p.CheckMemory(bytesPerElement*size*size+96*size*outputs, fmt.Sprintf("ridge on %.0f features and %.0f outputs", size, outputs-1)))
}

// hopeless reports whether float64 is not worth a try. The powers of any input are
// ill-conditioned by a factor of three or more with each order, and by much more
// in practice; at a high order the sums come in double-double anyway.
func (p primal) hopeless() bool { return p.m.Stages().Degree() >= 16 && p.rows > 0 }

func (p primal) unresolved(s *sums.Sums) func(int, bool) error {
	return func(index int, overflow bool) error {
		where := featureName(s.Schema, p.m, max(index-p.constants(), 0))
		return &UnresolvedError{Where: where, Lambda: *p.Lambda, Overflow: overflow, Standard: p.Features.Standardize}
	}
}

// scratchSquare returns a matrix of order n with arbitrary elements.
func scratchSquare(n int, precise bool) (square ddmat.Matrix, release func()) {
	scratch := memory.Borrow(ddmat.Size(n, n, precise))
	return ddmat.Over(scratch.Data, n, n, precise), scratch.Release
}

func (p primal) system(s *sums.Sums, precise bool, fits []Fit) *system {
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

	sys := &system{b: ddmat.New(n, outputs, true), penalty: make([]float64, n), refinable: s.Precision > sums.Float64}
	sys.a, sys.release = scratchSquare(n, precise)
	s.GramAbout(e, sys.a.Slice(c, n, c, n), origin.Features, false)
	sys.b.Slice(c, n, 0, outputs).CopyFrom(cross.Slice(1, 1+outputs, 0, size), true)
	var squares dd.Float
	for k := range outputs {
		if squares = squares.Add(totals.At(1+k, 1)); c == 1 {
			sys.b.Set(0, k, totals.At(1+k, 0))
		}
		// Targets were rounded as they lay about their shift, which may be far from most of them.
		if summed := s.Outputs.Hi.At(1+k, 1); s.TargetShift != nil && summed > 0 {
			sys.cancelled = max(sys.cancelled, math.Sqrt(summed/max(totals.Hi.At(1+k, 1), doubleUnit*summed)))
		}
	}
	if c == 1 {
		sys.a.Set(0, 0, s.Weight())
		sys.a.Row(0).Slice(1, n).CopyFrom(cross.Row(0))
	}
	sys.summed = make([]float64, n)
	excess := roundingExcess(s.Precision, precise)
	for i := range n {
		penalty := dd.Of(*p.Lambda)
		if j := i - c; j >= 0 {
			// Scores cancel against the intercept by the ratio of a mean to its spread.
			if scatter := sys.a.Hi.At(i, i); origin.Features != nil && scatter > 0 && s.Precision == sums.Float64 {
				sys.leastGrowth = max(sys.leastGrowth, 4*math.Abs(origin.Features[j].Hi)*math.Sqrt(s.Weight().Hi/scatter))
			}
			_, divisor := scaling.At(j)
			penalty = penalty.Mul(dd.Product(divisor, divisor))
			sys.summed[i] = excess * s.Gram.Hi.At(j, j)
		}
		sys.a.Set(i, i, sys.a.At(i, i).Add(penalty))
		sys.penalty[i] = penalty.Hi
	}

	sys.model = func(solved solution) (*Model, error) {
		columns, m := solved.w.Hi.Rows, m
		for _, fit := range fits {
			if fit.Columns == columns {
				m.Order = fit.Order
			}
		}
		weights := ddmat.New(outputs, columns-c, solved.w.Precise())
		weights.CopyFrom(solved.w.Slice(c, columns, 0, outputs), true)
		for k := 0; scaling.Divisor != nil && k < outputs; k++ {
			workers.Kernels(e).MulAddPairs(weights.Row(k), ddvec.Vector{}, weights.Row(k), ddvec.Vector{Hi: scaling.Divisor})
		}
		objective := new(max(squares.Sub(solved.explained).Hi, 0))
		if solved.precision == sums.Float64 && *objective < 1e-9*squares.Hi {
			objective = nil // the fit is so close that only rounding is left of it
		}
		return p.model(parameters(RidgeName, s.Schema, m, s.Classes), s.Schema.Rows, ridgeSolution{
			solution: solved, form: Primal, weights: weights, constant: solved.w.Row(0), centre: origin, objective: objective,
			outputSize: math.Sqrt(squares.Hi / s.Weight().Hi / float64(outputs)),
		})
	}
	return sys
}
