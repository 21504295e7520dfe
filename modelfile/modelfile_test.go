package modelfile_test

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/solvers"
)

//go:embed testdata/v1-ridge.npz
var embedded []byte

// A model can be part of the program that uses it.
func ExampleDecode() {
	model, err := modelfile.Decode(embedded)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict([]float64{5.1, 3.5, 1.4, 0.2}))
	// Output: setosa <nil>
}

// The files in testdata were written by the release that brought in their version.
// They must never be written again.
func TestReleasedFilesKeepOpening(t *testing.T) {
	iris := classic.Iris()
	for name, want := range map[string]int{"v1-ridge.npz": 147, "v1-qda.npz": 147} {
		model := fixture.Must(modelfile.Load("testdata/" + name))
		if got := fixture.Must(model.Evaluate(t.Context(), iris)); got.Correct != want {
			t.Errorf("%s gets %d right, want %d", name, got.Correct, want)
		}
	}
	saved := fixture.Must(modelfile.LoadSums("testdata/v1-sums.npz"))
	fromSums := fixture.Must(solvers.Ridge{}.FitSums(t.Context(), saved))
	if got := fixture.Must(fromSums.Evaluate(t.Context(), iris)); got.Correct != 127 {
		t.Errorf("the sums get %d right, want 127", got.Correct)
	}

	strokes := linalg.NewDense(2, 36)
	for i := range 6 {
		strokes.Row(0)[12+i], strokes.Row(1)[6*i+2] = 200, 200
	}
	classes, conv := make([]int, 2), fixture.Must(modelfile.Load("testdata/v1-conv.npz"))
	err := conv.Classify(classes, strokes.View())
	if err != nil || conv.ClassName(classes[0]) != "across" || conv.ClassName(classes[1]) != "down" {
		t.Errorf("the strokes are in classes %v (%v)", classes, err)
	}
}

// The version 2 files are of a table with a category and a gap, at λ = 1.
func TestReleasedTablesKeepOpening(t *testing.T) {
	saved := fixture.Must(modelfile.LoadSums("testdata/v2-sums.npz"))
	fromSums := fixture.Must(solvers.Ridge{Lambda: new(1.0)}.FitSums(t.Context(), saved))
	for _, model := range []*solvers.Model{fromSums, fixture.Must(modelfile.Load("testdata/v2-ridge.npz"))} {
		const names = "[size size missing colour missing colour=blue colour=red]"
		if got := fmt.Sprint(model.FeatureNames()); got != names {
			t.Errorf("the features are %s", got)
		}
		got := fixture.Must(model.PredictValue(fixture.Must(model.Row("RED", "?"))))
		if want := 3.6925115970841618; math.Abs(got-want) > 1e-9 {
			t.Errorf("it predicts %v, want %v", got, want)
		}
	}
}

func TestDamagedEncodingsAreRefused(t *testing.T) {
	original := fixture.Must(os.ReadFile("testdata/v2-ridge.npz"))
	metadata := arraysOf(original)["metadata"].Text[0]
	changed := func(old, now string) numpy.Array {
		return numpy.Strings([]string{strings.Replace(metadata, old, now, 1)})
	}
	for _, c := range []struct {
		name  string
		array numpy.Array
	}{
		{"levels_0", numpy.Strings([]string{"a", "a", "b"})},
		{"levels_0", numpy.Strings([]string{"a"})},
		{"input_mean", numpy.Vector([]float64{0, math.NaN()})},
		{"metadata", changed(`"gaps":[1]`, `"gaps":[0]`)},
		{"metadata", changed(`"gaps":[1]`, `"gaps":[7]`)},
		{"metadata", changed(`"input":0`, `"input":-1`)},
		{"metadata", changed(`"levels":3`, `"levels":2000000000`)},
	} {
		damaged := rewritten(original, func(arrays map[string]numpy.Array) { arrays[c.name] = c.array })
		_, err := modelfile.Decode(damaged)
		if err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("with %s as %v: got %v", c.name, c.array, err)
		}
	}
}

