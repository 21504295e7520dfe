package ridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// A Summer returns the sums of some rows, to at least the given precision.
type Summer func(sums.Precision) (*sums.Sums, error)

// FitSummer is [Settings.Fit] in the primal form, for rows that are already summed.
func (r Settings) FitSummer(ctx context.Context, summer Summer) (Fit, error) {
	r.Engine.Cancel = ctx.Done()
	summer = inOwnEncoding(r.Engine, summer)
	s, err := summer(sums.Float64)
	if err != nil {
		return Fit{}, err
	}
	r, err = r.withDefaults(s.Features.Order)
	if err != nil {
		return Fit{}, err
	}
	m, err := r.scalingOfSums(s)
	if err != nil {
		return Fit{}, err
	}
	fits := []Fit{{Order: m.Order, Columns: m.Size() + r.constants(), Form: Primal}}
	if err := r.checkSize(fits[0], 0); err != nil {
		return Fit{}, err
	}
	p := primal{Settings: r, summer: summer, m: m, standardize: r.Features.Standardize && m.IsLinear()}
	if s.Precision > sums.Float64 {
		p.rows = s.Schema.Rows
	}
	err = p.solve(fits)
	if err := cmp.Or(ctx.Err(), err, fits[0].Err); err != nil {
		return Fit{}, err
	}
	fits[0].measure(s)
	return fits[0], nil
}

// measure sets a fit's means and spreads from its sums.
func (f *Fit) measure(s *sums.Sums) {
	f.Means = make([]float64, len(s.Shift))
	for j, mean := range s.Mean(0) {
		f.Means[j] = mean.Hi
	}
	ofFeatures, ofTargets := s.Variances()
	f.Spreads = deviations(ofFeatures)
	if len(ofTargets) > 1 {
		f.TargetSpreads = deviations(ofTargets)
	}
}

// deviations turns variances into standard deviations, in place.
func deviations(variances []float64) []float64 {
	for j, variance := range variances {
		variances[j] = math.Sqrt(max(variance, 0))
	}
	return variances
}

// inOwnEncoding returns a summer whose sums are settled, and have the encoding that their rows would learn.
// That is taken from the first sums, so that every precision has the same. It is safe for concurrent use
// if the given summer is.
func inOwnEncoding(e linalg.Engine, summer Summer) Summer {
	recoded := func(precision sums.Precision, like *sums.Sums) (*sums.Sums, error) {
		s, err := summer(precision)
		if err != nil {
			return nil, err
		}
		if s, err = s.Settle(e); err != nil {
			return nil, err
		}
		return s.Recode(e, cmp.Or(like, s).Encoding())
	}
	first := parallel.OnceValues(func() (*sums.Sums, error) { return recoded(sums.Float64, nil) })
	precise := parallel.OnceValues(func() (*sums.Sums, error) {
		like, _ := first()
		return recoded(sums.DoubleDouble, like)
	})
	return func(precision sums.Precision) (*sums.Sums, error) {
		if s, err := first(); err != nil || s.Precision >= precision { // the first sums may be exact
			return s, err
		}
		return precise()
	}
}

// scalingOfSums returns the sums' map, with any divisor that the settings add.
func (r Settings) scalingOfSums(s *sums.Sums) (features.Map, error) {
	m := s.Features
	switch {
	case r.Form == Dual:
		return m, errors.New("the dual form needs the rows themselves, not their sums")
	case r.BalanceClasses:
		return m, errors.New("classes cannot be balanced once their rows are summed")
	case r.Features.Conv > 0:
		return m, errors.New("convolution features need the images themselves, not their sums")
	case r.Features.Standardize && !m.IsLinear():
		return m, fmt.Errorf("%s is already expanded into polynomials, so its inputs cannot be standardized",
			s.Schema.Name)
	case r.Features.Divisor == 0 && r.Features.Order == 0 && !r.Features.Standardize:
		return m, nil
	}
	asked, err := r.Features.Fixed(s.Schema)
	if err != nil {
		return asked, err
	}
	asked.Encoding = m.Encoding
	if m.IsLinear() && asked.IsLinear() {
		return asked, nil // plain sums can still take any divisor
	}
	// Expanded sums cannot change, so the settings may only repeat what they have.
	if r.Features.Divisor == 0 {
		asked.Scaling = m.Scaling
	}
	asked.Order = cmp.Or(asked.Order, m.Order)
	if !asked.Equal(m) {
		return m, fmt.Errorf("%s was summed with %w than these settings ask for", s.Schema.Name, sums.ErrOtherFeatures)
	}
	return m, nil
}
