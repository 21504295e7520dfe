package atomicfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAnInterruptAfterTheLastWriteReplacesNothing(t *testing.T) {
	folder := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	err := WriteContext(ctx, filepath.Join(folder, "file"), func(w io.Writer) error {
		defer cancel()
		_, err := io.WriteString(w, "whole")
		return err
	})
	if entries, _ := os.ReadDir(folder); !errors.Is(err, context.Canceled) || len(entries) > 0 {
		t.Errorf("got %v, and the folder holds %v", err, entries)
	}
}
