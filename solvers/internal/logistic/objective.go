package logistic

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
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

// newObjective holds the rows' features in memory.
func newObjective(ctx context.Context, t *training.Run, l loss) (*objective, error) {
	size := t.Map.Size()
	o := &objective{Run: t, loss: l, origin: make([]float64, size), divisors: make([]float64, size)}
	if err := o.holdFeatures(ctx); err != nil {
		return nil, err
	}
	o.stored = o.rows.Block
	for j := range size {
		o.origin[j], o.divisors[j] = t.Map.Pending().At(j)
	}
	o.setOrigin(o.origin, rescale.CentresFarFromZero(t.Map.Pending()))
	return o, nil
}

// holdFeatures reads the rows, once.
func (o *objective) holdFeatures(ctx context.Context) error {
	source := o.Data
	if o.Map.Stages().Costly() {
		source = o.Map.Expanded(o.Engine, source)
	}
	rows, err := datasets.Load(ctx, o.withinMemory(source), math.MaxInt)
	if err != nil {
		return err
	}
	if o.rows, err = training.Hold(ctx, o.Engine, rows); err != nil || !o.Map.Stages().Rounds() {
		return err
	}

	n, powers := o.rows.Len(), o.rows.Block
	if err := o.CheckMemory(8*float64(n)*float64(o.Map.Size()), fmt.Sprintf("iterating over %d rows", n)); err != nil {
		return err
	}
	o.inputs, powers.X = new(o.rows.X), o.Map.Expand(o.Engine, o.rows.X, nil)
	if !scoring.AllFinite(powers.X) {
		err := fmt.Errorf("the powers of the numbers in %s overflow float64", rows.Schema().Name)
		return option.Mends(err, option.Standardize, option.LowerOrder)
	}
	o.rows, err = training.Hold(ctx, o.Engine, datasets.InMemory(o.Map.Expanded(o.Engine, rows).Schema(), powers))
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
	o.origin, o.shifted, o.rows.X = origin, far, o.stored.X
	if far {
		o.rows.X = o.stored.X.Shifted(origin)
	}
}

// centreOnMedians puts the origin among the rows. A mean would follow an outlier away from
// them, so it takes the medians of a sample.
func (o *objective) centreOnMedians() {
	columns, far := o.sampleColumns(), false
	medians := make([]float64, columns.Rows)
	for j := range medians {
		column := columns.Row(j)
		slices.Sort(column)
		medians[j] = column[len(column)/2]
		quartiles := column[len(column)*3/4] - column[len(column)/4]
		far = far || rescale.FarFromZero(medians[j], cmp.Or(quartiles, o.divisors[j]))
	}
	o.setOrigin(medians, far && !o.stored.X.IsBytes())
}

// sampleColumns returns a few evenly spaced rows, with a row for each of their columns.
func (o *objective) sampleColumns() linalg.Dense {
	n := o.rows.Len()
	listed := make([]int, min(n, 31))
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

// affordsGram reports whether a Gram matrix of the given order fits in memory, and
// costs less than the iterations that it is likely to save.
func (o *objective) affordsGram(order int, bytes float64) bool {
	return order <= 1000*o.rows.Outputs() && bytes <= o.MemoryLimit()
}

// model returns the model at a point. Its intercepts are those at zero, or at the means of
// standardized inputs. If the origin is far from there, they need their low words.
func (o *objective) model(kind *scoring.Kind, at ddmat.Matrix, summary Result) (*Result, error) {
	backend, classes, size := workers.Kernels(o.Engine), at.Hi.Rows, len(o.origin)
	origin := ddmat.NewVector(size)
	copy(origin.Hi, o.origin)
	scaler := rescale.New(backend, o.Map.Pending(), size)
	scaler.Apply(origin)
	weights, intercept := ddmat.New(classes, size, true), ddmat.NewVector(classes)
	weights.CopyFrom(at.Slice(0, classes, 0, size), false)
	for k := range classes {
		intercept.Set(k, at.At(k, size).Sub(backend.DotPairs(weights.Row(k), origin)))
	}

	cancelled := scoring.LargestAbsoluteDot(weights.Hi, scaler.Extents(scoring.AsRow(origin.Hi)))
	if o.inputs != nil && !at.Precise() && cancelled*ladder.Float64Unit > gapShare {
		err := fmt.Errorf("the powers of the numbers in %s lie so far from zero, beside their spread, that their "+
			"rounding spoils the scores", o.rows.Schema.Name)
		return nil, option.Mends(err, option.Standardize)
	}
	p := scoring.Define(kind, o.Data.Schema(), o.Map, o.rows.ClassNames)
	p.SetWeights(weights, intercept, at.Precise() || scoring.ScoresMayCancel(cancelled, size))
	model, err := scoring.New(p, o.Engine)
	summary.Model, summary.Rows = model, o.rows.Len()
	return &summary, err
}
