package job

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// writeArrays saves the rows of a sweep, and the features, weights and accuracies of its best order.
func (j *Job) writeArrays(ctx context.Context, path string, best selection.Order, data *loaded) error {
	p := best.Model.Parameters()
	constants := 1
	if best.Model.Summary().Intercept == solvers.NoIntercept {
		constants = 0
	}
	weights := linalg.NewDense(constants+p.Weights.Cols, len(p.Classes))
	copy(weights.Row(0), p.Intercept)
	weights.Slice(constants, weights.Rows, 0, weights.Cols).CopyFrom(p.Weights.View().T())
	arrays := map[string]numpy.Array{
		"best_order":     numpy.Scalar(float64(best.Order), true),
		"best_wp":        numpy.Matrix(weights.View()),
		"best_train_acc": numpy.Scalar(best.Train.Accuracy(), false),
		"best_test_acc":  numpy.Scalar(best.Test.Accuracy(), false),
	}
	var needed float64
	for part, source := range map[string]datasets.Source{"train": data.train, "test": data.test} {
		count, err := datasets.Count(ctx, source)
		needed += budget.Arrays(count, weights.Rows, len(p.Classes))
		if err := cmp.Or(err, j.limit().Check(needed, "--arrays")); err != nil {
			return err
		}
		held, err := datasets.Head(ctx, source, count)
		if err != nil {
			return err
		}
		rows := held.All()
		expanded, oneHot := linalg.NewDense(count, weights.Rows), linalg.NewDense(count, len(p.Classes))
		labels := make([]string, count)
		numbers := classname.Match(rows.Classes, p.Classes, p.Schema.ExactText())
		for i, label := range rows.Labels {
			labels[i] = rows.Classes[label]
			expanded.Row(i)[0] = 1 // the constant, which a feature replaces if there is no intercept
			if numbers[label] != metrics.Unknown {
				labels[i] = p.Classes[numbers[label]]
				oneHot.Row(i)[numbers[label]] = 1
			}
		}
		expanded.Slice(0, count, constants, expanded.Cols).CopyFrom(p.Features.Expand(j.Engine, rows.X, nil))
		arrays["X_"+part] = numpy.Matrix(rows.X)
		arrays["Y_"+part] = labelArray(labels)
		arrays["Y_"+part+"_onehot"] = numpy.Matrix(oneHot.View())
		arrays["best_P_"+part] = numpy.Matrix(expanded.View())
	}
	return writeFile(ctx, path, func(w io.Writer) error { return numpy.WriteArchive(w, arrays) })
}

// labelArray returns labels as integers if they all are, and otherwise as text.
func labelArray(labels []string) numpy.Array {
	numbers := numpy.Vector(make([]float64, len(labels)))
	for i, label := range labels {
		const exactBits = 53 // of a float64
		n, err := strconv.ParseInt(label, 10, exactBits)
		if err != nil {
			return numpy.Strings(labels)
		}
		numbers.Numbers[i] = float64(n)
		numbers.Integer = true
	}
	return numbers
}