func arraysOf(file []byte) map[string]numpy.Array {
	return fixture.Must(numpy.ReadArchive(bytes.NewReader(file), int64(len(file))))
}

func rewritten(original []byte, change func(map[string]numpy.Array)) []byte {
	arrays := arraysOf(original)
	change(arrays)
	var file bytes.Buffer
	if err := numpy.WriteArchive(&file, arrays); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func TestNewerOrInconsistentFilesAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		array numpy.Array
		want  string
	}{
		"format_version": {numpy.Scalar(archive.Version+1, true), "upgrade"},
		"metadata":       {numpy.Strings([]string{"{"}), "damaged"},
		"weights":        {numpy.Vector([]float64{1}), "damaged"},
		"intercept":      {numpy.Vector([]float64{1}), "damaged"},
		"classes":        {numpy.Strings([]string{"a", "a", "b"}), "damaged"},
		"scale_divisor":  {numpy.Vector(make([]float64, 4)), "damaged"},
	} {
		_, err := modelfile.Decode(rewritten(embedded, func(arrays map[string]numpy.Array) { arrays[name] = c.array }))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with another %s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestNoDamagedByteChangesTheModel(t *testing.T) {
	want := contents(fixture.Must(modelfile.Decode(embedded)))
	for i := range embedded {
		damaged := bytes.Clone(embedded)
		damaged[i] ^= 0x10
		if model, err := modelfile.Decode(damaged); err == nil && !bytes.Equal(contents(model), want) {
			t.Errorf("damage to byte %d changed the model", i)
		}
		if _, err := modelfile.Decode(embedded[:i]); err == nil {
			t.Errorf("the first %d bytes were accepted", i)
		}
	}
}

func contents(model *solvers.Model) []byte {
	var file bytes.Buffer
	if err := modelfile.Write(&file, model); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func TestSavingKeepsEverything(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.npz")
	for _, name := range []string{"ridge", "qda", "conv", "sums"} {
		original := "testdata/v1-" + name + ".npz"
		err := resave(name, original, path)
		if err != nil || !isMigrated(path, membersOf(original)) {
			t.Errorf("%s changed on its way through (%v)", original, err)
		}
	}
}

// The fuzzer works below the archive's checksums, on the metadata and one array.
func FuzzDecode(f *testing.F) {
	f.Add(arraysOf(embedded)["metadata"].Text[0], "weights", uint8(14), uint8(3))
	f.Fuzz(func(t *testing.T, metadata, name string, rows, cols uint8) {
		if len(name) > 100 {
			t.Skip()
		}
		model, err := modelfile.Decode(rewritten(embedded, func(arrays map[string]numpy.Array) {
			arrays["metadata"] = numpy.Strings([]string{metadata})
			arrays[name] = numpy.Matrix(linalg.NewDense(int(rows), int(cols)).View())
		}))
		if err == nil && model.Classes() != nil {
			if _, err := model.Predict(make([]float64, model.Schema().Features)); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzLoadSums(f *testing.F) {
	original, path := fixture.Must(os.ReadFile("testdata/v1-sums.npz")), filepath.Join(f.TempDir(), "sums.npz")
	f.Add(arraysOf(original)["metadata"].Text[0], "gram", uint8(4), uint8(4))
	f.Fuzz(func(t *testing.T, metadata, name string, rows, cols uint8) {
		if len(name) > 100 {
			t.Skip()
		}
		if err := os.WriteFile(path, rewritten(original, func(arrays map[string]numpy.Array) {
			arrays["metadata"] = numpy.Strings([]string{metadata})
			arrays[name] = numpy.Matrix(linalg.NewDense(int(rows), int(cols)).View())
		}), 0o666); err != nil {
			t.Fatal(err)
		}
		// Sums that load must fit or be refused, with no panic.
		if s, err := modelfile.LoadSums(path); err == nil {
			if model, err := (solvers.Ridge{}).FitSums(t.Context(), s); (model == nil) == (err == nil) {
				t.Errorf("got %v and %v", model, err)
			}
		}
	})
}
