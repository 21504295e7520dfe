// Command mnistridge trains and uses closed-form and classical classifiers.
// Run it with --help, or see docs/cli.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/mnistridge/mnistridge/cmd/mnistridge/internal/remedy"
	"github.com/mnistridge/mnistridge/internal/terminal"
)

const (
	exitFailure     = 1
	exitInterrupted = 130
)

func main() {
	floor := make([]byte, heapFloor)
	status := run(interruptible(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(floor)
	os.Exit(status)
}

// run runs one command, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1)) // undoes limitHeap
	a := &app{stdout: stdout, status: newStatus(stderr)}
	a.job.Stdin = stdin
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && command == root {
		// Cobra suggests commands on lines of their own, and a failure has one line.
		lines := strings.Replace(err.Error(), "\n", ".", 1)
		err = errors.New(strings.Join(strings.Fields(lines), " "))
	}
	a.status.close()
	if err := cmp.Or(err, a.profiles.stop(), a.job.Close()); err != nil {
		return report(stderr, a.job.Explain(err))
	}
	return 0
}

func report(stderr io.Writer, err error) (status int) {
	status = exitFailure
	if errors.Is(err, context.Canceled) {
		status = exitInterrupted
		err = errors.New("interrupted")
	}
	_, _ = fmt.Fprintln(stderr, "mnistridge:", terminal.Escape(remedy.Explain(err)))
	return status
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
