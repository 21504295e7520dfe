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
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

const (
	exitFailure     = 1
	exitInterrupted = 130
	// grace is how long work gets to tidy up after Ctrl-C. Only a read from a
	// stalled pipe, or a long step inside gonum, takes longer.
	grace = time.Second
)

func main() {
	// Most runs allocate a few large buffers and end. Until the heap is past this
	// floor, which is never touched, collecting it would only stop the workers.
	floor := make([]byte, 32<<20)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(grace)
		os.Exit(report(os.Stderr, context.Canceled))
	})
	status := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(floor)
	os.Exit(status)
}

// run runs one command, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, status: newStatus(stderr)}
	a.job.Stdin = stdin
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	a.status.close()
	if err = cmp.Or(err, a.profiles.stop(), a.job.Close()); err != nil {
		return report(stderr, err)
	}
	return 0
}

func report(stderr io.Writer, err error) (status int) {
	if status = exitFailure; errors.Is(err, context.Canceled) {
		status, err = exitInterrupted, errors.New("interrupted")
	}
	_, _ = fmt.Fprintln(stderr, "mnistridge:", err)
	return status
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
