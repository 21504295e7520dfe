package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestOnlySuccessReplaces(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	must(t, Write("model", text("first")))
	must(t, Write("model", text("second")))

	broken := errors.New("broken")
	for _, name := range []string{"model", "new"} {
		err := Write(name, func(w io.Writer) error {
			must(t, text("half")(w))
			return broken
		})
		if !errors.Is(err, broken) {
			t.Errorf("got %v, want the writer's error", err)
		}
	}
	wantFile(t, "model", "second")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v, want only the model", entries)
	}
}

func TestErrorsNameThePath(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing", "model")} {
		if err := Write(path, text("x")); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") {
			t.Errorf("Write(%s) = %v", path, err)
		}
	}
}
