package reference

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mnistridge/mnistridge/datasets"
)

// each calls visit with batches of rows, less the centre, and their weights.
func (p Problem) each(ctx context.Context, centre []float64, visit func(rows *mat.Dense, weights []float64)) error {
	size, classes := p.Rows.Schema().Features, map[string]int{}
	for k, name := range p.Classes {
		classes[name] = k
	}
	batch := mat.NewDense(max(1<<17/len(centre), 1), len(centre), nil)
	return datasets.Each(ctx, p.Rows, func(block datasets.Block, _ int) error {
		for part := range block.Parts(batch.RawMatrix().Rows) {
			x, weights := part.X.Clone(), make([]float64, part.Len())
			for i := range weights {
				row := batch.RawRowView(i)
				clear(row[copy(row, x.Row(i)):])
				if p.Scaling.Mean != nil {
					floats.Sub(row[:size], p.Scaling.Mean)
				}
				if p.Scaling.Divisor != nil {
					floats.Div(row[:size], p.Scaling.Divisor)
				}
				if p.Penalized {
					row[size] = 1
				}
				if part.Labels != nil {
					row[size+1+classes[part.Classes[part.Labels[i]]]] = 1
				} else {
					copy(row[size+1:], part.Targets.Row(i))
				}
				floats.Sub(row, centre)
				weights[i] = part.Weight(i)
			}
			visit(batch.Slice(0, len(weights), 0, len(centre)).(*mat.Dense), weights)
			if ctx.Err() != nil {
				break
			}
		}
		return nil
	})
}

// moments are the rows' total weight, and each column's mean and mean square.
// They are left at zero unless the intercept is free.
type moments struct {
	weight           float64
	mean, meanSquare []float64
}

func (p Problem) moments(ctx context.Context, width int) (m moments, err error) {
	m.mean, m.meanSquare = make([]float64, width), make([]float64, width)
	if !p.Free {
		return m, nil
	}
	err = p.each(ctx, make([]float64, width), func(rows *mat.Dense, weights []float64) {
		for i, weight := range weights {
			row := rows.RawRowView(i)
			floats.AddScaled(m.mean, weight, row)
			floats.AddScaled(m.meanSquare, weight, floats.MulTo(row, row, row))
			m.weight += weight
		}
	})
	floats.Scale(1/m.weight, m.mean)
	floats.Scale(1/m.weight, m.meanSquare)
	return m, err
}

// eachWeighted is each, with every row multiplied by the root of its weight.
func (p Problem) eachWeighted(ctx context.Context, centre []float64, visit func(*mat.Dense)) error {
	return p.each(ctx, centre, func(rows *mat.Dense, weights []float64) {
		for i, weight := range weights {
			floats.Scale(math.Sqrt(weight), rows.RawRowView(i))
		}
		visit(rows)
	})
}

// all returns every weighted row, above spare rows of zeros.
func (p Problem) all(ctx context.Context, centre []float64, rows, spare int) (*mat.Dense, error) {
	all, top := mat.NewDense(rows+spare, len(centre), nil), 0
	return all, p.eachWeighted(ctx, centre, func(batch *mat.Dense) {
		copied, _ := all.Slice(top, rows+spare, 0, len(centre)).(*mat.Dense).Copy(batch)
		top += copied
	})
}
