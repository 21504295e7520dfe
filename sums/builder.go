package sums

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/rounding"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

// Options say how to sum rows. The zero value suits most data.
type Options struct {
	Engine linalg.Engine
	// Features expands the rows. Scaling that it leaves pending is only recorded.
	Features *features.Map
	// Precision is the least that is wanted. Sums are better where that is free.
	// [Float64] is several times quicker than the default, but its sums cannot be
	// solved if the columns are nearly dependent.
	Precision Precision
	// NoGram leaves out XᵀX, for methods that need only means.
	NoGram bool
	// Memory, if set, provides the Gram matrix's buffer, whose contents may be
	// arbitrary. A caller that is soon done with the sums can then use it again.
	Memory func(length int) []float64
}

// ErrNoRows means that there was nothing to sum.
var ErrNoRows = errors.New("there are no rows, or none with a weight above zero")

func noRows(schema datasets.Schema) error { return fmt.Errorf("%s: %w", schema.Name, ErrNoRows) }

// Of returns the sums of a source's rows.
func Of(ctx context.Context, source datasets.Source, options Options) (*Sums, error) {
	if source == nil {
		return nil, datasets.ErrNoData
	}
	if m, schema := options.Features, source.Schema(); m != nil && m.Inputs != schema.Features {
		return nil, fmt.Errorf("%s has %d columns, but the feature map takes %d", schema.Name, schema.Features, m.Inputs)
	}
	options.Engine.Cancel = ctx.Done()
	b := newBuilder(source.Schema(), options)
	if err := datasets.Each(ctx, source, b.add); err != nil {
		return nil, err
	}
	s, err := b.finish()
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return s, nil
}

// A builder sums rows as they come.
type builder struct {
	e        linalg.Engine
	schema   datasets.Schema
	features features.Map
	stages   stage.List // of features
	options  Options

	bytes   *Sums // of blocks that the integer kernels took
	rounded *Sums // of the rest
	powers  *powerSums
	buffer  stage.Buffer
}

// newBuilder returns a builder for rows with the given schema.
func newBuilder(schema datasets.Schema, options Options) *builder {
	b := &builder{e: options.Engine, schema: schema, options: options, features: features.Map{Inputs: schema.Features}}
	if options.Features != nil {
		b.features = *options.Features
	}
	b.stages = b.features.Stages()
	if !options.NoGram {
		b.powers = newPowerSums(b.features, options.Precision)
	}
	return b
}

// add adds a block, which messages place at the given row of the data.
// After an error, the builder must not be used again.
func (b *builder) add(block datasets.Block, firstRow int) error {
	if block.Labels == nil && b.schema.Targets == nil {
		return stream.NoLabels(b.schema)
	}
	step := max(block.Len(), 1)
	if b.features.Expands() {
		if err := stream.CheckFinite(block, b.schema, firstRow); err != nil {
			return err
		}
		if b.powers == nil {
			step = b.stages.BlockRows()
		}
	}
	for part := range block.Parts(step) {
		target, err := b.addPart(part)
		if err != nil {
			return err
		}
		target.Schema.Rows += part.Len()
		if !b.stages.Bytes() { // bytes keep nothing of the inputs' rounding
			target.Rounding = max(target.Rounding, rounding.Of(part.X))
		}
		// High powers may overflow and leave low ones of use. Solvers see to that.
		if j := target.overflowed(); j >= 0 && !b.features.Expands() {
			return stream.Overflow(block, b.schema, firstRow, j)
		}
		for k := range target.Outputs.Hi.Rows {
			if !(math.Abs(target.Outputs.Hi.At(k, 1)) < maxSum) {
				return fmt.Errorf("%s: the squares of its targets or weights overflow float64; use smaller units", b.schema.Name)
			}
		}
	}
	return nil
}

// addPart picks the kernels for some rows, and returns the sums that they went to.
func (b *builder) addPart(part datasets.Block) (*Sums, error) {
	precise := b.options.Precision > Float64
	if b.powers != nil {
		s := b.start(&b.rounded, DoubleDouble)
		return s, b.powers.add(b.e, s, part)
	}
	if precise && b.stages.Rounds() {
		s := b.start(&b.rounded, DoubleDouble)
		return s, s.addPrecisely(b.e, part, b.stages, s.hasGram())
	}
	part.X = b.stages.Expand(b.e, part.X, &b.buffer)
	switch onBytes := part.X.IsBytes() && part.Weights == nil; {
	case onBytes && part.Labels != nil:
		s := b.start(&b.bytes, Exact)
		return s, s.add(b.e, part)
	case precise && onBytes:
		b.start(&b.bytes, DoubleDouble).shiftTo(b.e, part, false)
		return b.bytes, b.bytes.addBytesPrecisely(b.e, part)
	case precise && b.options.NoGram && part.Labels != nil:
		s := b.start(&b.rounded, DoubleDouble)
		return s, s.addClassTotals(b.e, part)
	case precise:
		s := b.start(&b.rounded, DoubleDouble)
		s.shiftTo(b.e, part, true)
		return s, s.addPrecisely(b.e, part, stage.NewList(b.features.Size(), nil), s.hasGram())
	case onBytes:
		b.start(&b.bytes, Float64).shiftTo(b.e, part, false)
		return b.bytes, b.bytes.add(b.e, part)
	default:
		b.start(&b.rounded, Float64).shiftTo(b.e, part, true)
		return b.rounded, b.rounded.add(b.e, part)
	}
}

func (b *builder) start(s **Sums, precision Precision) *Sums {
	if *s == nil {
		*s = newSums(b.schema, b.features, precision, !b.options.NoGram && b.options.Memory == nil)
		if size, precise := b.features.Size(), precision == DoubleDouble; !b.options.NoGram && b.options.Memory != nil {
			(*s).Gram = ddmat.Over(b.options.Memory(ddmat.Size(size, size, precise)), size, size, precise)
			if b.powers == nil { // moments overwrite it
				(*s).Gram.ClearUpper(b.e)
			}
		}
	}
	return *s
}

// finish returns the sums of all the rows. The builder must not be used again.
func (b *builder) finish() (*Sums, error) {
	if b.powers != nil && b.rounded != nil {
		b.powers.fillGram(b.e, b.rounded.Gram)
	}
	var parts []*Sums
	for _, part := range []*Sums{b.bytes, b.rounded} {
		if part != nil && part.Weight().Hi > 0 {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil, noRows(b.schema)
	}
	if parts[0] == b.bytes && b.bytes.Precision == Float64 {
		// Only the targets' sums are rounded. Centre the rest while it is exact.
		centred := newSums(b.schema, b.features, Float64, !b.options.NoGram)
		centred.TargetShift = b.bytes.TargetShift
		for j, mean := range b.bytes.Mean(0) {
			centred.Shift[j] = mean.Hi
		}
		if err := centred.absorb(b.e, b.bytes); err != nil {
			return nil, err
		}
		parts[0] = centred
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	if b.rounded.Precision == DoubleDouble { // it can take the bytes at any shift, so no third matrix is needed
		return b.rounded, b.rounded.absorb(b.e, b.bytes)
	}
	return Merge(b.e, parts...)
}
