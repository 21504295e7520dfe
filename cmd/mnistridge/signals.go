package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
)

// grace is how long work gets to tidy up after Ctrl-C. Only a read from a
// stalled pipe, or a long step inside gonum, takes longer.
const grace = time.Second

// interruptible returns a context that Ctrl-C, SIGTERM or a hangup cancels. If the
// program outlasts the grace, it exits with no file half written. More signals
// cannot cut the grace short: a closing terminal often sends two hangups.
func interruptible() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		time.Sleep(grace)
		atomicfile.Abandon()
		signal.Stop(signals) // so that one more can end a report that is stuck in a full pipe
		os.Exit(report(os.Stderr, context.Canceled))
	}()
	return ctx
}
