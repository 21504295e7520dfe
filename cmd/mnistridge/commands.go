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

func (a *app) showTraining(report *job.Training, err error) error {
	if err != nil {
		return err
	}
	return a.show(report, func(p *printer) { p.training(report, a.outputs.Confusion) })
}

func (a *app) trainCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "train [DATA...]",
		Short: "Fit one model and report it (default: ridge on mnist)",
		RunE: func(c *cobra.Command, _ []string) error {
			return a.showTraining(a.job.Train(c.Context(), a.settings, a.outputs))
		},
	}
	a.modelFlags(c)
	return c
}

func (a *app) cvCommand() *cobra.Command {
	var folds string
	c := &cobra.Command{
		Use:   "cv DATA...",
		Short: "Cross-validate a list of --lambda, --eta or --reg, and refit the best",
		Args:  takes(1, unlimited),
		RunE: func(c *cobra.Command, _ []string) error {
			count, err := parseFolds(folds)
			if err != nil {
				return err
			}
			return a.showTraining(a.job.CrossValidate(c.Context(), a.settings, count, a.outputs))
		},
	}
	c.Flags().StringVar(&folds, "folds", strconv.Itoa(selection.DefaultFolds),
		"the number of stratified folds, or loo to leave out one row at a time")
	a.modelFlags(c)
	return c
}

func (a *app) sweepCommand() *cobra.Command {
	var orders, by string
	c := &cobra.Command{
		Use:   "sweep [DATA...]",
		Short: "Fit polynomial ridge at each order, and pick the best (default: blobs)",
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
		Use:   "eval MODEL DATA...",
		Short: "Score a saved model",
		Args:  takes(2, unlimited),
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
				if a.outputs.Confusion {
					p.confusion("the rows", model.Classes(), score)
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
		Args:  takes(2, unlimited),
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
		Args:  takes(1, 1),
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
