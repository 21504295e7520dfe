package logistic

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/rescale"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// An objective is the weighted sum of a loss over rows in memory, for a linear
// model. Its point has a row for each class: the weights, and then the intercept.
type objective struct {
	*training.Run
	loss   loss
	rows   *training.Rows
	stored datasets.Block // the same rows, never shifted
	inputs *linalg.View   // what the features are powers of, if they are

	// The weights apply to (x − origin)/divisors.
	origin, divisors []float64
	shifted          bool     // rows.X has had origin taken from it
	outliers         outliers // if there are any, rows.X is shifted
}

// withObjective reads the rows once, and holds their features in memory until fit returns.
func withObjective(
	ctx context.Context, t *training.Run, l loss, fit func(*objective) (*Result, error),
) (*Result, error) {
	size := t.Map.Size()
	o := &objective{Run: t, loss: l, origin: make([]float64, size), divisors: make([]float64, size)}
	scaling := t.Map.Pending()
	for j := range size {
		o.origin[j], o.divisors[j] = scaling.At(j)
	}
	source := o.Data
	if stages := o.Map.Stages(); stages.Costly() || stages.OneHot() != nil {
		source = o.Map.Expanded(o.Engine, source)
	}
	var result *Result
	err := withRows(ctx, o.withinMemory(source), func(rows *datasets.Memory) (err error) {
		if err := o.holdFeatures(ctx, rows); err != nil {
			return err
		}
		o.stored = o.rows.Block
		o.setOrigin(o.origin, rescale.CentresFarFromZero(scaling))
		result, err = fit(o)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// holdFeatures checks the rows, and forms any powers of them.
func (o *objective) holdFeatures(ctx context.Context, rows *datasets.Memory) (err error) {
	o.rows, err = training.Hold(ctx, o.Engine, rows)
	if err != nil || !o.Map.Stages().Rounds() {
		return err
	}
	return o.holdPowers(ctx, o.Map.Expanded(o.Engine, rows).Schema())
}

// holdPowers replaces the rows with their powers. It keeps the inputs, from which double-double can
// form those again without rounding.
func (o *objective) holdPowers(ctx context.Context, expanded datasets.Schema) (err error) {
	n := o.rows.Len()
	if err := o.CheckMemory(budget.Dense(n, o.Map.Size()), fmt.Sprintf("iterating over %d rows", n)); err != nil {
		return err
	}
	o.inputs = new(o.rows.X)
	powers := o.rows.Block
	powers.X = o.Map.Expand(o.Engine, o.rows.X, nil)
	if !scoring.AllFinite(powers.X) {
		err := fmt.Errorf("the powers of the numbers in %s overflow float64", o.rows.Schema.Name)
		return option.Mends(err, option.Standardize, option.LowerOrder)
	}
	o.rows, err = training.Hold(ctx, o.Engine, datasets.InMemory(expanded, powers))
	return err
}

// withinMemory returns a source that fails as soon as its rows are too many to hold.
func (o *objective) withinMemory(source datasets.Source) datasets.Source {
	if _, held := source.(*datasets.Memory); held {
		return source
	}
	schema := source.Schema()
	return stream.Derive(source, schema, func() stream.Step {
		widest := 0
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			widest = max(widest, block.X.ElementSize())
			rows := max(schema.Rows, firstRow+block.Len())
			work := fmt.Sprintf("iterating over %d or more rows", rows)
			if err := o.CheckMemory(float64(rows)*float64(schema.Features*widest), work); err != nil {
				return err
			}
			return emit(block)
		}
	})
}

// setOrigin sets the origin. Taking it from each row as that is read is slower than taking its
// score from the intercept, but is needed if it is far from zero.
func (o *objective) setOrigin(origin []float64, far bool) {
	o.origin = origin
	o.shifted = far
	o.rows.X = o.stored.X
	if far {
		o.rows.X = o.stored.X.Shifted(origin)
	}
}

// centreOnMedians puts the origin among the rows. A mean would follow an outlier away from
// them, so it takes the medians of a sample.
func (o *objective) centreOnMedians() {
	columns := o.sampleColumns()
	far := false
	medians := make([]float64, columns.Rows)
	for j := range medians {
		column := columns.Row(j)
		slices.Sort(column)
		medians[j] = column[len(column)/2]
		interquartile := column[len(column)*3/4] - column[len(column)/4]
		far = far || rescale.FarFromZero(medians[j], cmp.Or(interquartile, o.divisors[j]))
	}
	o.setOrigin(medians, far && !o.stored.X.IsBytes())
}

// sampleColumns returns a few evenly spaced rows, with a row for each of their columns.
func (o *objective) sampleColumns() linalg.Dense {
	n := o.rows.Len()
	const sampleSize = 31 // enough for a rough median
	listed := make([]int, min(n, sampleSize))
	for i := range listed {
		listed[i] = i * n / len(listed)
	}
	var sample linalg.RowBuffer
	sample.Append(o.stored.X, listed)
	return sample.View().T().Clone()
}

// designMatrix returns the scaled features about the origin, and then a column of ones.
func (o *objective) designMatrix(precise bool) ddmat.Matrix {
	n, size := o.rows.Len(), len(o.origin)
	design := ddmat.New(n, size+1, precise)
	x := design.Slice(0, n, 0, size)
	if precise && o.inputs != nil {
		o.Map.Stages().ExpandDD(o.Engine, x, *o.inputs)
	} else {
		x.SetView(o.stored.X)
	}
	s := rescale.New(workers.Kernels(o.Engine), features.Scaling{Mean: o.origin, Divisor: o.divisors}, size)
	for i := range n {
		if precise {
			s.Apply(x.Row(i))
		} else {
			floats.Sub(x.Hi.Row(i), o.origin)
			floats.Div(x.Hi.Row(i), o.divisors)
		}
		design.Hi.Row(i)[size] = 1
	}
	return design
}

func (o *objective) errOverflow() error {
	return fmt.Errorf("%s: the squares of its numbers overflow float64; look for a wrong cell, or use smaller units",
		o.rows.Schema.Name)
}

// newPoint returns a point of zeros.
func (o *objective) newPoint() linalg.Dense {
	return o.point(make([]float64, o.rows.Outputs()*(len(o.origin)+1)))
}

// point returns a vector of all the parameters as a matrix.
func (o *objective) point(x []float64) linalg.Dense {
	return linalg.Dense{Rows: o.rows.Outputs(), Cols: len(o.origin) + 1, Stride: len(o.origin) + 1, Data: x}
}

// model returns the model at a point. Its intercepts are those at zero, or at the means of
// standardized inputs. If the origin is far from there, they need their low words.
func (o *objective) model(kind *scoring.Kind, at ddmat.Matrix, summary Result) (*Result, error) {
	backend, classes, size := workers.Kernels(o.Engine), at.Hi.Rows, len(o.origin)
	origin := ddmat.NewVector(size)
	copy(origin.Hi, o.origin)
	scaler := rescale.New(backend, o.Map.Pending(), size)
	scaler.Apply(origin)
	found, intercept := at.Slice(0, classes, 0, size), ddmat.NewVector(classes)
	for k := range classes {
		intercept.Set(k, at.At(k, size).Sub(backend.DotDD(found.Row(k), origin)))
	}

	cancelled := scoring.LargestAbsoluteDot(found.Hi, scaler.Extents(scoring.AsRow(origin.Hi)))
	roundedPowers := o.inputs != nil && !at.Precise()
	if roundedPowers && cancelled*ladder.Float64Unit > gapShare {
		err := fmt.Errorf("the powers of the numbers in %s lie so far from zero, beside their spread, that their "+
			"rounding spoils the scores", o.rows.Schema.Name)
		return nil, option.Mends(err, option.Standardize)
	}
	p := scoring.Define(kind, o.Data.Schema(), o.Map, o.rows.ClassNames)
	weights := ddmat.New(classes, size, at.Precise() || scoring.ScoresMayCancel(cancelled, size))
	weights.CopyFrom(found, false)
	p.SetWeights(weights, intercept, weights.Precise())
	model, err := scoring.New(p, o.Engine)
	summary.Model = model
	summary.Rows = o.rows.Len()
	return &summary, err
}

// addPenalty returns λ‖W‖², and adds its gradient. The intercepts have none.
func addPenalty(gradient, at linalg.Dense, lambda float64) (penalty float64) {
	for k := range at.Rows {
		weights := at.Row(k)[:at.Cols-1]
		penalty += lambda * floats.Dot(weights, weights)
		floats.AddScaled(gradient.Row(k)[:len(weights)], 2*lambda, weights)
	}
	return penalty
}

// totalWeight returns the weight of all the rows.
func (o *objective) totalWeight() float64 { return o.rows.Sums.Weight().Hi }
