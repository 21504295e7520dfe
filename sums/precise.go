package sums

import (
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// addPrecisely sums a block in double-double, after the stages have expanded it.
// It leaves the Gram matrix alone unless withGram is set.
func (s *Sums) addPrecisely(e linalg.Engine, block datasets.Block, stages stage.List, withGram bool) error {
	backend := workers.Kernels(e)
	sh := s.newShare(block)
	size, shift := len(s.Shift), ddvec.Vector{Hi: s.Shift}
	batch := min(block.Len(), 512)
	if !withGram {
		batch = min(batch, max(1<<16/size, 8)) // only a Gram matrix gains from a batch beyond the cache
	}
	// With no weights, the weighted rows are the rows themselves, in the same memory.
	length := ddmat.Size(batch, size, true)
	copies := 1
	if block.Weights != nil {
		copies = 2
	}
	scratch := memory.Borrow(copies * length)
	defer scratch.Release()
	clear(scratch.Data)
	xs := ddmat.Over(scratch.Data, batch, size, true)
	weighteds := ddmat.Over(scratch.Data[(copies-1)*length:], batch, size, true)
	for part := range block.Parts(batch) {
		x, weighted := xs.Slice(0, part.Len(), 0, size), weighteds.Slice(0, part.Len(), 0, size)
		stages.ExpandDD(e, x, part.X)
		for i := range part.Len() {
			row := weighted.Row(i)
			backend.ScaleAddDD(x.Row(i), x.Row(i), shift, dd.Of(-1))
			if part.Weights != nil {
				backend.ScaleAddDD(row, ddvec.Vector{}, x.Row(i), dd.Of(part.Weights[i]))
			}
			output := 0
			if part.Labels != nil {
				output = 1 + int(part.Labels[i])
			}
			backend.AddDD(sh.cross.Row(output), row)
			for k, shift := range s.TargetShift {
				target := dd.Sum(part.Targets.At(i, k), -shift)
				backend.ScaleAddDD(sh.cross.Row(1+k), sh.cross.Row(1+k), row, target)
			}
		}
		if withGram {
			ddmat.MulAdd(e, ddmat.Product{C: s.Gram, A: weighted, B: x, Sign: 1, Upper: true})
		}
		if workers.Of(e).Cancelled() {
			break
		}
	}
	return s.addShare(e, block, sh)
}

// addBytesPrecisely sums unweighted bytes with real-valued targets, about no shift.
// Their Gram matrix is exact on the integer kernels, so only XᵀY needs double-double.
func (s *Sums) addBytesPrecisely(e linalg.Engine, block datasets.Block) error {
	size := len(s.Shift)
	if s.hasGram() {
		e.AddByteSums(s.Gram.Hi, linalg.Upper, linalg.NewDense(1, size), block.X, nil)
	}
	return s.addPrecisely(e, block, stage.NewList(size, nil), false)
}

// addClassTotals sums each class's rows in double-double, for sums that have no Gram
// matrix and no shift.
func (s *Sums) addClassTotals(e linalg.Engine, block datasets.Block) error {
	sh := s.newShare(block)
	weighted := block.X
	if block.Weights != nil {
		weighted = weighted.Scaled(block.Weights)
	}
	totals := sh.cross.Slice(1, sh.cross.Hi.Rows, 0, len(s.Shift))
	e.AddRowsDD(totals.Hi, totals.Lo, weighted, block.Labels)
	return s.addShare(e, block, sh)
}
