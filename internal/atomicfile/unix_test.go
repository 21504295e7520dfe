//go:build unix

package atomicfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func TestPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	for _, want := range []fs.FileMode{0o640, 0o666, 0o600} {
		_ = os.Chmod("model", want) // the first time, there is no file
		must(t, Write("model", text("x")))
		info, err := os.Stat("model")
		must(t, err)
		if info.Mode() != want {
			t.Errorf("the mode is %v, want %v", info.Mode(), want)
		}
	}
}

func TestLinksAreWrittenThrough(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("a/b", 0o777))
	must(t, os.Symlink("a/b", "folder"))
	must(t, os.Symlink("../model", "folder/link"))
	for _, contents := range []string{"through a dangling link", "through a live one"} {
		must(t, Write("folder/link", text(contents)))
		wantFile(t, "a/model", contents)
	}
}

func TestPipeIsNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o666))
	reader, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	must(t, Write("pipe", text("rows")))
	if got, err := io.ReadAll(reader); string(got) != "rows" {
		t.Errorf("read %q (%v) from the pipe", got, err)
	}
	must(t, reader.Close())
}

func TestRedirectedStreamIsNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	log, err := os.Create("log")
	must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = log

	must(t, text("before ")(log))
	must(t, Write(fmt.Sprint("/dev/fd/", log.Fd()), text("rows")))
	must(t, text(" after")(log))
	must(t, log.Close())
	wantFile(t, "log", "before rows after")
}
