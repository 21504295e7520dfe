package logistic

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/solvers/internal/moments"
	"github.com/mnistridge/mnistridge/sums"
)

// freezeDependent finds the columns that are constant or depend on those before them, and on which
// the penalty is too slight to settle the weights. A step in those would only fit rounding.
func (n *newton) freezeDependent(ctx context.Context) error {
	const slight = 1e-24 // a share of a column's scatter
	isSlight := func(extent float64) bool { return n.lambda <= slight*n.totalWeight()*extent*extent }
	if !isSlight(floats.Max(n.extents)) {
		return nil
	}
	dependent, err := n.dependentFeatures(ctx)
	n.frozen = slices.DeleteFunc(dependent, func(j int) bool { return !isSlight(n.extents[j]) })
	return err
}

// dependentFeatures returns the features that are constant or depend on those before them. Powers are
// formed without rounding, so they count only if one of their inputs does.
func (o *objective) dependentFeatures(ctx context.Context) (dependent []int, err error) {
	rows, schema := o.stored, o.rows.Schema
	options := sums.Options{Engine: o.Engine, Precision: sums.DoubleDouble}
	if o.inputs != nil {
		rows.X = *o.inputs
		schema = o.Data.Schema()
		options.Features = &features.Map{Inputs: o.Map.Inputs, Encoding: o.Map.Encoding}
	}
	s, err := sums.Of(ctx, datasets.InMemory(schema, rows), options)
	if err != nil {
		return nil, err
	}
	size := s.Features.Size()
	scatter := moments.NewScatter(o.Engine, s, ddmat.New(size, size, true))
	inputs := moments.Without(indices.Sequence(size), scatter.Independent(o.Engine))
	if o.inputs == nil {
		return inputs, nil
	}
	for j, powers := range o.Map.Stages().Exponents() {
		if slices.ContainsFunc(inputs, func(input int) bool { return powers[input] > 0 }) {
			dependent = append(dependent, j)
		}
	}
	return dependent, nil
}
