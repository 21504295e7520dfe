package numpy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/option"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withHeader(text string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}

// encode returns a .npy file that holds a slice of numbers. A descr that ends
// in " F" means Fortran order.
func encode(descr string, values any, shape ...int) []byte {
	descr, fortran := strings.CutSuffix(descr, " F")
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", descr,
		map[bool]string{false: "False", true: "True"}[fortran],
		strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", "))
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	file, _ := binary.Append(withHeader(fmt.Sprintf("%-117s\n", text)), order, values)
	return file
}

func save(t testing.TB, file []byte) string {
	path := filepath.Join(t.TempDir(), "array.npy")
	must(t, os.WriteFile(path, file, 0o666))
	return path
}

func open(t testing.TB, path string, opts Options) *File {
	t.Helper()
	f, err := Open(path, opts)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

// contents is everything in a file's blocks, row by row.
type contents struct {
	x, targets []float64
	labels     []string
	sizes      []int // of an element, for each block
}

func readAll(t testing.TB, f *File) (all contents, err error) {
	for block, err := range f.Blocks(t.Context()) {
		if err != nil {
			return all, err
		}
		all.sizes = append(all.sizes, block.X.ElementSize())
		for i := range block.Len() {
			for j := range f.Schema().Features {
				all.x = append(all.x, block.X.At(i, j))
			}
			if block.Labels != nil {
				all.labels = append(all.labels, block.Classes[block.Labels[i]])
			}
			if block.Targets.Cols > 0 {
				all.targets = append(all.targets, block.Targets.Row(i)...)
			}
		}
	}
	return all, nil
}

func load(t testing.TB, path string, opts Options) contents {
	t.Helper()
	all, err := readAll(t, open(t, path, opts))
	must(t, err)
	return all
}

// wantRefusal checks that reading path fails with a message about the culprit.
func wantRefusal(t *testing.T, path string, opts Options, culprit, want string) {
	t.Helper()
	f, err := Open(path, opts)
	if err == nil {
		_, err = readAll(t, f)
		must(t, f.Close())
	}
	message := fmt.Sprint(err)
	if mendable, ok := errors.AsType[*option.Error](err); ok {
		message += fmt.Sprint(mendable.Options)
	}
	if err == nil || !strings.Contains(message, want) || !strings.Contains(message, culprit) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
