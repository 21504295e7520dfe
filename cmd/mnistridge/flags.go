package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/solvers"
)

// Each of these adds a group of flags. A command has only those that apply to it.

func (a *app) engineFlags(c *cobra.Command) {
	f := c.Flags()
	f.StringVar(&a.kernel, "kernel", "", "use this back end, one of those that info lists (default: the fastest)")
	f.IntVar(&a.job.Engine.Threads, "threads", 0, "use at most this many threads (default: all cores)")
}

func (a *app) runFlags(c *cobra.Command) {
	a.engineFlags(c)
	f := c.Flags()
	f.StringVar(&a.profiles.cpuPath, "cpuprofile", "", "write a pprof CPU profile, labelled by phase, to `FILE`")
	f.StringVar(&a.profiles.memoryPath, "memprofile", "", "write a pprof allocation profile to `FILE`")
	f.StringVar(&a.profiles.tracePath, "trace", "", "write an execution trace to `FILE`")
}

func (a *app) jsonFlag(c *cobra.Command) {
	c.Flags().BoolVar(&a.outputs.JSON, "json", false, "print JSON only")
}

func (a *app) confusionFlag(c *cobra.Command) {
	c.Flags().BoolVar(&a.outputs.Confusion, "confusion", false, "print the confusion matrix, and each class's scores")
}

func (a *app) seedFlag(c *cobra.Command) {
	c.Flags().Uint32Var(&a.job.Input.Seed, "seed", 0, "seed for splits, folds, generators, filters and initial weights")
}

func (a *app) memoryFlag(c *cobra.Command) {
	c.Flags().StringVar(&a.maxMemory, "max-memory", "",
		"refuse a job that needs more than this `SIZE` (default: half of RAM, or of a container's limit)")
}

func (a *app) readerFlags(c *cobra.Command) {
	f, in := c.Flags(), &a.job.Input
	f.StringSliceVar(&in.Columns, "columns", nil,
		"the features, as a `LIST` of names, numbers from 1 and ranges such as 2-5")
	f.StringSliceVar(&in.Label, "label", nil,
		"the label `COLUMN` (default: one named label, class, target or y, else the last)")
	f.StringSliceVar(&in.Drop, "drop", nil, "columns to leave out, as a `LIST` like that of --columns")
	f.StringSliceVar(&in.Missing, "missing", nil,
		"the spellings of a missing cell, as a `LIST` (default: NA, N/A, NaN, null, ? and spreadsheets' errors)")
	f.BoolVar(&a.header, "header", false, "the first row names the columns")
	f.BoolVar(&a.noHeader, "no-header", false, "the first row is data")
	f.StringVar(&a.decimal, "decimal", "", "the decimal `MARK`, point or comma, where a table leaves it unclear")
	c.MarkFlagsMutuallyExclusive("header", "no-header")
	a.seedFlag(c)
}

func (a *app) labelFlags(c *cobra.Command) {
	a.readerFlags(c)
	f, in := c.Flags(), &a.job.Input
	f.StringArrayVar(&in.Labels, "labels", nil, "a `FILE` of labels; give it once for each DATA")
}

func (a *app) trainingFlags(c *cobra.Command) {
	a.labelFlags(c)
	f, in := c.Flags(), &a.job.Input
	f.BoolVar(&in.Regress, "regress", false, "labels are real-valued targets; --label may list several")
	f.BoolVar(&in.Classify, "classify", false, "labels are classes, however they look")
	c.MarkFlagsMutuallyExclusive("regress", "classify")
	f.StringSliceVar(&in.Categorical, "categorical", nil, "a `LIST` of columns that are categories, whatever they hold")
	f.BoolVar(&in.ExactText, "exact-text", false, "keep look-alike labels and levels, such as Spam and SPAM, apart")
	f.StringVar(&in.Weight, "weight", "", "a `COLUMN` of row weights")
	f.StringVar(&a.settings.Scale, "scale", "", "none, standard or a divisor (default: 255 for IDX bytes, else none)")
	a.memoryFlag(c)
}

func (a *app) featureFlags(c *cobra.Command) {
	f, spec := c.Flags(), &a.settings.Features
	f.IntVar(&spec.Order, "order", 0, "use polynomial features up to this order")
	f.IntVar(&spec.Conv, "conv", 0, "use `N` fixed convolution features of single-channel images")
	f.IntVar(&spec.Patch, "patch", 0, fmt.Sprintf("the side of --conv's filters (default: %d)", features.DefaultPatch))
	f.BoolVar(&spec.Deskew, "deskew", false, "straighten each image before --conv; it helps handwriting")
}

