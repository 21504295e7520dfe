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
	// If it has no encoding with means, and the rows have categories or gaps, the sums get their own.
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

// featureMap returns the map for rows with the given schema.
func (o Options) featureMap(schema datasets.Schema) features.Map {
	if o.Features == nil {
		return features.Map{Inputs: schema.Features}
	}
	return *o.Features
}

// forSource checks the options, and gives a table's map an encoding if it lacks one.
// It returns the rows as that numbers their levels.
func (o *Options) forSource(ctx context.Context, source datasets.Source) (datasets.Source, error) {
	if source == nil {
		return nil, datasets.ErrNoData
	}
	schema := source.Schema()
	if err := o.check(schema); err != nil {
		return nil, err
	}
	o.Engine.Cancel = ctx.Done()
	m := o.featureMap(schema)
	if m.Encoding.Means != nil || !schema.HasCategories() && !schema.HasGaps() {
		return m.Conform(source), nil
	}
	encoding, err := features.LearnEncoding(ctx, o.Engine, source)
	if err != nil {
		return nil, err
	}
	m = m.WithEncoding(encoding)
	o.Features = &m
	return m.Conform(source), m.Check()
}

func (o Options) check(schema datasets.Schema) error {
	if o.Precision < Float64 || o.Precision > Exact {
		return fmt.Errorf("there is no precision %d", int(o.Precision))
	}
	if inputs := o.featureMap(schema).Inputs; inputs != schema.Features {
		return fmt.Errorf("%s has %d columns, but the feature map takes %d", schema.Name, schema.Features, inputs)
	}
	return nil
}

// ErrNoRows means that there was nothing to sum.
var ErrNoRows = errors.New("there are no rows, or none with a weight above zero")

func noRows(schema datasets.Schema) error { return fmt.Errorf("%s: %w", schema.Name, ErrNoRows) }

// Of returns the sums of a source's rows.
func Of(ctx context.Context, source datasets.Source, options Options) (*Sums, error) {
	source, err := options.forSource(ctx, source)
	if err != nil {
		return nil, err
	}
	b := newBuilder(source.Schema(), options)
	if err := datasets.Each(ctx, source, b.add); err != nil {
		return nil, err
	}
	s, err := b.finish()
	if err := cmp.Or(ctx.Err(), err); err != nil {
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
	levels  *levelSums // takes all the rows, if the features are one-hot
	buffer  stage.Buffer
}

// newBuilder returns a builder for rows with the given schema.
func newBuilder(schema datasets.Schema, options Options) *builder {
	b := &builder{e: options.Engine, schema: schema, options: options, features: options.featureMap(schema)}
	b.stages = b.features.Stages()
	if b.stages.OneHot() != nil {
		b.levels = newLevelSums(b)
	} else if !options.NoGram {
		b.powers = newPowerSums(b.features, options.Precision)
	}
	return b
}

// clone returns a builder with the same rows, which shares no memory that either of them changes.
func (b *builder) clone() *builder {
	options := b.options
	options.Features = new(b.features.Clone())
	c := newBuilder(b.schema.Clone(), options)
	if b.bytes != nil {
		c.start(&c.bytes, b.bytes.Precision).copyTotals(b.bytes)
	}
	if b.rounded != nil {
		c.start(&c.rounded, b.rounded.Precision).copyTotals(b.rounded)
	}
	if b.powers != nil {
		c.powers.moments.CopyFrom(b.powers.moments, false)
	}
	return c
}

// add adds a block, which messages place at the given row of the data.
// After an error, the builder must not be used again.
func (b *builder) add(block datasets.Block, firstRow int) error {
	if block.Labels == nil && b.schema.Targets == nil {
		return stream.NoLabels(b.schema)
	}
	if b.levels != nil {
		return b.levels.add(b.e, block, firstRow)
	}
	step := max(block.Len(), 1)
	if b.stages.Expands() {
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
		if j := target.overflowed(); j >= 0 && !b.stages.Expands() {
			return stream.Overflow(block, b.schema, firstRow, j)
		}
		for k := range target.Outputs.Hi.Rows {
			if !(math.Abs(target.Outputs.Hi.At(k, 1)) < maxSum) {
				return fmt.Errorf("%s: the squares of its targets or weights overflow float64; use smaller units",
					b.schema.Name)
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
	if !b.options.NoGram {
		if groups, rest := groupByWeight(part); groups != nil {
			s := b.start(&b.rounded, min(b.options.Precision, DoubleDouble))
			return s, s.addGroups(b.e, part, groups, rest)
		}
	}
	onBytes := part.X.IsBytes() && part.Weights == nil
	switch {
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

// start returns b.bytes or b.rounded, which it first makes if it has not yet been used.
func (b *builder) start(slot **Sums, precision Precision) *Sums {
	if *slot != nil {
		return *slot
	}
	withGram := !b.options.NoGram
	borrowsGram := withGram && b.options.Memory != nil
	s := newSums(b.schema, b.features, precision, withGram && !borrowsGram)
	if borrowsGram {
		size, precise := b.features.Size(), precision == DoubleDouble
		buffer := b.options.Memory(ddmat.Size(size, size, precise))
		s.Gram = ddmat.Over(buffer, size, size, precise)
		if b.powers == nil { // moments overwrite it
			s.Gram.ClearUpper(b.e)
		}
	}
	*slot = s
	return s
}

// finish returns the sums of all the rows. The builder must not be used again.
func (b *builder) finish() (*Sums, error) {
	if b.levels != nil {
		return b.levels.finish(b)
	}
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
	parts[1].Schema.Skipped = 0 // both are of one source
	return Merge(b.e, parts...)
}
