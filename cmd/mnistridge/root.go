package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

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
  mnistridge train sales.csv --label region --test-size 0.2 -o model.npz
  mnistridge predict model.npz new.csv`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.prepare,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error { return fmt.Errorf("%w; see %s --help", err, c.CommandPath()) })
	root.AddCommand(a.trainCommand(), a.sweepCommand(), a.cvCommand(), a.evalCommand(), a.predictCommand(),
		a.sumsCommand(), a.dataCommand(), a.benchCommand(), a.infoCommand())
	for _, c := range root.Commands() {
		c.Flags().SortFlags = false
	}
	return root
}

// prepare checks the flags against each other, and turns them into a job.
func (a *app) prepare(c *cobra.Command, args []string) (err error) {
	if err := cmp.Or(c.ValidateFlagGroups(), a.checkModelFlags(c), a.checkDataFlags(c)); err != nil {
		return err
	}
	j, changed := &a.job, c.Flags().Changed
	if changed("kernel") {
		if j.Engine.Backend, err = kernels.Lookup(a.kernel); err != nil {
			return err
		}
	}
	if changed("threads") {
		const maxThreads = 1024
		if j.Engine.Threads < 1 || j.Engine.Threads > maxThreads {
			return fmt.Errorf("--threads must be from 1 to %d", maxThreads)
		}
		runtime.GOMAXPROCS(min(j.Engine.Threads, runtime.GOMAXPROCS(0))) // the collector too
	}
	if changed("max-memory") {
		size, err := humanize.ParseBytes(a.maxMemory)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("--max-memory must be a size such as 512MiB or 8GB")
		}
		j.MaxMemory = int64(size)
	}
	if c.Flags().Lookup("max-memory") != nil {
		limitHeap(budget.Limit(j.MaxMemory))
	}
	if j.Note = a.status.note; a.status.terminal {
		j.Progress = a.status.progress
	}
	if err := a.prepareFiles(c, args); err != nil {
		return err
	}
	return a.profiles.start()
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