func (a *app) ridgeFlags(c *cobra.Command) {
	a.trainingFlags(c)
	f, in, s := c.Flags(), &a.job.Input, &a.settings
	f.StringVar(&a.classWeight, "class-weight", "", "balanced gives every class the same total weight")
	f.Var((*single)(&in.Test), "test", "score on this `DATA` too")
	f.Var((*single)(&in.TestLabels), "test-labels", "a `FILE` of labels for --test")
	f.Float64Var(&in.TestSize, "test-size", 0, "hold out this `FRACTION` of the rows, as train_test_split does")
	c.MarkFlagsMutuallyExclusive("test", "test-size")
	f.Var((*numberList)(&s.Lambdas), "lambda", fmt.Sprintf("the penalty λ (default: %g for ridge, %g for softmax)",
		solvers.DefaultRidgeLambda, solvers.DefaultSoftmaxLambda))
	f.StringVar((*string)(&s.Intercept), "intercept", "",
		"free, none or penalized (default: free, or penalized with polynomials)")
	f.StringVar((*string)(&s.Form), "form", "",
		"auto, primal or dual (default: auto, which is dual when rows ≤ columns)")
	f.StringVarP(&a.outputs.File, "output", "o", "",
		"save the model to `FILE`, a NumPy .npz, or ONNX if its name ends in .onnx")
	f.StringVar(&a.outputs.Plots, "plots", "", "write every figure that applies to `DIR`")
	f.BoolVar(&a.outputs.Verify, "verify", false, "solve again with gonum alone, and fail if the results differ")
	a.confusionFlag(c)
	a.jsonFlag(c)
}

func (a *app) modelFlags(c *cobra.Command) {
	f, s := c.Flags(), &a.settings
	f.StringVar(&a.model, "model", s.Method.Name, modelNames())
	a.ridgeFlags(c)
	a.featureFlags(c)
	f.BoolVar(&s.Calibrate, "calibrate", false,
		"for "+modelsWith("calibrate")+": learn probabilities from held-out scores")
	f.StringVar((*string)(&s.Rule), "multiclass", "",
		"for "+modelsWith("multiclass")+": max, ovr or ovo (default: max)")
	f.Var((*numberList)(&s.Regs), "reg",
		"for "+modelsWith("reg")+": the covariance becomes (1−reg)·Σ + reg·I")
	f.Var((*numberList)(&s.Etas), "eta",
		"for "+modelsWith("eta")+": run gradient descent with this step")
	f.Float64Var(&a.epsilon, "epsilon", solvers.DefaultEpsilon,
		"stop gradient descent when its step is shorter than this")
	f.IntVar(&s.MaxIterations, "max-iter", solvers.DefaultMaxIterations, "the most iterations")
	a.runFlags(c)
}

// mayGoUnused are the flags that only some data has a use for. A job refuses any that had no effect.
var mayGoUnused = []string{
	"label", "columns", "weight", "id", "regress", "header", "no-header", "decimal", "seed", "part",
	"drop", "categorical", "classify", "missing", "exact-text", "group",
}

func (a *app) checkDataFlags(c *cobra.Command) error {
	in, changed := &a.job.Input, c.Flags().Changed
	for _, flag := range mayGoUnused {
		if changed(flag) {
			a.job.Given = append(a.job.Given, flag)
		}
	}
	if changed("missing") && len(in.Missing) == 0 {
		in.Missing = []string{""} // only an empty cell
	}
	if a.header {
		in.Header = table.HeaderYes
	} else if a.noHeader {
		in.Header = table.HeaderNo
	}
	in.Decimal = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}[a.decimal]
	switch {
	case changed("decimal") && in.Decimal == 0:
		return errors.New("--decimal must be point or comma")
	case changed("test-size") && !(in.TestSize > 0 && in.TestSize < 1):
		return errors.New("--test-size must be a fraction between 0 and 1, such as 0.2")
	case changed("group") && in.Group == "":
		return errors.New("--group must name a column")
	case in.Regress && a.outputs.Confusion:
		return errConfusion
	}
	return nil
}

var errConfusion = errors.New("--confusion does not apply to a regression")
