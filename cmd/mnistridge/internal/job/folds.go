package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/phrase"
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
	if j.Input.Group == "" {
		return cv, nil
	}
	groups, joined, err := datasets.Groups(ctx, data)
	if err != nil {
		return cv, fmt.Errorf("--group %s: %w", j.Input.Group, err)
	}
	if joined != nil {
		j.notef("look-alike spellings make %s, such as %s", phrase.Plural(len(joined), "group"), joined[0])
	}
	cv.Groups = groups
	return cv, nil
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
func (j *Job) calibrate(
	ctx context.Context, model *solvers.Model, p fitting, data datasets.Source,
) (*solvers.Model, error) {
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
