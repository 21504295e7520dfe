//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
)

// hostile would clear a terminal twice, and set its title.
const (
	hostile = "\x1b[2J\u009b2J\x1b]0"
	escaped = `\x1b[2J\u009b2J\x1b]0`
)

// onTerminal returns all that a terminal is sent while use runs.
func onTerminal(t *testing.T, use func(terminal *os.File)) string {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	shown := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(screen) // Linux ends it with an error
		_ = screen.Close()
		shown <- text
	}()
	use(terminal)
	if err := terminal.Close(); err != nil {
		t.Fatal(err)
	}
	return string(<-shown)
}

// shown runs a command on a terminal, whose path it writes as TTY.
func (s *session) shown(command string) string {
	return onTerminal(s.T, func(terminal *os.File) {
		args := strings.Fields(strings.ReplaceAll(command, "TTY", terminal.Name()))
		run(s.Context(), args, nil, terminal, io.Discard)
	})
}

func wantEscaped(t *testing.T, what, text string) {
	t.Helper()
	if strings.ContainsAny(text, "\x1b\u009b") || !utf8.ValidString(text) || !strings.Contains(text, escaped) {
		t.Errorf("%q shows %q", what, text)
	}
}

func TestTerminalEscapesAreShownAndNotObeyed(t *testing.T) {
	name := hostile + ".csv"
	s := newSession(t, name, strings.ReplaceAll(pets, "cat", "cat"+hostile),
		"ids.csv", "id,size,noise\nrow"+hostile+",8,5\n", "bad"+name, "x,y\n1,a\noops,b\n",
		"new"+name, "label,size,noise\ndog,8,5\nfox,1,1\n")
	s.run("train " + name + " -o m.npz")

	for _, command := range []string{
		"train bad" + name, "eval \x9b" + name + " iris", "train iris -o " + hostile + "/m.npz", "train --" + hostile,
		"eval m.npz new" + name, // a note
	} {
		s.try(command)
		wantEscaped(t, command, s.stderr)
	}
	t.Setenv("MNISTRIDGE_CACHE", hostile)
	for _, command := range []string{
		"predict m.npz " + name, "predict m.npz " + name + " -o TTY", "predict m.npz ids.csv --id id",
		"predict m.npz ids.csv --scores", "train " + name + " --confusion", "cv " + name + " --folds 3",
		"sums iris -o " + hostile + ".npz", "info",
	} {
		wantEscaped(t, command, s.shown(command))
	}

	var report result
	text := s.shown("train " + name + " --json")
	s.must(json.Unmarshal([]byte(text), &report))
	if strings.ContainsAny(text, "\x1b\u009b") || report.Classes[0] != "cat"+hostile {
		t.Errorf("the JSON is %q", text)
	}

	// Files and pipes get the text itself.
	s.run("predict m.npz ids.csv --id id", "row"+hostile+",dog")
	s.run("predict m.npz " + name + " -o out.csv")
	if got := s.read("out.csv"); !strings.Contains(got, "\ncat"+hostile+"\n") {
		t.Errorf("the file holds %q", got)
	}
}

func TestProgressBarEscapesItsTask(t *testing.T) {
	var screen bytes.Buffer
	s := newStatus(&screen)
	s.progress(hostile, 1, 2)
	s.draw()
	s.close()
	wantEscaped(t, "the bar", screen.String())
}
