package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
	"github.com/mnistridge/mnistridge/internal/terminal"
	"github.com/mnistridge/mnistridge/sums"
)

func (a *app) sumsCommand() *cobra.Command {
	var name string
	c := &cobra.Command{
		Use:   "sums DATA... -o FILE",
		Short: "Save the sums that ridge needs; they are DATA for sums and train",
		Example: `  mnistridge sums jan.csv -o all.npz
  mnistridge sums all.npz feb.csv -o all.npz`,
		Args: takes(1, unlimited),
		RunE: func(c *cobra.Command, _ []string) error {
			var precision *sums.Precision
			if c.Flags().Changed("precision") {
				parsed, err := sumsfile.ParsePrecision(name)
				if err != nil || parsed == sums.Exact {
					return errors.New("--precision must be float64 or double-double; bytes are exact under either")
				}
				precision = &parsed
			}
			if a.outputs.File == "" {
				return errors.New("name the file for the sums with -o")
			}
			if job.IsONNX(a.outputs.File) {
				return errors.New("sums are no model, and cannot be written as ONNX; end the file's name with .npz")
			}
			// The heap is mostly one matrix, so by default garbage could grow to its size.
			const garbagePercent = 10
			usual := debug.SetGCPercent(garbagePercent)
			defer debug.SetGCPercent(usual)
			report, err := a.job.Sums(c.Context(), a.settings, precision, a.outputs.File)
			if err != nil {
				return err
			}
			a.reportSaved(c.Context(), report)
			return nil
		},
	}
	c.Flags().StringVarP(&a.outputs.File, "output", "o", "", "the `FILE` to write, which may be one of the DATA")
	c.Flags().StringVar(&name, "precision", "",
		"float64 is quicker, but cannot be solved if columns are nearly dependent (default: double-double)")
	a.trainingFlags(c)
	a.featureFlags(c)
	a.jsonFlag(c)
	a.runFlags(c)
	return c
}

// reportSaved does all that is left once the sums are saved. None of it may fail
// the run, since a script that then tried again would add its rows twice.
func (a *app) reportSaved(ctx context.Context, report *job.Summed) {
	// While SIGPIPE is caught, a write to a closed pipe only returns an error.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	profiles := a.profiles
	a.profiles.stops = nil

	done := make(chan struct{})
	go func() {
		defer close(done)
		defer signal.Stop(brokenPipe)
		err := a.show(report, func(p *printer) {
			p.field("sums", "%s rows × %s features, %s, in %s",
				count(report.Rows), count(report.Features), report.Precision, a.outputs.File)
			p.reading(report.Reading)
			p.times(report.Seconds)
		})
		if err := cmp.Or(err, profiles.stop()); err != nil {
			// Not through the status, whose lock a stalled pipe would then hold.
			_, _ = fmt.Fprintln(a.status.w, "mnistridge: the sums are saved, but", terminal.Escape(err.Error()))
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
		// Return before the interrupt ends the program, even if the report has stalled.
		select {
		case <-done:
		case <-time.After(grace / 10):
		}
	}
}
