package job

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// Swept is the report of sweep.
type Swept struct {
	BestOrder int      `json:"best_order"`
	Kernel    string   `json:"kernel"`
	Classes   []string `json:"classes,omitempty"`
	Reading
	Orders  []Order            `json:"orders"`
	Seconds map[string]float64 `json:"seconds"`
	Best    int                `json:"-"` // of the orders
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
		const testSize = 0.3
		err = j.phase(ctx, "load", func(ctx context.Context) error { return j.split(ctx, data, testSize) })
	}
	if err := cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	if out.Arrays != "" && data.schema().Targets != nil {
		return nil, errors.New("--arrays holds labels and accuracies, so it does not apply with --regress")
	}
	const scoresPerOrder = 2 // on the training rows and the test rows
	data.train, err = j.limitClasses(data, scoresPerOrder*len(sweep.Orders), out)
	if err != nil {
		return nil, err
	}
	sweep.Ridge = j.ridge(s, setup, s.choices()[0])
	if out.JSON {
		sweep.Keep = j.ranks(data.train.Schema().Rows+data.test.Schema().Rows, len(sweep.Orders))
	}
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
	report.Reading = readingOf(data.schema())
	data.conform(best.Model)
	for _, o := range orders {
		report.Orders = append(report.Orders, describeOrder(o))
	}
	if i := slices.IndexFunc(orders, func(o selection.Order) bool { return o.Err != nil }); i >= 0 {
		j.notef("order %d is the first that is unresolved: %s", orders[i].Order, remedy.Explain(orders[i].Err))
	}

	if out.File != "" {
		scores := map[string]*metrics.Score{"train": &best.Train, "test": &best.Test}
		err = saveFitted(ctx, out.File, j.record(ctx, best.Model, data, out, scores, ""))
	}
	if out.Arrays != "" && err == nil {
		err = j.writeArrays(ctx, out.Arrays, best, data)
	}
	if out.Verify && err == nil {
		err = j.phase(ctx, "verify", func(ctx context.Context) error {
			return j.verifyOrders(ctx, report.Orders, data.train, s.Balance)
		})
	}
	if out.Plots != "" && err == nil {
		err = j.draw(ctx, out.Plots, func(ctx context.Context, f figures) error { return f.ofSweep(ctx, report, data) })
	}
	return report, err
}

// describeOrder returns an order's row. One that is unresolved has failed even in double-double.
func describeOrder(o selection.Order) Order {
	row := Order{Order: o.Order, Columns: o.Columns, Form: o.Form, Precision: sums.DoubleDouble.String()}
	if o.Model == nil {
		return row
	}
	summary := o.Model.Summary()
	row.model = o.Model
	row.Resolved = true
	row.Precision = summary.Precision
	row.Objective = summary.Objective
	row.Train, row.Test = &o.Train, &o.Test
	return row
}
