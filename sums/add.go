package sums

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A shift is the mean of shiftRows rows. Wide rows are costly to read twice, so of those it takes
// about shiftCells cells, but at least leastShiftRows rows.
const shiftRows, shiftCells, leastShiftRows = 1024, 1 << 21, 64

// shiftTo takes the shift from the first rows that have any weight.
func (s *Sums) shiftTo(e linalg.Engine, block datasets.Block, featuresToo bool) {
	first := 0
	for first < block.Len() && block.Weight(first) == 0 {
		first++
	}
	if s.Weight().Hi > 0 || first == block.Len() {
		return
	}
	rows := min(max(shiftCells/max(len(s.Shift), 1), leastShiftRows), shiftRows)
	block = block.Slice(first, min(first+rows, block.Len()))
	if featuresToo {
		s.Shift = weightedMean(e, block.X, block.Weights)
	}
	if block.Targets.Cols > 0 {
		s.TargetShift = weightedMean(e, block.Targets.View(), block.Weights)
	}
}

// weightedMean returns the weighted mean of some rows, the first of which has weight.
// It is exact for a constant column. Nil weights are ones.
func weightedMean(e linalg.Engine, x linalg.View, weights []float64) []float64 {
	rows, cols := x.Dims()
	// The mean is the first row, plus the mean of the differences from it.
	mean := x.Slice(0, 1, 0, cols).Clone().Data
	differences, total := x.Shifted(mean), float64(rows)
	if weights != nil {
		differences = differences.Scaled(weights)
		total = floats.Sum(weights)
	}
	sum := linalg.NewDense(1, cols)
	e.AddRows(sum, differences, nil)
	floats.AddScaled(mean, 1/total, sum.Data)
	return mean
}

// A share is what one block gives to Cross and Outputs. After the constant's, it
// has a row for each of the block's classes, or for each target.
type share struct {
	cross, outputs ddmat.Matrix
	scratch        *memory.Scratch // holds cross
}

// newShare returns a share with its outputs summed.
func (s *Sums) newShare(block datasets.Block) share {
	rows := 1 + block.Targets.Cols
	if block.Labels != nil {
		rows = 1 + len(block.Classes)
	}
	outputs := ddmat.New(rows, 2, true)
	add := func(k int, weight, y dd.Float) {
		weighted := weight.Mul(y)
		outputs.Set(k, 0, outputs.At(k, 0).Add(weighted))
		outputs.Set(k, 1, outputs.At(k, 1).Add(weighted.Mul(y)))
	}
	weights := make([]dd.Float, max(len(block.Classes), 1))
	for i := range block.Len() {
		group := int32(0)
		if block.Labels != nil {
			group = block.Labels[i]
		}
		if block.Weights == nil {
			weights[group].Hi++
		} else {
			weights[group] = weights[group].Add(dd.Of(block.Weights[i]))
		}
		for k, shift := range s.TargetShift {
			add(1+k, dd.Of(block.Weight(i)), dd.Sum(block.Targets.At(i, k), -shift))
		}
	}
	for group, weight := range weights {
		add(0, weight, dd.Of(1))
		if block.Labels != nil {
			add(1+group, weight, dd.Of(1))
		}
	}
	scratch := memory.Borrow(ddmat.Size(rows, len(s.Shift), true))
	clear(scratch.Data)
	return share{cross: ddmat.Over(scratch.Data, rows, len(s.Shift), true), outputs: outputs, scratch: scratch}
}

// addShare adds a share, less its classes that have no weight, and releases it. For classes, it
// fills in the constant's cross sums, which are the total of theirs.
func (s *Sums) addShare(e linalg.Engine, block datasets.Block, sh share) error {
	defer sh.scratch.Release()
	if block.Labels == nil {
		return s.addOutputs(e, nil, sh.cross, sh.outputs)
	}
	classes := []string{}
	for k, name := range block.Classes {
		if sh.outputs.Hi.At(1+k, 0) > 0 {
			classes = append(classes, name)
			workers.Kernels(e).AddDD(sh.cross.Row(0), sh.cross.Row(1+k))
			sh.cross.Row(len(classes)).CopyFrom(sh.cross.Row(1 + k))
			sh.outputs.Row(len(classes)).CopyFrom(sh.outputs.Row(1 + k))
		}
	}
	return s.addOutputs(e, classes, sh.cross.Slice(0, 1+len(classes), 0, len(s.Shift)), sh.outputs)
}

// add sums a block of features on the integer or the float64 kernels.
func (s *Sums) add(e linalg.Engine, block datasets.Block) error {
	sh := s.newShare(block)
	x, size := block.X, len(s.Shift)
	outputs := sh.cross.Hi.Slice(1, sh.cross.Hi.Rows, 0, size)
	totals := outputs
	if block.Labels == nil {
		totals = sh.cross.Hi.Slice(0, 1, 0, size)
	}
	if slices.ContainsFunc(s.Shift, func(shift float64) bool { return shift != 0 }) {
		x = x.Shifted(s.Shift)
	}
	weighted, rooted := x, x
	if block.Weights != nil {
		weighted, rooted = x.Scaled(block.Weights), x.Scaled(stream.RootWeights(block))
	}

	if weighted.IsBytes() && s.hasGram() {
		e.AddByteSums(s.Gram.Hi, linalg.Upper, totals, x, block.Labels)
	} else {
		if s.hasGram() {
			beta := float64(min(s.Schema.Rows, 1)) // the first rows overwrite the matrix
			e.GramAdd(s.Gram.Hi, linalg.Upper, 1, rooted, beta)
		}
		e.AddRows(totals, weighted, block.Labels)
	}
	if block.Labels == nil {
		e.Mul(outputs, block.Targets.View().Shifted(s.TargetShift).T(), weighted)
	}
	return s.addShare(e, block, sh)
}
