package ridge

import (
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/rounding"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
	"github.com/mnistridge/mnistridge/sums"
)

// This file has the ladder's first rung. Its XᵀX is summed in float32, and only guides a refinement.

// A rowReader lets the primal form go back to its rows.
type rowReader struct {
	ctx context.Context
	run *training.Run
}

// A sample of so many rows for each column has a least eigenvalue within about four times that of all the rows.
const sampleRowsPerColumn = 4

// singlePays reports whether float32 saves more than a sample and a pass of refinement cost. It halves the
// d²/2 products for each row, and a pass adds 2d for each output, less efficiently.
func singlePays(rows, columns, outputs int) bool {
	const leastOutputs = 8 // for fewer, a pass is bound by memory
	return columns >= 20*max(outputs, leastOutputs) && rows >= 8*sampleRowsPerColumn*columns
}

var errNotSingle = errors.New("the rows do not suit float32")

// singleSystem returns the system for the first rung, or nil if the first block shows that the rows do not suit it.
func (p primal) singleSystem(fits []Fit) (*ladder.System, error) {
	run := p.reader.run
	if !singlePays(p.rows, p.m.Size(), 1) {
		return nil, nil
	}
	gram, release := scratchSquare(p.m.Size(), false)
	defer release()
	var shift []float64
	summing := stream.Derive(run.Data, run.Data.Schema(), func() stream.Step {
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) (err error) {
			if firstRow == 0 {
				if shift, err = p.judgeSample(gram, block); err != nil {
					return err
				}
			}
			addSingleGram(p.Engine, gram, block, shift, float64(min(firstRow, 1)))
			return emit(block)
		}
	})
	options := sums.Options{Engine: p.Engine, Features: &p.m, Precision: sums.Float64, NoGram: true}
	s, err := sums.Of(p.reader.ctx, summing, options)
	if errors.Is(err, errNotSingle) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	attachGram(p.Engine, s, gram, shift)
	if p.standardize { // the divisors are part of the model, so they may not come from this XᵀX
		if err := run.LearnFeatures(p.reader.ctx); err != nil {
			return nil, err
		}
		p.m, p.standardize = run.Map, false // in this rung's own copy of p
	}
	if err := p.checkSums(s); err != nil {
		return nil, err
	}
	sys := p.system(s, false, fits)
	if sys.Rows == nil { // later blocks brought many more classes
		sys.Release()
		return nil, nil
	}
	return sys, nil
}

// judgeSample returns the mean of a block's first rows, or errNotSingle unless their own system is well
// enough conditioned. It overwrites gram.
func (p primal) judgeSample(gram ddmat.Matrix, block datasets.Block) (mean []float64, err error) {
	size := p.m.Size()
	if !rounding.IsNarrowFloat(block.X) || !singlePays(p.rows, size, len(block.Classes)+block.Targets.Cols) {
		return nil, errNotSingle
	}
	sample := block.Slice(0, min(block.Len(), sampleRowsPerColumn*size))
	total := linalg.NewDense(1, size)
	p.Engine.AddRows(total, sample.X, nil)
	mean = total.Data
	for j := range mean {
		mean[j] /= float64(sample.Len())
	}
	addSingleGram(p.Engine, gram, sample, mean, 0)

	sys := &ladder.System{A: gram, Penalty: make([]float64, size)}
	share := float64(sample.Len()) / float64(p.rows)
	for j := range size {
		_, divisor := p.m.Pending().At(j)
		sys.Penalty[j] = share * *p.Lambda * divisor * divisor
		gram.Hi.Row(j)[j] += sys.Penalty[j]
	}
	if !sys.SuitsSingle(p.Engine) {
		return nil, errNotSingle
	}
	return mean, nil
}

// addSingleGram sets gram to Σ w·xxᵀ + beta·gram, for the rows less their shift.
func addSingleGram(e linalg.Engine, gram ddmat.Matrix, block datasets.Block, shift []float64, beta float64) {
	x := block.X.Shifted(shift)
	if block.Weights != nil {
		x = x.Scaled(stream.RootWeights(block))
	}
	e.GramAddMixed(gram.Hi, linalg.Upper, 1, x, beta)
}

// attachGram completes sums that have no XᵀX, and moves them to its shift. They are then for this rung
// alone, since their Precision says nothing of it.
func attachGram(e linalg.Engine, s *sums.Sums, gram ddmat.Matrix, shift []float64) {
	origin := sums.Origin{Features: ddvec.Floats(shift), Targets: ddvec.Floats(s.TargetShift)}
	s.Cross, s.Outputs = s.CrossAbout(e, origin)
	s.Shift, s.Gram = shift, gram
}
