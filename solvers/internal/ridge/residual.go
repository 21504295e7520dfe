package ridge

import (
	"iter"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// refiningPays reports whether a pass in double-double, with its d products for each row and
// output, costs well below the d²/2 of XᵀX.
func refiningPays(columns, outputs int) bool { return columns >= 5*(outputs+1) }

// A residualPass finds Xᵀw(Y − XW), for rows and outputs that are measured from the origin.
// Its matrices have a row for each column of W. The last has no target, and so counts its Y as zero.
type residualPass struct {
	*normalEquations
	precise      bool
	centre       []float64    // the high words of the features' origin
	targetCentre []float64    // and of real-valued targets'
	weights      linalg.Dense // Wᵀ, without any constant
	offsets      []float64    // the part of Y − XW that is the same for every row

	residualSums
}

// residualSums are sums over rows of their residuals r, times their weights w.
type residualSums struct {
	cross  ddmat.Matrix // Σ w·r·x; x is less the centre unless the pass is precise
	totals []dd.Float   // Σ w·r
	loss   dd.Float     // Σ w·r², over the true outputs
}

func newResidualSums(outputs, size int) residualSums {
	return residualSums{cross: ddmat.New(outputs, size, true), totals: make([]dd.Float, outputs)}
}

// residuals returns the way to take the system's residuals from the rows.
func (q *normalEquations) residuals(penalty []float64) ladder.Residuals {
	return func(dst, w linalg.Dense, precise bool) (dd.Float, error) {
		p := q.newResidualPass(w, precise)
		if err := datasets.Each(q.reader.ctx, q.reader.run.Data, p.addBlock); err != nil {
			return dd.Float{}, err
		}
		objective := p.loss
		for i := range w.Rows {
			for k, weight := range w.Row(i) {
				dst.Row(i)[k] = p.about(i, k).Sub(dd.Product(penalty[i], weight)).Hi
				if k < w.Cols-1 {
					objective = objective.Add(dd.Of(penalty[i] * weight * weight))
				}
			}
		}
		return q.squares.Sub(objective), nil
	}
}

func (q *normalEquations) newResidualPass(w linalg.Dense, precise bool) *residualPass {
	size, first := q.m.Size(), q.constants()
	p := &residualPass{
		normalEquations: q, precise: precise, residualSums: newResidualSums(w.Cols, size),
		centre: make([]float64, size), offsets: make([]float64, w.Cols),
		weights: w.Slice(first, w.Rows, 0, w.Cols).View().T().Clone(),
	}
	lows := make([]float64, size)
	for j := range size {
		p.centre[j], lows[j] = p.featureOrigin(j).Hi, p.featureOrigin(j).Lo
	}
	for k := range p.offsets {
		p.offsets[k] = floats.Dot(lows, p.weights.Row(k))
		if first > 0 {
			p.offsets[k] -= w.At(0, k)
		}
	}
	p.targetCentre = make([]float64, len(q.sums.TargetShift))
	for k, origin := range q.origin.Targets {
		if k < len(p.targetCentre) { // a target may lie far from zero, so this is taken from it first
			p.targetCentre[k] = origin.Hi
			origin = dd.Of(origin.Lo)
		}
		p.offsets[k] -= origin.Hi
	}
	return p
}

func (p *residualPass) featureOrigin(j int) dd.Float {
	if p.origin.Features == nil {
		return dd.Float{}
	}
	return p.origin.Features[j]
}

// about returns row i and column k of Xᵀw(Y − XW), once every row is summed.
func (p *residualPass) about(i, k int) dd.Float {
	j := i - p.constants()
	if j < 0 {
		return p.totals[k]
	}
	left := p.featureOrigin(j) // what is still to be taken from x
	if !p.precise {
		left = dd.Of(left.Lo)
	}
	return p.cross.At(k, j).Sub(left.Mul(p.totals[k]))
}

// addBlock shares out a block's rows. The tasks and the order of their sums do not depend on the threads.
func (p *residualPass) addBlock(block datasets.Block, _ int) error {
	outputs := indices.Of(block.Classes, p.sums.Classes)
	for i, label := range block.Labels {
		if outputs[label] < 0 && block.Weight(i) > 0 {
			return stream.Changed(p.sums.Schema)
		}
	}
	batch := max(batchCells/len(p.centre)&^7, 16)
	taskRows := 16 * batch
	var turns parallel.Turns
	workers.Of(p.Engine).Run((block.Len()+taskRows-1)/taskRows, func(tasks iter.Seq[int]) {
		var worker *residualWorker
		for task := range tasks {
			if worker == nil {
				worker = p.newWorker(batch, outputs)
			}
			for part := range block.Slice(task*taskRows, min((task+1)*taskRows, block.Len())).Parts(batch) {
				worker.add(part)
			}
			turns.Take(task, worker.drain)
		}
	})
	return nil
}

// batchCells is how many cells stay in the L2 cache as float64, between their two products.
const batchCells = 48 << 10

// A residualWorker sums a batch of rows at a time.
type residualWorker struct {
	pass    *residualPass
	engine  linalg.Engine
	outputs []int        // of each of the block's classes
	x, r    ddmat.Matrix // their low words stay zero
	residualSums
}

func (p *residualPass) newWorker(batch int, outputs []int) *residualWorker {
	count, size := p.weights.Rows, p.weights.Cols
	return &residualWorker{
		pass: p, engine: workers.Alone(p.Engine), outputs: outputs, residualSums: newResidualSums(count, size),
		x: ddmat.New(batch, size, p.precise), r: ddmat.New(batch, count, p.precise),
	}
}

func (w *residualWorker) add(rows datasets.Block) {
	p := w.pass
	x, r := w.x.Slice(0, rows.Len(), 0, p.weights.Cols), w.r.Slice(0, rows.Len(), 0, p.weights.Rows)
	x.Hi.CopyFrom(rows.X.Shifted(p.centre))
	w.engine.MulAdd(r.Hi, -1, x.Hi.View(), p.weights.View().T(), 0)
	for i := range rows.Len() {
		w.complete(r.Hi.Row(i), &rows, i)
	}
	if !p.precise {
		w.engine.MulAdd(w.cross.Hi, 1, r.Hi.View().T(), x.Hi.View(), 1)
		return
	}
	// An error in r passes through X, and grows only by √κ. One in this product would grow by κ.
	x.Hi.CopyFrom(rows.X)
	ddmat.MulAdd(w.engine, ddmat.Product{C: w.cross, A: r, B: x, Sign: 1})
}

// complete turns row i's −xW into its residuals, times its weight.
func (w *residualWorker) complete(r []float64, rows *datasets.Block, i int) {
	weight := 1.0
	if rows.Weights != nil {
		weight = rows.Weights[i]
	}
	if weight == 0 {
		clear(r)
		return
	}
	floats.Add(r, w.pass.offsets)
	outputs := r[:len(r)-1]
	if rows.Labels != nil {
		outputs[w.outputs[rows.Labels[i]]]++
	} else {
		for k, y := range rows.Targets.Row(i) {
			outputs[k] += y - w.pass.targetCentre[k]
		}
	}
	w.loss.Hi += weight * floats.Dot(outputs, outputs)
	for k := range r {
		r[k] *= weight
		total := dd.Sum(w.totals[k].Hi, r[k])
		w.totals[k] = dd.Float{Hi: total.Hi, Lo: total.Lo + w.totals[k].Lo}
	}
}

// drain moves the worker's sums to the pass.
func (w *residualWorker) drain() {
	p := w.pass
	for k, total := range w.totals {
		workers.Kernels(w.engine).AddDD(p.cross.Row(k), w.cross.Row(k))
		p.totals[k] = p.totals[k].Add(dd.Sum(total.Hi, total.Lo))
	}
	p.loss = p.loss.Add(w.loss)
	clear(w.cross.Hi.Data)
	clear(w.cross.Lo.Data)
	clear(w.totals)
	w.loss = dd.Float{}
}
