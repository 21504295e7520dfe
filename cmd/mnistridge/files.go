package main

import (
	"github.com/spf13/cobra"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/job"
)

// defaultData is the DATA of the commands that may be given none.
var defaultData = map[string]string{"train": "mnist", "sweep": "blobs"}

// prepareFiles gives the job its DATA, and has it check all that the command reads and writes.
func (a *app) prepareFiles(c *cobra.Command, args []string) error {
	command := c.Name()
	files := job.Files{Plots: a.outputs.Plots, Stdout: a.stdout}
	switch command {
	case "train", "sweep", "cv", "sums":
		a.job.Input.Data = args
		if len(args) == 0 {
			a.job.Input.Data = []string{defaultData[command]}
		}
	case "eval", "predict":
		files.Model = args[0]
		a.job.Input.Data = args[1:]
	case "show", "export":
		files.Model = args[0]
	case "data":
		files.Builtin = args[0]
	}
	if command == "predict" || command == "data" { // their -o takes the place of standard output
		if a.outputs.File == "-" {
			a.outputs.File = ""
		}
		if a.outputs.File != "" {
			files.Stdout = nil
		}
	}
	files.Outputs = []job.Output{
		{Flag: "-o", Path: a.outputs.File, AddsToSums: command == "sums"},
		{Flag: "--arrays", Path: a.outputs.Arrays},
		{Flag: "--cpuprofile", Path: a.profiles.cpuPath},
		{Flag: "--memprofile", Path: a.profiles.memoryPath},
		{Flag: "--trace", Path: a.profiles.tracePath},
	}
	return a.job.CheckFiles(files)
}
