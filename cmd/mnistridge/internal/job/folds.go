package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/phrase"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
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
		j.notef("joined the spellings of %s, such as %s; --exact-text keeps them apart",
			phrase.Plural(len(joined), "group"), joined[0])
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

// temperature returns the one that suits the method's scores on some folds.
func (j *Job) temperature(ctx context.Context, p fitting, data datasets.Source) (float64, error) {
	cv := p.folds
	if cv.Folds == 0 {
		rows, err := datasets.Count(ctx, data)
		if err != nil {
			return 0, err
		}
		cv.Folds = min(selection.DefaultFolds, rows)
	}
	temperature, err := cv.Temperature(ctx, p.setup, data, j.method(p.Settings, p.setup, p.choice))
	if err != nil {
		return 0, fmt.Errorf("--calibrate: %w", err)
	}
	return temperature, nil
}

// describeFolds says in a few words which rows were held out together.
func (j *Job) describeFolds(cv selection.CrossValidation, data datasets.Schema) string {
	switch group := j.Input.Group; {
	case cv.Ordered:
		return fmt.Sprintf("%d, in the rows' order; the first rows are not scored", cv.Folds)
	case cv.Folds == selection.LeaveOneOut && group != "":
		return fmt.Sprintf("one for each group in column %q", group)
	case cv.Folds == selection.LeaveOneOut:
		return "one for each row"
	case group != "":
		return fmt.Sprintf("%d, by the groups in column %q", cv.Folds, group)
	case data.Targets == nil:
		return fmt.Sprintf("%d, shuffled within each class", cv.Folds)
	}
	return fmt.Sprintf("%d, shuffled", cv.Folds)
}
