package job

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/modelfile"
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
	Model     string            `json:"model"`
	Kernel    string            `json:"kernel"`
	Threads   int               `json:"threads"`
	Form      solvers.Form      `json:"form,omitempty"`
	Intercept solvers.Intercept `json:"intercept,omitempty"`
	Precision string            `json:"precision,omitempty"`
	Rung      string            `json:"rung,omitempty"`
	Rule      solvers.Rule      `json:"multiclass,omitempty"`
	Label     string            `json:"label,omitempty"`
	Choice                      // the λ, η or reg used
	Rows      int               `json:"rows"`
	Features  int               `json:"features"`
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

	Runs       []Run    `json:"runs,omitempty"`
	Best       int      `json:"-"` // of the runs
	RunClasses []string `json:"-"`

	Seconds map[string]float64 `json:"seconds"`
	Fitted  *solvers.Model     `json:"-"`
}

// begin loads the data, and makes the checks that should come before long work.
func (j *Job) begin(ctx context.Context, s Settings, out Outputs, acceptSums bool) (*loaded, solvers.Setup, error) {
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
	if out.Plots != "" && data.schema().Targets != nil {
		return nil, errors.New("--plots has no figure for a regression, outside cv and sweep")
	}
	data.train, err = j.limitClasses(data, out.matricesOf(data), out)
	if err != nil {
		return nil, err
	}
	return j.train(ctx, s, setup, s.choices()[0], data, out)
}

// train fits one choice of the settings, and produces all the outputs.
func (j *Job) train(
	ctx context.Context, s Settings, setup solvers.Setup, c Choice, data *loaded, out Outputs,
) (*Training, error) {
	var model *solvers.Model
	err := j.phase(ctx, "fit", func(ctx context.Context) (err error) {
		if data.sums == nil {
			model, err = j.method(s, setup, c).Fit(ctx, data.train)
		} else {
			model, err = j.ridge(s, setup, c).FitSummer(ctx, j.summer(ctx, data, data.sums[0].Features))
		}
		return err
	})
	// The model is saved first, so that a fault in the test rows cannot lose it.
	if err == nil {
		err = j.save(ctx, out.File, model)
	}
	if err != nil {
		return nil, err
	}
	report := j.describe(model)
	report.Reg = c.Reg
	report.Label = data.schema().Label
	report.Reading = readingOf(*cmp.Or(data.solved, new(data.schema())))
	if s.Takes("Rule") {
		report.Rule = cmp.Or(s.Rule, solvers.Max)
	}
	err = j.phase(ctx, "score", func(ctx context.Context) (err error) {
		report.Train = model.Summary().Train
		if report.Train == nil && data.sums == nil {
			report.Train, err = j.score(ctx, model, data.train, out)
		}
		if data.test != nil && err == nil {
			report.Test, err = j.score(ctx, model, data.test, out)
		}
		return err
	})
	data.conform(model)
	if out.Verify && err == nil {
		err = j.phase(ctx, "verify", func(ctx context.Context) (err error) {
			report.Verify, err = j.verify(ctx, model, data.train, s.Balance)
			return err
		})
	}
	if out.Plots != "" && err == nil {
		err = j.draw(ctx, out.Plots, func(ctx context.Context, f figures) error {
			return f.ofTraining(ctx, report, data)
		})
	}
	return report, err
}

func (j *Job) save(ctx context.Context, path string, model *solvers.Model) error {
	if path == "" {
		return nil
	}
	return writeFile(ctx, path, func(w io.Writer) error { return modelfile.Write(w, model) })
}

func (j *Job) score(
	ctx context.Context, model *solvers.Model, data datasets.Source, out Outputs,
) (*metrics.Score, error) {
	var keep metrics.Keep
	if out.showsMatrices() {
		keep = metrics.KeepUsual
	}
	score, err := model.EvaluateWith(ctx, data, keep)
	if err == nil && score.Counts != nil && score.Unknown > 0 {
		j.notef("%d rows of %s are in classes that the model was not trained on, and count as wrong",
			score.Unknown, data.Schema().Name)
	}
	return &score, err
}

func (j *Job) describe(model *solvers.Model) *Training {
	summary := model.Summary()
	report := &Training{
		Model: model.Method(), Kernel: j.Engine.Kernels().Name(), Threads: workers.Of(j.Engine).Size(),
		Form: summary.Form, Intercept: summary.Intercept, Precision: summary.Precision, Rung: summary.Rung,
		Choice: Choice{Lambda: summary.Lambda},
		Rows:   summary.Rows, Features: model.Features(), Classes: model.Classes(), Targets: model.Schema().Targets,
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
