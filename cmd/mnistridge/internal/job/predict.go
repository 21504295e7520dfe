package job

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/input"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/terminal"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// openForModel loads a model, and opens all DATA with its columns.
func (j *Job) openForModel(
	ctx context.Context, path string, purpose input.Purpose,
) (model *solvers.Model, data datasets.Source, err error) {
	err = j.phase(ctx, "load", func(ctx context.Context) error {
		model, err = j.loadModel(path)
		if err != nil {
			return err
		}
		model = model.On(j.Engine)
		err = j.read(func(r *input.Reader) error {
			data, err = r.ForModel(ctx, j.Input.Data, model.Schema(), purpose)
			return err
		})
		return cmp.Or(err, j.checkFlags())
	})
	return model, data, err
}

// Evaluate scores a saved model.
func (j *Job) Evaluate(
	ctx context.Context, path string, out Outputs,
) (model *solvers.Model, score *metrics.Score, err error) {
	model, data, err := j.openForModel(ctx, path, input.Testing)
	if err != nil {
		return nil, nil, err
	}
	if out.showsMatrices() {
		if err := j.checkMatrices(1, len(model.Classes()), out); err != nil {
			return nil, nil, err
		}
	}
	err = j.phase(ctx, "score", func(ctx context.Context) (err error) {
		score, err = j.score(ctx, model, data, out, true)
		return err
	})
	return model, score, err
}

// Columns says what predict writes beside each prediction.
type Columns struct{ Scores, Probabilities bool }

// Predict writes a saved model's predictions as CSV, to a file or else to stdout.
func (j *Job) Predict(ctx context.Context, path string, columns Columns, file string, stdout io.Writer) error {
	model, data, err := j.openForModel(ctx, path, input.Predicting)
	if err != nil {
		return err
	}
	header, err := j.predictionHeader(model, columns)
	if err != nil {
		return err
	}
	defer j.noteEmptyRows()
	return j.phase(ctx, "predict", func(ctx context.Context) error {
		return writeCSV(ctx, file, stdout, header, func(out *csv.Writer) error {
			return predict(ctx, out, escaperFor(file, stdout), model, data, columns)
		})
	})
}

func (j *Job) noteEmptyRows() {
	for _, c := range j.closers {
		if f, ok := c.(*table.File); ok && f.SkippedEmptyRows() {
			j.notef("%s has rows whose cells are all empty, and they get no prediction; --id ties each one to its row",
				f.Schema().Name)
		}
	}
}

func (j *Job) predictionHeader(model *solvers.Model, columns Columns) (header []string, err error) {
	if j.Input.ID != "" {
		header = append(header, j.Input.ID)
	}
	add := func(prefix string, names []string) {
		for _, name := range names {
			header = append(header, prefix+name)
		}
	}
	if targets := model.Schema().Targets; len(targets) > 1 {
		add("prediction_", targets)
	} else {
		header = append(header, "prediction")
	}
	if columns.Scores {
		if model.Classes() == nil {
			return nil, errors.New("--scores does not apply to a regression, whose scores are its predictions")
		}
		add("score_", model.Classes())
	}
	if columns.Probabilities {
		add("proba_", model.Classes())
		err = model.Probabilities(linalg.NewDense(0, model.Outputs()))
	}
	return header, err
}

func predict(
	ctx context.Context, out *csv.Writer, escape func(string) string,
	model *solvers.Model, data datasets.Source, columns Columns,
) error {
	regress := model.Classes() == nil
	var record []string
	return eachScored(ctx, model, data, func(part datasets.Block, scores linalg.Dense) error {
		for i := range scores.Rows {
			record = record[:0]
			if part.IDs != nil {
				record = append(record, escape(asText(part.IDs[i])))
			}
			if !regress {
				record = append(record, escape(asText(model.ClassName(model.Decide(scores.Row(i))))))
			}
			if regress || columns.Scores {
				record = appendNumbers(record, scores.Row(i))
			}
			if columns.Probabilities {
				if err := model.Probabilities(scores.Slice(i, i+1, 0, scores.Cols)); err != nil {
					return err
				}
				record = appendNumbers(record, scores.Row(i))
			}
			if err := out.Write(record); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachScored calls visit with the rows and their scores, a batch of bounded size at a time.
func eachScored(
	ctx context.Context, model *solvers.Model, data datasets.Source, visit func(datasets.Block, linalg.Dense) error,
) error {
	batch := max(1<<18/model.Outputs(), 128)
	all := linalg.NewDense(batch, model.Outputs())
	return datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		for part := range block.Parts(batch) {
			scores := all.Slice(0, part.Len(), 0, all.Cols)
			if err := model.Scores(scores, part.X); err != nil {
				return cmp.Or(stream.CheckFinite(block, data.Schema(), firstRow), err)
			}
			if err := visit(part, scores); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeCSV writes a header and then rows, to a file or else to stdout.
func writeCSV(ctx context.Context, file string, stdout io.Writer, header []string, rows func(*csv.Writer) error) error {
	write := func(w io.Writer) error {
		out, escape := csv.NewWriter(w), escaperFor(file, stdout)
		for i, name := range header {
			header[i] = escape(asText(name))
		}
		err := cmp.Or(out.Write(header), rows(out))
		if err == nil {
			out.Flush()
		}
		return cmp.Or(err, out.Error())
	}
	if file == "" {
		return writeBuffered(ctx, stdout, write)
	}
	return writeFile(ctx, file, write)
}

// escaperFor returns what makes users' text safe for a file, or else for stdout. Only
// a character device can be a terminal, so text for a regular file or a pipe stays as it is.
func escaperFor(file string, stdout io.Writer) func(string) string {
	info := statStream(stdout)
	if file != "" {
		info, _ = os.Stat(file) // a new file has none
	}
	if info != nil && info.Mode()&os.ModeCharDevice != 0 {
		return terminal.Escape
	}
	return func(text string) string { return text }
}

// asText keeps a spreadsheet from running a user's text as a formula.
func asText(cell string) string {
	if cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") && !classname.IsNumber(cell) {
		return "'" + cell
	}
	return cell
}

func appendNumbers(record []string, numbers []float64) []string {
	for _, x := range numbers {
		record = append(record, strconv.FormatFloat(x, 'g', -1, 64))
	}
	return record
}
