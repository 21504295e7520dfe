package job

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/cell"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// Validation says how cv draws its folds, beside the input's Group, and how it compares settings.
type Validation struct {
	Folds   int
	Ordered bool
	Metric  metrics.Metric // empty for the default
}

// metricFor returns the metric for some rows.
func (v Validation) metricFor(s Settings, schema datasets.Schema) (metrics.Metric, error) {
	regression := schema.Targets != nil
	switch {
	case v.Metric != "":
		return v.Metric, v.Metric.Check(regression)
	case regression:
		return metrics.RMSE, nil
	case s.Balance:
		return metrics.BalancedAccuracy, nil
	}
	return metrics.Accuracy, nil
}

// folding returns the folds that a validation asks for.
func (j *Job) folding(ctx context.Context, v Validation, data datasets.Source) (selection.CrossValidation, error) {
	cv := selection.CrossValidation{Folds: v.Folds, Seed: j.Input.Seed, Ordered: v.Ordered}
	var err error
	if j.Input.Group != "" {
		cv.Groups, err = j.readGroups(ctx, data)
	}
	return cv, err
}

// readGroups returns each row's group. Look-alike spellings are one group, as they are one level of a category.
func (j *Job) readGroups(ctx context.Context, data datasets.Source) (groups []string, err error) {
	spellings := classname.Tally{}
	missing := cell.Missing(data.Schema().Like().Missing)
	var ungrouped int
	err = datasets.Each(ctx, data, func(block datasets.Block, _ int) error {
		if block.IDs == nil {
			return fmt.Errorf("--group does not apply to %s", data.Schema().Name)
		}
		for _, id := range block.IDs {
			group := norm.NFC.String(strings.TrimSpace(id))
			if missing.Has(group) {
				ungrouped++
			}
			spellings[group]++
			groups = append(groups, group)
		}
		return nil
	})
	if err == nil && ungrouped > 0 {
		err = fmt.Errorf("%d of the rows have a missing cell in --group %s; give each row a group", ungrouped, j.Input.Group)
	}
	if err != nil || j.Input.ExactText {
		return groups, err
	}
	joins, err := spellings.Join()
	if err != nil {
		return nil, fmt.Errorf("--group %s: %w", j.Input.Group, err)
	}
	if described := joins.Describe("--group"); described != nil {
		j.notef("%d groups have look-alike spellings, which are joined, such as %s", len(described), described[0])
	}
	for i, group := range groups {
		groups[i] = joins.Name(group)
	}
	return groups, nil
}

// checkCalibrate refuses data that has no held-out scores of classes.
func checkCalibrate(data *loaded) error {
	switch {
	case data.sums != nil:
		return errors.New("--calibrate needs the rows themselves, not their sums")
	case data.schema().Targets != nil:
		return errors.New("--calibrate does not apply to a regression")
	}
	return nil
}

// calibrate returns the model with a temperature from the method's scores on some folds.
func (j *Job) calibrate(ctx context.Context, model *solvers.Model, p fitting, data datasets.Source) (*solvers.Model, error) {
	cv := p.folds
	if cv.Folds == 0 {
		cv.Folds = min(selection.DefaultFolds, model.Summary().Rows)
	}
	temperature, err := cv.Temperature(ctx, p.setup, data, j.method(p.Settings, p.setup, p.choice))
	if err != nil {
		return nil, fmt.Errorf("--calibrate: %w", err)
	}
	return model.Calibrated(temperature)
}
