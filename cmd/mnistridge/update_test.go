//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/modelfile"
)

// start runs a command in a process of its own.
func (s *session) start(command string, stdout *os.File) *exec.Cmd {
	s.Helper()
	process := exec.CommandContext(s.Context(), fixture.Must(os.Executable()), strings.Fields(command)...)
	// The race detector would sleep through the grace before it exits.
	process.Env = append(os.Environ(), programVariable+"=main", "GORACE=atexit_sleep_ms=0")
	process.Stderr = new(bytes.Buffer)
	if stdout != nil {
		process.Stdout = stdout
	}
	if err := process.Start(); err != nil {
		s.Fatal(err)
	}
	return process
}

func (s *session) wait(process *exec.Cmd) {
	s.Helper()
	if err := process.Wait(); err != nil {
		s.Errorf("%v: %s", err, process.Stderr)
	}
}

func rowsIn(sums string) int { return fixture.Must(modelfile.LoadSums(sums)).Schema.Rows }

func TestParallelUpdatesKeepEveryRow(t *testing.T) {
	s := newSession(t, "new.csv", lines("x,y", 20_000, func(i int) string { return fmt.Sprintf("%d.5,%d", i, i%2) }))
	if err := os.Symlink("all.npz", "link.npz"); err != nil {
		t.Fatal(err)
	}
	s.run("sums new.csv -o link.npz") // to a file that does not exist yet
	var runs []*exec.Cmd
	for i := range 8 {
		name := []string{"all.npz", "link.npz"}[i%2]
		runs = append(runs, s.start("sums all.npz new.csv -o "+name, nil))
	}
	for _, process := range runs {
		s.wait(process)
	}
	if got := rowsIn("all.npz"); got != 9*20_000 {
		t.Errorf("the file has %d rows, want %d", got, 9*20_000)
	}
	s.has(".", "all.npz link.npz new.csv")
}

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}

func TestAnUpdateSucceedsOnceItIsSaved(t *testing.T) {
	const update = "sums all.npz pets.csv -o all.npz"
	begin := func(t *testing.T) *session {
		s := newSession(t, "pets.csv", pets)
		s.run("sums pets.csv -o all.npz")
		t.Cleanup(func() {
			if got := rowsIn("all.npz"); got != 12 {
				t.Errorf("the file has %d rows, want 12", got)
			}
			s.has(".", "all.npz pets.csv")
		})
		return s
	}
	t.Run("output that cannot be written", func(t *testing.T) {
		s := begin(t)
		readOnly, _ := pipe(t)
		process := s.start(update, readOnly)
		s.wait(process)
		if message := fmt.Sprint(process.Stderr); !strings.Contains(message, "the sums are saved, but") {
			t.Errorf("the message is %q", message)
		}
	})
	t.Run("a closed pipe", func(t *testing.T) {
		s := begin(t)
		r, w := pipe(t)
		_ = r.Close()
		s.wait(s.start(update+" --json", w))
	})
	t.Run("a signal while the report is stalled", func(t *testing.T) {
		s := begin(t)
		_, w := pipe(t)
		_ = w.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
		if _, err := w.Write(make([]byte, 4<<20)); !os.IsTimeout(err) {
			t.Fatalf("the pipe did not fill: %v", err)
		}
		process := s.start(update, w)
		for deadline := time.Now().Add(time.Minute); rowsIn("all.npz") == 6 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		_ = process.Process.Signal(syscall.SIGTERM)
		s.wait(process)
	})
}

func TestAnInterruptedUpdateAddsNothing(t *testing.T) {
	s := newSession(t, "pets.csv", pets)
	s.run("sums pets.csv -o all.npz")
	if err := syscall.Mkfifo("rows", 0o666); err != nil {
		t.Fatal(err)
	}
	holder := s.start("sums all.npz rows -o all.npz", nil)
	rows := fixture.Must(os.OpenFile("rows", os.O_WRONLY, 0)) // this returns once the run is reading, with the lock
	defer rows.Close()                                        //nolint:errcheck // nothing was written
	next := s.start("sums all.npz pets.csv -o all.npz", nil)
	_ = holder.Process.Signal(syscall.SIGTERM)
	if err := holder.Wait(); holder.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("the interrupted run ended with %v", err)
	}
	s.wait(next)
	if got := rowsIn("all.npz"); got != 12 {
		t.Errorf("the file has %d rows, want 12", got)
	}
	s.has(".", "all.npz pets.csv rows")
}
