package ridge

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/reread"
	"github.com/mnistridge/mnistridge/metrics"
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
	r.Engine.Cancel = ctx.Done()
	data = reread.Checked(data)
	m, count, err := r.learnConvolution(ctx, data)
	if err != nil {
		return Fit{}, err
	}
	rows := m.Expanded(r.Engine, data)
	held := budget.HeldConvolution(count, m.Size(), m.Inputs) <= min(maxHeldFeatures, r.MemoryLimit()/2)
	if held {
		rows, err = m.Stages().Hold(ctx, r.Engine, data, count)
		if err != nil {
			return Fit{}, err
		}
	}

	r.Features = features.Spec{} // the rows are features already
	f, err := r.begin(ctx, rows, []int{0}, nil)
	if err != nil {
		return Fit{}, err
	}
	defer f.run.Release()
	fit, err := f.fitWithLambda(ctx, r.Lambda)
	if err != nil {
		return Fit{}, err
	}
	classes := fit.Model.Classes
	if held && budget.Limit(r.MaxMemory).CheckScores(1, len(classes)) == nil {
		scores, err := scoring.Evaluate(ctx, []*scoring.Model{fit.Model}, rows, metrics.KeepUsual)
		if err != nil {
			return Fit{}, err
		}
		fit.Train = &scores[0]
	}

	// The same weights make a model of the images.
	d := scoring.Define(scoring.Linear, data.Schema(), m, classes)
	d.Weights, d.Intercept = fit.Model.Weights, fit.Model.Intercept
	fit.Model, err = scoring.New(d, r.Engine)
	return fit, err
}

// learnConvolution returns the feature map and the number of images. It first refuses a fit that is too large in
// either form.
func (r Settings) learnConvolution(ctx context.Context, data datasets.Source) (m features.Map, count int, err error) {
	m, err = r.Features.Fixed(data.Schema())
	if err != nil {
		return m, 0, err
	}
	count, err = datasets.Count(ctx, data)
	if err != nil {
		return m, 0, err
	}
	smallerSystem := Fit{Columns: min(count, m.Size()), Form: Primal}
	if err := r.checkSize(smallerSystem, count); err != nil {
		return m, 0, err
	}
	m, err = r.Features.Learn(ctx, r.Engine, data)
	return m, count, err
}

// fitWithLambda fits at the given λ. If that is nil, the default is taken relative to the features' size.
func (f *fitting) fitWithLambda(ctx context.Context, lambda *float64) (Fit, error) {
	if lambda == nil {
		diagonal, err := f.meanDiagonal(ctx)
		if err != nil {
			return Fit{}, err
		}
		lambda = new(DefaultLambda * diagonal)
	}
	fits, err := f.eachLambda(ctx, []float64{*lambda})
	if err != nil {
		return Fit{}, err
	}
	return fits[0], fits[0].Err
}

// meanDiagonal returns the mean of the centred XᵀX's diagonal. A constant column
// counts as one of unit variance, so the mean is never zero.
func (f *fitting) meanDiagonal(ctx context.Context) (float64, error) {
	var spread features.Scaling
	var weight float64
	if f.fits[0].Form == Primal {
		s, err := f.run.Sum(ctx, sums.Float64)
		if err != nil {
			return 0, err
		}
		spread = s.Standardization()
		weight = s.Weight().Hi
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
