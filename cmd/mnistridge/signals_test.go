//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mnistridge/mnistridge/internal/fixture"
)

// A writer is a process that has begun to replace out.csv.
type writer struct {
	*exec.Cmd
	s *session
}

// longPrediction writes about 100 MB.
const longPrediction = "predict m.npz rows.csv --scores -o out.csv"

// startWriter runs a program, behind a wrapper if one is given, until its write is in progress.
func startWriter(t *testing.T, program, args string, wrapper ...string) writer {
	var rows strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&rows, "%d,c%d\n", i, i%1000)
	}
	s := newSession(t, "rows.csv", "x,label\n"+rows.String(), "out.csv", "old")
	s.run("train rows.csv -o m.npz")

	// A child inherits an ignored signal, as when the tests run under nohup, but not a handled one.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	line := append(append(wrapper, fixture.Must(os.Executable())), strings.Fields(args)...)
	w := writer{exec.CommandContext(t.Context(), line[0], line[1:]...), s}
	w.Env, w.Stderr = append(os.Environ(), programVariable+"="+program), new(bytes.Buffer)
	if err := w.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !hasPartialFile(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no write began")
		}
	}
	return w
}

func hasPartialFile() bool {
	for _, name := range fixture.Must(filepath.Glob(".*.tmp")) {
		if info, err := os.Stat(name); err == nil && info.Size() > 0 {
			return true
		}
	}
	return false
}

func (w writer) send(signal os.Signal) {
	if err := w.Process.Signal(signal); err != nil {
		w.s.Fatal(err)
	}
}

func (w writer) wantInterrupted() {
	w.s.Helper()
	if err := w.Wait(); w.ProcessState.ExitCode() != exitInterrupted {
		w.s.Errorf("it ended with %v, and said %q", err, w.Stderr)
	}
	w.s.has(".", "m.npz out.csv rows.csv")
	if w.s.read("out.csv") != "old" {
		w.s.Error("the old file is lost")
	}
}

func TestInterruptLeavesNoFile(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			w := startWriter(t, "main", longPrediction)
			w.send(signal)
			w.wantInterrupted()
		})
	}
}

func TestForcedExitLeavesNoFile(t *testing.T) {
	w := startWriter(t, "stalled write", "out.csv")
	w.send(syscall.SIGHUP)
	time.Sleep(grace / 20) // signals that come together count as one
	w.send(syscall.SIGHUP)
	w.wantInterrupted()
}

func TestIgnoredHangupStaysIgnored(t *testing.T) {
	w := startWriter(t, "main", longPrediction, "sh", "-c", `trap "" HUP; exec "$0" "$@"`)
	w.send(syscall.SIGHUP)
	if err := w.Wait(); err != nil {
		t.Fatalf("it ended with %v, and said %q", err, w.Stderr)
	}
	if lines := strings.Count(w.s.read("out.csv"), "\n"); lines != 5001 {
		t.Errorf("it wrote %d lines", lines)
	}
}
