package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/mnistridge/mnistridge/internal/terminal"
)

// A status writes notes to standard error and, on a terminal, shows the progress
// of work that lasts long enough to wonder about.
type status struct {
	w        io.Writer
	terminal bool

	mu          sync.Mutex
	timer       *time.Timer
	bar         *progressbar.ProgressBar
	task        string
	done, total int64
	closed      bool
}

const (
	firstDraw = 500 * time.Millisecond // so that quick work shows no bar
	redraw    = 100 * time.Millisecond
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func newStatus(w io.Writer) *status { return &status{w: w, terminal: isTerminal(w)} }

func (s *status) note(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	_, _ = fmt.Fprintln(s.w, "mnistridge:", terminal.Escape(message))
}

func (s *status) progress(task string, done, total int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wentBack := total > 0 && done < s.done
	if task != s.task || total != s.total || wentBack {
		s.erase()
	}
	s.task, s.done, s.total = task, done, total
	if s.timer == nil {
		s.timer = time.AfterFunc(firstDraw, s.draw)
	}
}

func (s *status) draw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if s.bar == nil {
		total := s.total
		if total == 0 {
			total = -1 // a spinner
		}
		s.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(s.w),
			progressbar.OptionSetDescription(terminal.Escape(s.task)),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionSetPredictTime(false))
	}
	// A bar that cannot be drawn is no reason to stop.
	if s.total > 0 && s.done > 0 {
		_ = s.bar.Set64(s.done)
	} else {
		_ = s.bar.RenderBlank()
	}
	s.timer.Reset(redraw)
}

func (s *status) erase() {
	if s.bar != nil {
		_ = s.bar.Clear()
		s.bar = nil
	}
}

// close erases the bar for good.
func (s *status) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.closed = true
}
