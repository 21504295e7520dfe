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
		Long: "Time kernels and jobs beside gonum and this CPU's measured peak.\n\nA WORKLOAD is KIND/SHAPE, such as gram/5000x300 or ridge/mnist. The kinds are:\n" +
			strings.Join(bench.Kinds(), ", ") + ".",
		RunE: func(c *cobra.Command, args []string) error {
			suite.Engine, suite.Names = a.job.Engine, args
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
	f.StringSliceVar(&suite.Beside, "beside", []string{bench.Gonum, bench.PeakName}, "what else to time: gonum, adapter, peak or none")
	a.jsonFlag(c)
	a.runFlags(c)
	return c
}

func (p *printer) bench(r *bench.Report) {
	p.field("kernel", "%s, %s, on %s", r.Kernel, plural(r.Threads, "thread"), cpuName())
	if r.FloatPeak > 0 {
		p.field("peak", "%.0f Gop/s in float64, %.0f Gop/s on bytes", r.FloatPeak/1e9, r.BytePeak/1e9)
	}
	rows := [][]string{{"workload", "time", "Gop/s", "of peak", "adapter", "gonum", "speed-up"}}
	for _, result := range r.Results {
		ours := result.Seconds[bench.Ours]
		row := []string{result.Name, duration(ours), "", "", "", "", ""}
		if rate := result.Operations / ours; rate > 0 {
			row[2] = fmt.Sprintf("%.0f", rate/1e9)
			if peak := r.Peak(result); peak > 0 {
				row[3] = fmt.Sprintf("%.0f%%", 100*rate/peak)
			}
		}
		if seconds, ok := result.Seconds[bench.Adapter]; ok {
			row[4] = duration(seconds)
		}
		if seconds, ok := result.Seconds[bench.Gonum]; ok {
			row[5], row[6] = duration(seconds), fmt.Sprintf("%.1f×", seconds/ours)
		}
		rows = append(rows, row)
	}
	p.table(rows)
	if r.FloatPeak > 0 {
		p.gap()
		p.line("Operations are those of the dense algorithm, so skipping zero bytes can pass 100%%.")
	}
}
