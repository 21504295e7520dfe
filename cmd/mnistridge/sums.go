package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/sums"
)

func (a *app) sumsCommand() *cobra.Command {
	var name string
	c := &cobra.Command{
		Use:   "sums DATA... -o FILE",
		Short: "Save the sums that ridge needs; they are DATA for sums and train",
		Args:  takes(1, -1),
		RunE: func(c *cobra.Command, args []string) error {
			precision, err := sums.ParsePrecision(name)
			if err != nil || precision == sums.Exact {
				return errors.New("--precision must be float64 or double-double; bytes are summed exactly under either")
			}
			if a.job.Input.Data = args; a.outputs.File == "" {
				return errors.New("name the file for the sums with -o")
			}
			report, err := a.job.Sums(c.Context(), a.settings, precision, a.outputs.File)
			if err != nil {
				return err
			}
			return a.show(report, func(p *printer) {
				p.field("sums", "%s rows × %s features, %s, in %s", count(report.Rows), count(report.Features), report.Precision, a.outputs.File)
				p.times(report.Seconds)
			})
		},
	}
	c.Flags().StringVarP(&a.outputs.File, "output", "o", "", "the `FILE` to write, which may be one of the DATA")
	c.Flags().StringVar(&name, "precision", "float64", "float64 or double-double; bytes are summed exactly under either")
	a.trainingFlags(c)
	a.featureFlags(c)
	a.jsonFlag(c)
	a.runFlags(c)
	return c
}
