package job

import (
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// limit returns the memory that is left for work, beside what the job holds.
func (j *Job) limit() budget.Limit { return budget.Limit(j.MaxMemory).Less(j.held) }

// Explain adds to a refusal for lack of memory why its limit is not the one that was set.
func (j *Job) Explain(err error) error {
	if j.held > 0 && errors.As(err, new(*budget.ExceededError)) {
		return fmt.Errorf("%w (unpacked IDX files take the other %s)", err, budget.Size(float64(j.held)))
	}
	return err
}

// checkModelSize refuses a model that is too large to load. Whatever else is
// wrong with its file is left for loading to report.
func (j *Job) checkModelSize(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	size, err := archive.ModelSize(path)
	if err != nil {
		return nil
	}
	const copies = 4 // of the weights: as stored, transposed, in the model, and scaled for scoring
	return j.limit().Check(copies*float64(size), "loading "+path)
}

// showsMatrices reports whether the confusion matrices of a model's scores are needed.
func (out Outputs) showsMatrices() bool { return out.Confusion || out.JSON || out.Plots != "" }

// matricesOf returns how many confusion matrices the report of one fit keeps.
func (out Outputs) matricesOf(data *loaded) (count int) {
	if !out.showsMatrices() {
		return 0
	}
	if data.sums == nil {
		count++
	}
	if data.test != nil {
		count++
	}
	return count
}

// checkMatrices refuses confusion matrices that do not fit in memory.
func (j *Job) checkMatrices(matrices, classes int, out Outputs) error {
	needed := budget.Confusion(matrices, classes)
	if out.JSON {
		needed += budget.ConfusionAsJSON(matrices, classes)
	}
	work := fmt.Sprintf("keeping %d confusion matrices of %d classes", matrices, classes)
	if matrices == 1 {
		work = fmt.Sprintf("a confusion matrix of %d classes", classes)
	}
	return j.limit().Check(needed, work)
}

// limitClasses returns the training rows, made to fail as soon as they show too many
// classes for so many confusion matrices. That is early in the first pass, and costs no other.
func (j *Job) limitClasses(data *loaded, matrices int, out Outputs) (datasets.Source, error) {
	if j.checkMatrices(matrices, limits.MaxClasses, out) == nil {
		return data.train, nil
	}
	admit := func(seen map[string]bool, classes []string) error {
		for _, name := range classes {
			seen[name] = true
		}
		return j.checkMatrices(matrices, len(seen), out)
	}
	summed := map[string]bool{}
	for _, s := range data.sums {
		if err := admit(summed, s.Classes); err != nil {
			return nil, err
		}
	}
	switch rows := data.train.(type) {
	case nil:
		return nil, nil
	case *datasets.Memory: // which is quicker to fit if it stays one
		return rows, admit(summed, rows.All().Classes)
	}
	return stream.Derive(data.train, data.train.Schema(), func() stream.Step {
		seen := maps.Clone(summed)
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			if err := admit(seen, block.Classes); err != nil {
				return err
			}
			return emit(block)
		}
	}), nil
}
