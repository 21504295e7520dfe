package job

import (
	"cmp"
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// Outputs are what a command does with its result, besides reporting it.
type Outputs struct {
	File   string // for the model
	Plots  string // a folder for figures
	Arrays string // for a sweep's arrays
	Verify bool
	// How the report is printed. Either way needs its confusion matrices.
	Confusion, JSON bool
}

// A Reading is what became of the training rows as they were read.
type Reading struct {
	Ignored []string `json:"ignored,omitempty"` // columns
	Skipped int      `json:"skipped,omitempty"` // rows with no label
	Joined  []string `json:"joined,omitempty"`
}

func readingOf(schema datasets.Schema) Reading {
	return Reading{Ignored: schema.Like().Ignored, Skipped: schema.Skipped, Joined: schema.Joined}
}

// A Training is the report of train, and of cv. What does not apply is left out.
type Training struct {
	Model       string            `json:"model"`
	Kernel      string            `json:"kernel"`
	Threads     int               `json:"threads"`
	Form        solvers.Form      `json:"form,omitempty"`
	Intercept   solvers.Intercept `json:"intercept,omitempty"`
	Precision   string            `json:"precision,omitempty"`
	Rung        string            `json:"rung,omitempty"`
	Rule        solvers.Rule      `json:"multiclass,omitempty"`
	Temperature float64           `json:"temperature,omitempty"`
	Label       string            `json:"label,omitempty"`
	Choice                        // the λ, η or reg used
	Rows        int               `json:"rows"`
	Features    int               `json:"features"`
	Reading
	Dropped        int            `json:"dropped,omitempty"`
	DroppedColumns []string       `json:"dropped_columns,omitempty"`
	Classes        []string       `json:"classes,omitempty"`
	Targets        []string       `json:"targets,omitempty"`
	Iterations     *int           `json:"iterations,omitempty"`
	Capped         bool           `json:"capped,omitempty"`
	Objective      *float64       `json:"objective,omitempty"`
	Gap            *float64       `json:"gap,omitempty"`
	Train          *metrics.Score `json:"train,omitempty"`
	Test           *metrics.Score `json:"test,omitempty"`
	Verify         *Verification  `json:"verify,omitempty"`

	Folds  string         `json:"folds,omitempty"`
	Metric metrics.Metric `json:"metric,omitempty"`
	Runs   []Run          `json:"runs,omitempty"`
	Best   int            `json:"-"` // of the runs

	Seconds map[string]float64 `json:"seconds"`
	Fitted  *solvers.Model     `json:"-"`
}

// HeldOut returns the best run's score, or nil if there are no runs.
func (t *Training) HeldOut() *metrics.Score {
	if t.Runs == nil {
		return nil
	}
	return &t.Runs[t.Best].Score
}

// begin loads the data, and makes the checks that should come before long work.
func (j *Job) begin(ctx context.Context, s Settings, out Outputs, acceptSums bool) (*loaded, solvers.Setup, error) {
	if err := checkExportable(out.File, s.Features); err != nil {
		return nil, solvers.Setup{}, err
	}
	data, err := j.load(ctx, acceptSums)
	if err != nil {
		return nil, solvers.Setup{}, err
	}
	setup, err := j.setup(s, data)
	if err == nil && data.sums != nil && out.Verify {
		err = errors.New("--verify needs the rows themselves, not their sums")
	}
	return data, setup, err
}

// Train fits one model, and scores it.
func (j *Job) Train(ctx context.Context, s Settings, out Outputs) (*Training, error) {
	data, setup, err := j.begin(ctx, s, out, true)
	if err := cmp.Or(err, j.checkFlags()); err != nil {
		return nil, err
	}
	data.train, err = j.limitClasses(data, out.matricesOf(data), out)
	if err != nil {
		return nil, err
	}
	folds := selection.CrossValidation{Seed: j.Input.Seed}
	return j.train(ctx, fitting{Settings: s, setup: setup, choice: s.choices()[0], folds: folds}, data, out)
}

// A fitting is one choice of the settings, and the folds that chose it or are to calibrate it.
type fitting struct {
	Settings
	setup   solvers.Setup
	choice  Choice
	folds   selection.CrossValidation
	heldOut *metrics.Score // on those folds, if it is known
}

// fit returns the model of all the training rows. Any calibration comes first, so that its failure loses no fit.
func (j *Job) fit(ctx context.Context, p fitting, data *loaded) (model *solvers.Model, err error) {
	var temperature float64
	if p.Calibrate {
		if err := j.phase(ctx, "calibrate", func(ctx context.Context) (err error) {
			temperature, err = j.temperature(ctx, p, data.train)
			return err
		}); err != nil {
			return nil, err
		}
	}
	err = j.phase(ctx, "fit", func(ctx context.Context) (err error) {
		if data.sums == nil {
			model, err = j.method(p.Settings, p.setup, p.choice).Fit(ctx, data.train)
		} else {
			summer := j.summer(ctx, data, data.sums[0].Features)
			model, err = j.ridge(p.Settings, p.setup, p.choice).FitSummer(ctx, summer)
		}
		return err
	})
	if err != nil || !p.Calibrate {
		return model, err
	}
	return model.Calibrated(temperature)
}

// train fits a model, and produces all the outputs.
func (j *Job) train(ctx context.Context, p fitting, data *loaded, out Outputs) (*Training, error) {
	model, err := j.fit(ctx, p, data)
	if err != nil {
		return nil, err
	}
	report := j.describe(model)
	if p.heldOut != nil {
		report.Folds = j.describeFolds(p.folds, data.schema())
	}
	report.Reg = p.choice.Reg
	report.Label = data.schema().Label
	report.Reading = readingOf(*cmp.Or(data.solved, new(data.schema())))
	if p.Takes("Rule") {
		report.Rule = cmp.Or(p.Rule, solvers.Max)
	}
	err = j.phase(ctx, "score", func(ctx context.Context) (err error) {
		report.Train = model.Summary().Train
		if report.Train == nil && data.sums == nil {
			report.Train, err = j.score(ctx, model, data.train, out, false)
		}
		if data.test != nil && err == nil {
			report.Test, err = j.score(ctx, model, data.test, out, true)
		}
		scores := map[string]*metrics.Score{"train": report.Train, "test": report.Test, "held_out": p.heldOut}
		report.Fitted = j.record(ctx, model, data, out, scores, report.Folds)
		return err
	})
	// The model is saved whatever happened, so that a fault in the test rows cannot lose it.
	err = cmp.Or(saveFitted(ctx, out.File, report.Fitted), err)
	data.conform(model)
	if out.Verify && err == nil {
		err = j.phase(ctx, "verify", func(ctx context.Context) (err error) {
			report.Verify, err = j.verify(ctx, model, data.train, p.Balance)
			return err
		})
	}
	if out.Plots != "" && err == nil {
		err = j.draw(ctx, out.Plots, func(ctx context.Context, f figures) error {
			if err := f.ofTraining(ctx, report, data); err != nil || p.heldOut == nil || data.test != nil {
				return err
			}
			return j.redrawHeldOut(ctx, f, report, p, data.train)
		})
	}
	return report, err
}

func (j *Job) describe(model *solvers.Model) *Training {
	summary := model.Summary()
	report := &Training{
		Model: model.Method(), Kernel: j.Engine.Kernels().Name(), Threads: workers.Of(j.Engine).Size(),
		Form: summary.Form, Intercept: summary.Intercept, Precision: summary.Precision, Rung: summary.Rung,
		Choice: Choice{Lambda: summary.Lambda}, Temperature: model.Temperature(),
		Rows: summary.Rows, Features: model.Features(), Classes: model.Classes(), Targets: model.Schema().Targets,
		Dropped: summary.Dropped, DroppedColumns: summary.DroppedNames,
		Capped: summary.Capped, Objective: summary.Objective, Gap: summary.Gap, Seconds: j.seconds, Fitted: model,
	}
	if summary.History != nil {
		report.Iterations = new(summary.Iterations())
	}
	if summary.Eta > 0 {
		report.Eta = &summary.Eta
	}
	if summary.Capped {
		j.notef("%s stopped at its cap of %d iterations, before it converged; raise --max-iter to go on",
			model.Method(), summary.Iterations())
	} else if summary.History != nil && summary.Eta == 0 && summary.Gap == nil {
		j.notef("with --lambda 0 and so many weights, nothing bounds softmax's distance from its minimum; " +
			"any larger --lambda does")
	}
	return report
}
