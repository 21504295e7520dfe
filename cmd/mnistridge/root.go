package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/solvers"
)

// An app holds what the flags set, and where results go.
type app struct {
	model    string
	stdout   io.Writer
	status   *status
	profiles profiles

	job      job.Job
	settings job.Settings
	outputs  job.Outputs

	kernel, maxMemory, decimal, classWeight string
	header, noHeader                        bool
	epsilon                                 float64
}

func (a *app) rootCommand() *cobra.Command {
	a.settings.Method = solvers.Methods()[0]
	a.model = a.settings.Method.Name
	root := &cobra.Command{
		Use:   "mnistridge",
		Short: "Closed-form ridge and classical classifiers on hand-tuned kernels",
		Long: `Closed-form ridge and classical classifiers on hand-tuned kernels.

DATA is a CSV, TSV or .npy file, a folder of IDX files, - for standard input, or a
built-in set: mnist, fashion-mnist, iris, wine, blobs or gaussians.`,
		Example: `  mnistridge train
  mnistridge cv sales.csv --label region -o model.npz
  mnistridge show model.npz
  mnistridge predict model.npz new.csv`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.prepare,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && isForCV(unknown.GetSpecifiedName()) {
			return fmt.Errorf("%w; it is for mnistridge cv", err)
		}
		return fmt.Errorf("%w; see %s --help", err, c.CommandPath())
	})
	addCommands(root, "Fit a model", a.cvCommand(), a.trainCommand(), a.sweepCommand(), a.sumsCommand())
	addCommands(root, "Use a model", a.showCommand(), a.evalCommand(), a.predictCommand(), a.exportCommand())
	addCommands(root, "Data and this machine", a.dataCommand(), a.benchCommand(), a.infoCommand())
	return root
}

func isForCV(flag string) bool {
	return slices.Contains([]string{"folds", "group", "ordered", "metric"}, flag)
}

// prepare checks the flags against each other, and turns them into a job.
func (a *app) prepare(c *cobra.Command, args []string) error {
	if err := cmp.Or(c.ValidateFlagGroups(), a.checkModelFlags(c), a.checkDataFlags(c)); err != nil {
		return err
	}
	if err := a.prepareEngine(c); err != nil {
		return err
	}
	if err := a.prepareMemory(c); err != nil {
		return err
	}
	a.job.Note = a.status.note
	if a.status.terminal {
		a.job.Progress = a.status.progress
	}
	if err := a.prepareFiles(c, args); err != nil {
		return err
	}
	return a.profiles.start()
}

// prepareEngine applies --kernel and --threads.
func (a *app) prepareEngine(c *cobra.Command) error {
	e := &a.job.Engine
	if c.Flags().Changed("kernel") {
		backend, err := kernels.Lookup(a.kernel)
		if err != nil {
			return err
		}
		e.Backend = backend
	}
	if c.Flags().Changed("threads") {
		const maxThreads = 1024
		if e.Threads < 1 || e.Threads > maxThreads {
			return fmt.Errorf("--threads must be from 1 to %d", maxThreads)
		}
		runtime.GOMAXPROCS(min(e.Threads, runtime.GOMAXPROCS(0))) // the collector too
	}
	return nil
}

// prepareMemory applies --max-memory, or its default, if the command has that flag.
func (a *app) prepareMemory(c *cobra.Command) error {
	if c.Flags().Changed("max-memory") {
		size, err := humanize.ParseBytes(a.maxMemory)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("--max-memory must be a size such as 512MiB or 8GB")
		}
		a.job.MaxMemory = int64(size)
	}
	if c.Flags().Lookup("max-memory") != nil {
		limitHeap(budget.Limit(a.job.MaxMemory))
	}
	return nil
}

// show prints a report as JSON if that was asked for, and otherwise as text.
func (a *app) show(report any, text func(p *printer)) error {
	a.status.close()
	if a.outputs.JSON {
		return printJSON(a.stdout, report)
	}
	p := newPrinter(a.stdout)
	text(p)
	return p.flush()
}
