package mnist

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/mnistridge/mnistridge/datasets"
)

func TestMain(m *testing.M) {
	// No test or example may reach a real mirror.
	if err := os.Setenv("MNISTRIDGE_MIRRORS", "off"); err != nil {
		panic(err)
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// idx returns an IDX file that holds a slice of numbers.
func idx(element elementType, values any, shape ...uint32) []byte {
	file := []byte{0, 0, byte(element), byte(len(shape))}
	file, _ = binary.Append(file, binary.BigEndian, shape)
	file, _ = binary.Append(file, binary.BigEndian, values)
	return file
}

func gzipped(data []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write(data) // a Buffer cannot fail
	_ = w.Close()
	return file.Bytes()
}

type files map[string][]byte

func writeFolder(t *testing.T, contents files) string {
	dir := t.TempDir()
	for name, data := range contents {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	return dir
}

// Three labelled images of 1 × 2 pixels.
var (
	tinyImages = idx(typeUint8, []byte{0, 1, 2, 3, 254, 255}, 3, 1, 2)
	tinyLabels = idx(typeUint8, []byte{26, 1, 26}, 3)
)

func wantTiny(t *testing.T, part *datasets.Memory) {
	t.Helper()
	wantRows(t, part, []float64{0, 1, 2, 3, 254, 255}, "26", "1", "26")
	if schema := part.Schema(); schema.Height != 1 || schema.Width != 2 || len(part.All().Classes) != 2 {
		t.Errorf("got the schema %+v and the classes %q", schema, part.All().Classes)
	}
}

func wantRows(t *testing.T, part *datasets.Memory, pixels []float64, labels ...string) {
	t.Helper()
	rows := part.All()
	var gotPixels []float64
	var gotLabels []string
	for i, label := range rows.Labels {
		gotLabels = append(gotLabels, rows.Classes[label])
		for j := range part.Schema().Features {
			gotPixels = append(gotPixels, rows.X.At(i, j))
		}
	}
	if !slices.Equal(gotPixels, pixels) || !slices.Equal(gotLabels, labels) {
		t.Errorf("got %v labelled %q, want %v labelled %q", gotPixels, gotLabels, pixels, labels)
	}
}
