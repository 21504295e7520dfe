package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/metrics"
)

// maxRefits limits leave-one-out where it has no closed form.
const maxRefits = 10_000

func (c CrossValidation) keep() metrics.Keep {
	if c.noConfusion {
		return c.Keep
	}
	return c.Keep | metrics.KeepConfusion
}

// plan assigns the rows to folds.
func (c CrossValidation) plan(ctx context.Context, data datasets.Source) (plan folding.Plan, err error) {
	plan = folding.Plan{Ordered: c.Ordered, Keep: c.keep()}
	if c.Groups == nil && !c.Ordered {
		count, err := c.countFolds(ctx, data)
		if err == nil {
			plan.Of, plan.Classes, err = datasets.Folds(ctx, data, count, c.Seed)
		}
		return plan, err
	}
	rows, err := datasets.Count(ctx, data)
	if err != nil {
		return plan, err
	}
	if plan.Of, err = c.unstratified(rows); err == nil && data.Schema().Targets == nil {
		plan.Classes, _, err = stream.Classes(ctx, data)
	}
	return plan, err
}

// unstratified returns each row's fold, by group or in order.
func (c CrossValidation) unstratified(rows int) ([]int32, error) {
	count := cmp.Or(c.Folds, DefaultFolds)
	switch {
	case c.Ordered && c.Groups != nil:
		return nil, errors.New("folds can be by group or in order, but not both")
	case c.Ordered && count == LeaveOneOut:
		return nil, option.Mends(errors.New("ordered folds cannot leave out one row at a time"), option.FewerFolds)
	case c.Ordered:
		return datasets.OrderedFolds(rows, count)
	case len(c.Groups) != rows:
		return nil, fmt.Errorf("there are %d rows, but groups for %d", rows, len(c.Groups))
	case count == LeaveOneOut:
		count = len(slices.Compact(slices.Sorted(slices.Values(c.Groups))))
		if count > maxRefits {
			err := fmt.Errorf("leaving out each group would refit %d times, and the limit is %d", count, maxRefits)
			return nil, option.Mends(err, option.FewerFolds)
		}
	}
	return datasets.GroupFolds(c.Groups, count, c.Seed)
}

// countFolds returns the number of stratified folds, which for leave-one-out is that of the rows.
func (c CrossValidation) countFolds(ctx context.Context, data datasets.Source) (int, error) {
	if c.Folds != LeaveOneOut {
		return cmp.Or(c.Folds, DefaultFolds), nil
	}
	rows, err := datasets.Count(ctx, data)
	if rows > maxRefits {
		err := fmt.Errorf("leave-one-out would refit %d times, and the limit is %d; it has a closed form only for "+
			"ridge with no standardizing, convolution or class weights", rows, maxRefits)
		return 0, option.Mends(err, option.FewerFolds)
	}
	return rows, err
}
