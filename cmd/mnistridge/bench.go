package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/bench"
)

func (a *app) benchCommand() *cobra.Command {
	var suite bench.Suite
	c := &cobra.Command{
		Use:   "bench [WORKLOAD...]",
		Short: "Time kernels and jobs beside gonum and this CPU's measured peak",
		Example: `  mnistridge bench
  mnistridge bench cholesky --threads 1`,
		Long: "Time kernels and jobs beside gonum and this CPU's measured peak.\n\n" +
			"A WORKLOAD is KIND/SHAPE, such as gram/5000x300 or ridge/mnist. The kinds are:\n" +
			strings.Join(bench.Kinds(), ", ") + ".",
		RunE: func(c *cobra.Command, args []string) error {
			suite.Engine = a.job.Engine
			suite.Names = args
			if a.job.Progress != nil {
				suite.Progress = func(name string, done, total int) { a.job.Progress(name, int64(done), int64(total)) }
			}
			report, err := suite.Run(c.Context())
			if err != nil {
				return err
			}
			return a.show(report, func(p *printer) { p.bench(report) })
		},
	}
	f := c.Flags()
	f.DurationVar(&suite.Budget, "time", bench.DefaultBudget, "how long to repeat each workload")
	f.StringSliceVar(&suite.Beside, "beside", []string{bench.Gonum, bench.PeakName},
		"what else to time: gonum, adapter, peak or none")
	a.jsonFlag(c)
	a.runFlags(c)
	return c
}

func (p *printer) bench(r *bench.Report) {
	p.field("kernel", "%s, %s, on %s", r.Kernel, plural(r.Threads, "thread"), cpuName())
	if r.FloatPeak > 0 {
		p.field("peak", "%.0f Gop/s in float64, %.0f Gop/s on bytes", r.FloatPeak/giga, r.BytePeak/giga)
	}
	rows := [][]string{{"workload", "time", "Gop/s", "of peak", "adapter", "gonum", "speed-up"}}
	for _, result := range r.Results {
		rows = append(rows, benchRow(r, result))
	}
	p.table(rows)
	if r.FloatPeak > 0 {
		p.gap()
		p.line("Operations are those of the dense algorithm, so skipping zero bytes, or pairing, can pass 100%%.")
	}
}

// giga is the operations in a Gop.
const giga = 1e9

// benchRow returns one workload's cells, which are empty for what was not measured.
func benchRow(r *bench.Report, result bench.Result) []string {
	var gops, ofPeak, adapter, gonum, speedUp string
	ours := result.Seconds[bench.Ours]
	if rate := result.Operations / ours; rate > 0 {
		gops = fmt.Sprintf("%.0f", rate/giga)
		if peak := r.Peak(result); peak > 0 {
			ofPeak = fmt.Sprintf("%.0f%%", 100*rate/peak)
		}
	}
	if seconds, ok := result.Seconds[bench.Adapter]; ok {
		adapter = duration(seconds)
	}
	if seconds, ok := result.Seconds[bench.Gonum]; ok {
		gonum = duration(seconds)
		speedUp = fmt.Sprintf("%.1f×", seconds/ours)
	}
	return []string{result.Name, duration(ours), gops, ofPeak, adapter, gonum, speedUp}
}
