package solvers

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

// A loss sets each row's loss, and replaces its scores with the loss's derivatives.
// The rows of scores have no gaps between them.
type loss func(backend *kernels.Backend, losses []float64, scores linalg.Dense, classes []int)

// An objective is the weighted sum of a loss over rows in memory, for a linear
// model. Its point has a row for each class: the weights, and then the intercept.
type objective struct {
	*training
	rows *heldRows
	loss loss
	// The weights apply to (x − origin)/divisors.
	origin, divisors []float64
	shifted          bool // rows.X has had origin taken from it
	raw              linalg.Dense
}

// newObjective holds the rows' features in memory.
func newObjective(ctx context.Context, t *training, l loss) (*objective, error) {
	size := t.m.Size()
	source := t.m.Expanded(t.Engine, t.data)
	rows, inMemory := source.(*datasets.Memory)
	if !inMemory {
		first, err := datasets.Head(ctx, source, 1)
		if err != nil {
			return nil, err
		}
		rowBytes := float64(size * first.All().X.Kind().Size())
		limit := int(min(t.memoryLimit()/rowBytes, 1<<30))
		if rows, err = datasets.Load(ctx, source, limit); err != nil {
			return nil, err
		} else if rows == nil {
			count := max(source.Schema().Rows, limit+1)
			return nil, t.CheckMemory(rowBytes*float64(count), fmt.Sprintf("iterating over %d or more rows", count))
		}
	}
	if t.m.Order > 0 && !allFinite(rows.All().X) {
		return nil, fmt.Errorf("the powers of the numbers in %s overflow float64; use --scale standard or a lower --order", rows.Schema().Name)
	}
	held, err := hold(ctx, t.Engine, rows)
	if err != nil {
		return nil, err
	}
	o := &objective{
		training: t, rows: held, loss: l,
		origin: make([]float64, size), divisors: make([]float64, size), raw: linalg.NewDense(held.outputs(), size+1),
	}
	for j := range size {
		o.origin[j], o.divisors[j] = t.m.Pending().At(j)
	}
	return o, nil
}

// point returns a vector of all the parameters as a matrix.
func (o *objective) point(x []float64) linalg.Dense {
	return linalg.Dense{Rows: o.raw.Rows, Cols: o.raw.Cols, Stride: o.raw.Cols, Data: x}
}

// evaluate returns the objective at a point, and sets its gradient.
func (o *objective) evaluate(gradient, at linalg.Dense) (value float64) {
	size, intercept := len(o.origin), make([]float64, at.Rows)
	weights := o.raw.Slice(0, at.Rows, 0, size)
	for k := range intercept {
		floats.DivTo(weights.Row(k), at.Row(k)[:size], o.divisors)
		if intercept[k] = at.At(k, size); !o.shifted {
			intercept[k] -= floats.Dot(weights.Row(k), o.origin)
		}
	}

	// Runs of a fixed length, added in order, give the same bits on any threads.
	const run = 960
	clear(gradient.Data)
	var turns parallel.Turns
	n := o.rows.Len()
	o.Engine.Team().For((n+run-1)/run, func(task int) {
		scratch := memory.Borrow(len(gradient.Data))
		defer scratch.Release()
		sum := o.sumRun(o.point(scratch.Data), weights, intercept, task*run, min((task+1)*run, n))
		turns.Take(task, func() {
			floats.Add(gradient.Data, scratch.Data)
			value += sum
		})
	})

	for k := range gradient.Rows {
		row := gradient.Row(k)[:size]
		if !o.shifted {
			floats.AddScaled(row, -gradient.At(k, size), o.origin)
		}
		floats.Div(row, o.divisors)
	}
	return value
}

// sumRun returns the loss of rows [from, to), and sets its gradient.
func (o *objective) sumRun(gradient, weights linalg.Dense, intercept []float64, from, to int) float64 {
	e, classes, size := linalg.Engine{Backend: o.Engine.Backend, Threads: 1}, weights.Rows, weights.Cols
	rows := to - from
	scratch := memory.Borrow(classes + rows + rows*classes)
	defer scratch.Release()
	totals, losses := scratch.Data[:classes], scratch.Data[classes:][:rows]
	scores := linalg.Dense{Rows: rows, Cols: classes, Stride: classes, Data: scratch.Data[classes+rows:]}
	x := o.rows.X.Slice(from, to, 0, size)
	affine(e, scores, x, weights.View(), intercept)
	o.loss(e.Kernels(), losses, scores, o.rows.class[from:to])
	for i := 0; o.rows.Weights != nil && i < rows; i++ {
		floats.Scale(o.rows.Weights[from+i], scores.Row(i))
		losses[i] *= o.rows.Weights[from+i]
	}
	clear(totals)
	e.AddRows(asRow(totals), scores.View(), nil)
	e.Mul(gradient.Slice(0, classes, 0, size), scores.View().T(), x)
	for k, total := range totals {
		gradient.Row(k)[size] = total
	}
	return floats.Sum(losses)
}

// model returns the model at a point.
func (o *objective) model(method string, at linalg.Dense, summary Summary) (*Model, error) {
	size := len(o.origin)
	p := parameters(method, o.data.Schema(), o.m, o.rows.classes)
	p.Weights, p.Intercept = at.Slice(0, at.Rows, 0, size).View().Clone(), make([]float64, at.Rows)
	for k := range p.Intercept {
		p.Intercept[k] = at.At(k, size)
		for j, origin := range o.origin {
			mean, _ := o.m.Pending().At(j)
			p.Intercept[k] -= at.At(k, j) * (origin - mean) / o.divisors[j]
		}
	}
	summary.Rows, summary.Objective = o.rows.Len(), new(summary.History[len(summary.History)-1])
	return newModel(p, o.Engine, summary)
}
