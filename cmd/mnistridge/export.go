package main

import "github.com/spf13/cobra"

func (a *app) exportCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "export MODEL -o FILE.onnx",
		Short:   "Write a saved model as ONNX, for other runtimes to score",
		Example: `  mnistridge export model.npz -o model.onnx`,
		Args:    takes(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			return a.job.Export(c.Context(), args[0], a.outputs.File)
		},
	}
	c.Flags().StringVarP(&a.outputs.File, "output", "o", "", "write the graph to `FILE`")
	a.memoryFlag(c)
	return c
}
