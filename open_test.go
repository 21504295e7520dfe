package mnistridge_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge"
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/numpy"
)

const rows = "a,b,label\n1,2,u\n3,4,v\n"

// enterFolderOfFiles makes the working folder one that has data in every format.
func enterFolderOfFiles(t *testing.T) {
	var x, y, archive, packed bytes.Buffer
	array := numpy.Array{Shape: []int{2, 2}, Numbers: []float64{1, 2, 3, 4}}
	packer := gzip.NewWriter(&packed)
	fixture.Must(packer.Write([]byte(rows)))
	if err := errors.Join(packer.Close(), array.Write(&x), numpy.Strings([]string{"u", "v"}).Write(&y),
		numpy.WriteArchive(&archive, map[string]numpy.Array{"x": array})); err != nil {
		t.Fatal(err)
	}
	const images = "\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x02" // one, of 1 × 2
	const labels = "\x00\x00\x08\x01\x00\x00\x00\x01"
	t.Chdir(t.TempDir())
	for name, contents := range map[string]string{
		"rows.csv": rows, "rows.gz": packed.String(), "wine": rows, "[x].csv": rows,
		"swapped.csv": "label,b,a\nw,6,5\n", "bare.csv": "b,a\n6,5\n", "titled.csv": "Title\n" + rows,
		"parts/0.csv": rows, "parts/1.csv": "a,b,label\n", "parts/2.csv": "b,a,label\n6,5,w\n",
		"x.npy": x.String(), "y.npy": y.String(), "y.txt": "7\n8\n", "x.npz": archive.String(),
		"idx/train-images-idx3-ubyte": images + "\x01\x02", "idx/train-labels-idx1-ubyte": labels + "\x07",
		"idx/t10k-images-idx3-ubyte": images + "\x03\x04", "idx/t10k-labels-idx1-ubyte": labels + "\x08",
	} {
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(contents), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
}

// contents writes all the cells of some rows, and then their labels or targets.
func contents(t *testing.T, source datasets.Source) string {
	if source == nil {
		return "none"
	}
	all := fixture.Must(datasets.Load(t.Context(), source, 100)).All()
	text := fmt.Sprint(all.X.Clone().Data)
	for _, label := range all.Labels {
		text += all.Classes[label]
	}
	if all.Targets.Cols > 0 {
		text += fmt.Sprint(all.Targets.Data)
	}
	return text
}

type options = mnistridge.Options

func TestOpen(t *testing.T) {
	enterFolderOfFiles(t)
	named := &datasets.Schema{Features: 2, Columns: []string{"a", "b"}, Label: "label"}
	const plain = "[1 2 3 4]uv"
	for _, c := range []struct {
		names       string
		options     options
		train, test string
	}{
		{"rows.csv", options{}, plain, "none"},
		{"rows.gz", options{}, plain, "none"},
		{"wine", options{}, plain, "none"},
		{"[x].csv", options{}, plain, "none"},
		{"-", options{Stdin: strings.NewReader(rows)}, plain, "none"},
		{"parts/*.csv", options{}, "[1 2 3 4 5 6]uvw", "none"},
		{"rows.csv swapped.csv", options{Columns: []string{"b"}}, "[2 4 6]uvw", "none"},
		{"rows.csv", options{Test: "swapped.csv"}, plain, "[5 6]w"},
		{"rows.csv", options{Test: "x.npy", TestLabels: "y.txt"}, plain, "[1 2 3 4]78"},
		{"rows.csv", options{TestSize: 0.5}, "[1 2]u", "[3 4]v"},
		{"x.npy", options{Labels: []string{"y.n*"}}, plain, "none"},
		{"x.npy", options{Labels: []string{"y.txt"}, Regress: true, Columns: []string{"2"}}, "[2 4][7 8]", "none"},
		{"idx", options{}, "[1 2]7", "[3 4]8"},
		{"idx", options{Like: named}, "none", "[3 4]8"},
		{"swapped.csv rows.csv", options{Like: named}, "none", "[5 6 1 2 3 4]wuv"},
		{"bare.csv", options{Like: named, LabelOptional: true}, "none", "[5 6]"},
	} {
		data, err := c.options.Open(t.Context(), strings.Fields(c.names)...)
		if err != nil {
			t.Errorf("%s: %v", c.names, err)
			continue
		}
		if train, test := contents(t, data.Train), contents(t, data.Test); train != c.train || test != c.test {
			t.Errorf("%s: got %s and %s, want %s and %s", c.names, train, test, c.train, c.test)
		}
		if err := errors.Join(data.Close(), data.Close()); err != nil {
			t.Error(err)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	enterFolderOfFiles(t)
	named := &datasets.Schema{Features: 2, Columns: []string{"a", "b"}, Label: "label"}
	for _, c := range []struct {
		names   string
		options options
		want    string
	}{
		{"", options{}, "no data"},
		{"nothing/*.csv", options{}, "built-in sets are"},
		{"x.npz", options{}, "a .npz archive"},
		{"idx/train-images-idx3-ubyte", options{}, "its folder"},
		{"- -", options{}, "only once"},
		{"iris", options{Weight: "w"}, "Weight does not apply to iris"},
		{"iris", options{Regress: true}, "Regress does not apply"},
		{"iris", options{Labels: []string{"y.txt"}}, "labels of its own"},
		{"x.npy x.npy", options{Labels: []string{"y.txt"}}, "1 file of labels cannot serve 2 files"},
		{"rows.csv", options{Label: []string{"z"}}, `no column is named "z"`},
		{"rows.csv", options{TestLabels: "y.txt"}, "no test rows"},
		{"rows.csv", options{Test: "rows.csv", TestSize: 0.5}, "not both"},
		{"rows.csv", options{TestSize: -1}, "between 0 and 1"},
		{"rows.csv", options{LabelOptional: true}, "needs Like"},
		{"rows.csv", options{Like: named, TestSize: 0.5}, "do not apply"},
		{"bare.csv", options{Like: named}, `"label" is missing`},
		{"idx", options{MaxMemory: 1}, "memory"},
	} {
		_, err := c.options.Open(t.Context(), strings.Fields(c.names)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "--") {
			t.Errorf("%s: got %v, want an error with %q and no flag", c.names, err, c.want)
		}
	}
	if _, err := mnistridge.Open(t.Context(), "nothing.csv"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestOpenKeepsTheNotes(t *testing.T) {
	enterFolderOfFiles(t)
	data := fixture.Must(mnistridge.Open(t.Context(), "titled.csv"))
	if err := data.Close(); err != nil || len(data.Notes) != 1 || !strings.Contains(data.Notes[0], "line 2") {
		t.Errorf("got the notes %q, and %v", data.Notes, err)
	}
}
