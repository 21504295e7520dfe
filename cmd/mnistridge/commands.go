package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/selection"
)

// unlimited is the most arguments that a command takes, if it has no limit.
const unlimited = math.MaxInt

// takes accepts from least to most arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("the usage is: %s", c.UseLine())
		}
		return nil
	}
}

func (a *app) showTraining(c *cobra.Command, report *job.Training) error {
	return a.show(report, func(p *printer) { p.training(report, a.outputs.Confusion, a.asCV(c, report.Rows)) })
}

func (a *app) trainCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "train [DATA...]",
		Short: "Fit one model and report it (default: ridge on mnist)",
		Example: `  mnistridge train
  mnistridge train iris --model lda --test-size 0.2
  mnistridge train sales.csv --label region --calibrate -o model.npz
  mnistridge train houses.csv --label price --regress --scale standard --plots figures`,
		RunE: func(c *cobra.Command, _ []string) error {
			report, err := a.job.Train(c.Context(), a.settings, a.outputs)
			if err != nil {
				return err
			}
			return a.showTraining(c, report)
		},
	}
	a.modelFlags(c)
	return c
}

func (a *app) cvCommand() *cobra.Command {
	var folds string
	var v job.Validation
	c := &cobra.Command{
		Use:   "cv DATA...",
		Short: "Cross-validate a list of --lambda, --eta or --reg, and refit the best",
		Example: `  mnistridge cv sales.csv --label region --scale standard -o model.npz
  mnistridge cv visits.csv --label sick --group patient --metric auc
  mnistridge cv houses.csv --label price --regress --ordered --lambda 0.1,1,10`,
		Args: takes(1, unlimited),
		RunE: func(c *cobra.Command, _ []string) error {
			var err error
			if v.Folds, err = parseFolds(folds); err != nil {
				return err
			}
			if v.Ordered && a.job.Input.Group != "" {
				return errors.New("folds can be by --group or --ordered, but not both")
			}
			if v.Ordered && a.job.Input.TestSize != 0 {
				return errors.New("--test-size picks rows at random, and so mixes times; give later rows with --test")
			}
			report, err := a.job.CrossValidate(c.Context(), a.settings, v, a.outputs)
			if err != nil {
				return err
			}
			return a.showTraining(c, report)
		},
	}
	f := c.Flags()
	f.StringVar(&folds, "folds", strconv.Itoa(selection.DefaultFolds),
		"the number of folds, or loo to leave out one row or group at a time")
	f.StringVar(&a.job.Input.Group, "group", "", "keep rows with the same `COLUMN`, such as a patient, in one fold")
	f.BoolVar(&v.Ordered, "ordered", false, "rows are in time's order: score each fold by a model of earlier ones")
	f.StringVar((*string)(&v.Metric), "metric", "",
		"pick the best by accuracy, balanced-accuracy, macro-f1 or auc; or for a regression by rmse, mae or r2 "+
			"(default: the first, or balanced-accuracy with --class-weight)")
	a.modelFlags(c)
	return c
}

func (a *app) sweepCommand() *cobra.Command {
	var orders, by string
	c := &cobra.Command{
		Use:   "sweep [DATA...]",
		Short: "Fit polynomial ridge at each order, and pick the best (default: blobs)",
		Example: `  mnistridge sweep --plots figures
  mnistridge sweep iris --orders 1..4 -o model.npz`,
		RunE: func(c *cobra.Command, _ []string) error {
			list, err := parseOrders(orders)
			if err != nil {
				return err
			}
			if by != "test" && by != "train" {
				return errors.New("--select must be test or train")
			}
			sweep := selection.Sweep{Orders: list, ByTrain: by == "train"}
			report, err := a.job.Sweep(c.Context(), a.settings, sweep, a.outputs)
			if err != nil {
				return err
			}
			return a.show(report, func(p *printer) { p.sweep(report, a.outputs.Confusion) })
		},
	}
	f := c.Flags()
	f.StringVar(&orders, "orders", fmt.Sprint("1..", selection.DefaultHighestOrder),
		"the orders to fit, as a range or a list")
	f.StringVar(&by, "select", "test", "pick the best by its score on the test or the train rows")
	f.StringVar(&a.outputs.Arrays, "arrays", "", "write the data and the best order's arrays to `FILE`, a NumPy .npz")
	a.ridgeFlags(c)
	a.runFlags(c)
	return c
}

func (a *app) evalCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "eval MODEL DATA...",
		Short:   "Score a saved model",
		Example: `  mnistridge eval model.npz sales.csv --confusion`,
		Args:    takes(2, unlimited),
		RunE: func(c *cobra.Command, args []string) error {
			model, score, err := a.job.Evaluate(c.Context(), args[0], a.outputs)
			if err != nil {
				return err
			}
			if a.outputs.Confusion && score.Counts == nil {
				return errConfusion
			}
			return a.show(score, func(p *printer) {
				p.score("error", score, model.Schema().Targets)
				p.classes("these rows", score, a.outputs.Confusion)
				if a.outputs.Confusion {
					p.confusion("the rows", score)
				}
			})
		},
	}
	a.labelFlags(c)
	a.confusionFlag(c)
	a.jsonFlag(c)
	a.memoryFlag(c)
	a.runFlags(c)
	return c
}

func (a *app) predictCommand() *cobra.Command {
	var columns job.Columns
	c := &cobra.Command{
		Use:   "predict MODEL DATA...",
		Short: "Write a saved model's predictions as CSV",
		Example: `  mnistridge predict model.npz new.csv --id customer -o predictions.csv
  mnistridge predict model.npz new.csv --proba`,
		Args: takes(2, unlimited),
		RunE: func(c *cobra.Command, args []string) error {
			if a.outputs.File == "" && isTerminal(a.stdout) {
				a.job.Progress = nil // the bar would run into the rows
			}
			return a.job.Predict(c.Context(), args[0], columns, a.outputs.File, a.stdout)
		},
	}
	f := c.Flags()
	f.BoolVar(&columns.Scores, "scores", false, "add each class's score")
	f.BoolVar(&columns.Probabilities, "proba", false, "add each class's probability")
	f.StringVar(&a.job.Input.ID, "id", "", "copy this `COLUMN` in front of each prediction")
	f.StringVarP(&a.outputs.File, "output", "o", "", "write to `FILE` in place of standard output")
	a.readerFlags(c)
	a.memoryFlag(c)
	a.runFlags(c)
	return c
}

func (a *app) dataCommand() *cobra.Command {
	var part string
	c := &cobra.Command{
		Use:   "data NAME",
		Short: "Fetch a built-in set and print its folder, or write it as CSV",
		Example: `  mnistridge data iris -o iris.csv
  mnistridge data mnist --part test -o digits.csv`,
		Args: takes(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			if part != "train" && part != "test" {
				return errors.New("--part must be train or test")
			}
			return a.job.Data(c.Context(), args[0], part == "test", a.outputs.File, a.stdout)
		},
	}
	c.Flags().StringVarP(&a.outputs.File, "output", "o", "", "write the rows to `FILE` as CSV")
	c.Flags().StringVar(&part, "part", "train", "which rows to write: train or test")
	a.seedFlag(c)
	return c
}
