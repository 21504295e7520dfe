package mapped

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOpen(t *testing.T) {
	for _, want := range []string{"", "x", strings.Repeat("pixels", 5000)} {
		path := filepath.Join(t.TempDir(), "data")
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
		f, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if string(f.Bytes()) != want {
			t.Errorf("the mapping of %d bytes differs from the file", len(want))
		}
		if err := errors.Join(f.Close(), f.Close()); err != nil || f.Bytes() != nil {
			t.Errorf("closing twice gave %v and left %d bytes", err, len(f.Bytes()))
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	dir := t.TempDir()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "regular file") {
		t.Errorf("a folder gave %v", err)
	}
	if _, err := Open(filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}
