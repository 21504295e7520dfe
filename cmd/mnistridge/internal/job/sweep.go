package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/internal/reference"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// Swept is the report of sweep.
type Swept struct {
	BestOrder int                `json:"best_order"`
	Kernel    string             `json:"kernel"`
	Classes   []string           `json:"classes,omitempty"`
	Orders    []Order            `json:"orders"`
	Seconds   map[string]float64 `json:"seconds"`
	Best      int                `json:"-"` // of the orders
}

// An Order is one row of a sweep.
type Order struct {
	Order     int            `json:"order"`
	Columns   int            `json:"columns"`
	Form      solvers.Form   `json:"form"`
	Precision string         `json:"precision"`
	Resolved  bool           `json:"resolved"`
	Objective *float64       `json:"objective,omitempty"`
	Train     *metrics.Score `json:"train,omitempty"`
	Test      *metrics.Score `json:"test,omitempty"`
	Verify    *Verification  `json:"verify,omitempty"`
	model     *solvers.Model
}

// Sweep fits polynomial ridge at each order. With no test rows, it splits 70/30.
func (j *Job) Sweep(ctx context.Context, s Settings, sweep selection.Sweep, out Outputs) (*Swept, error) {
	data, setup, err := j.begin(ctx, s, out, false)
	if err == nil && data.test == nil {
		err = j.phase(ctx, "load", func(ctx context.Context) error { return j.split(ctx, data, 0.3) })
	}
	if err = cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	if out.Arrays != "" && data.schema().Targets != nil {
		return nil, errors.New("--arrays holds labels and accuracies, so it does not apply with --regress")
	}
	const scoresPerOrder = 2 // on the training rows and the test rows
	if data.train, err = j.limitClasses(data, scoresPerOrder*len(sweep.Orders), out); err != nil {
		return nil, err
	}
	sweep.Ridge = j.ridge(s, setup, s.choices()[0])
	var orders []selection.Order
	report := &Swept{Kernel: j.Engine.Kernels().Name(), Seconds: j.seconds}
	err = j.phase(ctx, "sweep", func(ctx context.Context) (err error) {
		orders, report.Best, err = sweep.Run(ctx, data.train, data.test)
		return err
	})
	if err != nil {
		return nil, err
	}
	best := orders[report.Best]
	report.BestOrder, report.Classes = best.Order, best.Model.Classes()
	for _, o := range orders {
		row := Order{Order: o.Order, Columns: o.Columns, Form: o.Form, Precision: "double-double", model: o.Model}
		if row.Resolved = o.Model != nil; row.Resolved {
			summary := o.Model.Summary()
			row.Precision, row.Objective, row.Train, row.Test = summary.Precision, summary.Objective, &o.Train, &o.Test
		}
		report.Orders = append(report.Orders, row)
	}
	if i := slices.IndexFunc(orders, func(o selection.Order) bool { return o.Err != nil }); i >= 0 {
		j.notef("order %d is the first that is unresolved: %s", orders[i].Order, remedy.Explain(orders[i].Err))
	}

	err = j.save(ctx, out.File, best.Model)
	if out.Arrays != "" && err == nil {
		err = j.writeArrays(ctx, out.Arrays, best, data)
	}
	if out.Verify && err == nil {
		err = j.phase(ctx, "verify", func(ctx context.Context) error { return j.verifyOrders(ctx, report.Orders, data.train, s.Balance) })
	}
	if out.Plots != "" && err == nil {
		err = j.draw(ctx, out.Plots, func(ctx context.Context, f figures) error { return f.ofSweep(ctx, report, data) })
	}
	return report, err
}

// verifyOrders checks the orders, from the lowest, for as long as float64 can.
func (j *Job) verifyOrders(ctx context.Context, orders []Order, train datasets.Source, balance bool) (err error) {
	for i := 0; err == nil && i < len(orders) && orders[i].Resolved; i++ {
		if orders[i].Verify, err = j.verify(ctx, orders[i].model, train, balance); i > 0 && errors.Is(err, reference.ErrUnresolved) {
			return nil
		}
	}
	return err
}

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
		"best_order": numpy.Scalar(float64(best.Order), true), "best_wp": numpy.Matrix(weights.View()),
		"best_train_acc": numpy.Scalar(best.Train.Accuracy(), false), "best_test_acc": numpy.Scalar(best.Test.Accuracy(), false),
	}
	var needed float64
	for part, source := range map[string]datasets.Source{"train": data.train, "test": data.test} {
		count, err := datasets.Count(ctx, source)
		// Each row has its features and its one-hot label, and each array is copied on its way out.
		needed += float64(count) * float64(32*weights.Rows+16*len(p.Classes))
		if err = cmp.Or(err, j.limit().Check(needed, "--arrays")); err != nil {
			return err
		}
		held, err := datasets.Head(ctx, source, count)
		if err != nil {
			return err
		}
		rows := held.All()
		expanded, oneHot := linalg.NewDense(count, weights.Rows), linalg.NewDense(count, len(p.Classes))
		labels, numbers := make([]string, count), indices.Of(rows.Classes, p.Classes)
		for i, label := range rows.Labels {
			if labels[i], expanded.Row(i)[0] = rows.Classes[label], 1; numbers[label] != metrics.Unknown {
				oneHot.Row(i)[numbers[label]] = 1
			}
		}
		expanded.Slice(0, count, constants, expanded.Cols).CopyFrom(p.Features.Expand(j.Engine, rows.X, nil))
		arrays["X_"+part], arrays["Y_"+part] = numpy.Matrix(rows.X), labelArray(labels)
		arrays["Y_"+part+"_onehot"], arrays["best_P_"+part] = numpy.Matrix(oneHot.View()), numpy.Matrix(expanded.View())
	}
	return writeFile(ctx, path, func(w io.Writer) error { return numpy.WriteArchive(w, arrays) })
}

// labelArray returns labels as integers if they all are, and otherwise as text.
func labelArray(labels []string) numpy.Array {
	numbers := numpy.Vector(make([]float64, len(labels)))
	for i, label := range labels {
		n, err := strconv.ParseInt(label, 10, 53)
		if err != nil {
			return numpy.Strings(labels)
		}
		numbers.Numbers[i], numbers.Integer = float64(n), true
	}
	return numbers
}
