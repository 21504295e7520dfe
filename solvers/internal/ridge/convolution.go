package ridge

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// maxHeldFeatures is the most bytes of convolution features that a fit keeps.
const maxHeldFeatures = 512 << 20

// fitConvolution is ridge on the convolution's features as if they were the rows.
// They cost more to form than to sum, so if they are few enough to keep, the
// training rows are scored here too.
func (r Settings) fitConvolution(ctx context.Context, data datasets.Source) (Fit, error) {
	if data == nil {
		return Fit{}, datasets.ErrNoData
	}
	r.Engine.Cancel, data = ctx.Done(), reread.Checked(data)
	m, err := r.Features.Fixed(data.Schema())
	if err != nil {
		return Fit{}, err
	}
	count, err := datasets.Count(ctx, data)
	if side := min(count, m.Size()); err == nil {
		err = r.checkSize(Fit{Columns: side, Form: Primal}, count)
	}
	if err == nil {
		m, err = r.Features.Learn(ctx, r.Engine, data)
	}
	if err != nil {
		return Fit{}, err
	}
	rows, held := m.Expanded(r.Engine, data), float64(count)*float64(m.Size()+4*m.Inputs) <= min(maxHeldFeatures, r.MemoryLimit()/2)
	if held {
		if rows, err = m.Stages().Hold(ctx, r.Engine, data, count); err != nil {
			return Fit{}, err
		}
	}

	r.Features = features.Spec{}
	f, err := r.begin(ctx, rows, []int{0}, nil)
	if err != nil {
		return Fit{}, err
	}
	defer f.t.Release()
	lambda := *f.Lambda
	if r.Lambda == nil {
		diagonal, err := f.meanDiagonal(ctx)
		if lambda *= diagonal; err != nil {
			return Fit{}, err
		}
	}
	fits, err := f.eachLambda(ctx, []float64{lambda})
	if err != nil {
		return Fit{}, err
	} else if fits[0].Err != nil {
		return Fit{}, fits[0].Err
	}
	fit := fits[0]
	classes := fit.Model.Classes
	if held && budget.Limit(r.MaxMemory).CheckScores(1, len(classes)) == nil {
		scores, err := scoring.Evaluate(ctx, []*scoring.Model{fit.Model}, rows, true)
		if err != nil {
			return Fit{}, err
		}
		fit.Train = &scores[0]
	}
	d := scoring.Define(scoring.Linear, data.Schema(), m, classes)
	d.Weights, d.Intercept = fit.Model.Weights, fit.Model.Intercept
	fit.Model, err = scoring.New(d, r.Engine)
	return fit, err
}

// meanDiagonal returns the mean of the centred XᵀX's diagonal. A constant column
// counts as one of unit variance, so the mean is never zero.
func (f *fitting) meanDiagonal(ctx context.Context) (float64, error) {
	var spread features.Scaling
	var weight float64
	if f.fits[0].Form == Primal {
		s, err := f.t.Sum(ctx, sums.Float64)
		if err != nil {
			return 0, err
		}
		spread, weight = s.Standardization(), s.Weight().Hi
	} else {
		m, err := features.Spec{Standardize: true}.Learn(ctx, f.Engine, f.rows)
		if err != nil {
			return 0, err
		}
		for i := range f.rows.Schema().Rows {
			weight += f.rows.All().Weight(i)
		}
		spread = m.Scaling
	}
	return weight * floats.Dot(spread.Divisor, spread.Divisor) / float64(len(spread.Divisor)), nil
}
