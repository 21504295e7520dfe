package modelfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/numpy"
	"github.com/mnistridge/mnistridge/modelfile"
)

// membersOf returns the bytes of each .npy file in an archive.
func membersOf(path string) map[string]string {
	file := fixture.Must(os.ReadFile(path))
	members := map[string]string{}
	for _, member := range fixture.Must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		members[member.Name] = string(fixture.Must(io.ReadAll(fixture.Must(member.Open()))))
	}
	return members
}

// saveCompressed writes members as numpy.savez_compressed does, and returns the file's path.
func saveCompressed(t *testing.T, members map[string]string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, contents := range members {
		fixture.Must(io.WriteString(fixture.Must(archive.Create(name)), contents))
	}
	path := filepath.Join(t.TempDir(), "compressed.npz")
	if archive.Close() != nil || os.WriteFile(path, file.Bytes(), 0o666) != nil {
		t.Fatal("the archive was not written")
	}
	return path
}

func encoded(array numpy.Array) string {
	var file strings.Builder
	if err := array.Write(&file); err != nil {
		panic(err)
	}
	return file.String()
}

// resave opens a file of the kind that a test file's name gives, and saves it again.
func resave(kind, from, to string) error {
	if kind == "sums" {
		s, err := modelfile.LoadSums(from)
		if err != nil {
			return err
		}
		return modelfile.SaveSums(to, s)
	}
	model, err := modelfile.Load(from)
	if err != nil {
		return err
	}
	return modelfile.Save(to, model)
}

// isMigrated reports whether a file has the members of one from version 1, with the present version and
// with no metadata lost.
func isMigrated(path string, old map[string]string) bool {
	members := membersOf(path)
	var before, after map[string]any
	for fields, from := range map[*map[string]any]map[string]string{&before: old, &after: members} {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		fixture.Must(io.WriteString(fixture.Must(archive.Create("metadata.npy")), from["metadata.npy"]))
		fixture.Must(0, archive.Close())
		fixture.Must(0, json.Unmarshal([]byte(arraysOf(file.Bytes())["metadata"].Text[0]), fields))
	}
	for key, value := range before {
		if !reflect.DeepEqual(value, after[key]) {
			return false
		}
	}
	want := maps.Clone(old)
	want["format_version.npy"] = encoded(numpy.Scalar(2, true))
	want["metadata.npy"] = members["metadata.npy"]
	return maps.Equal(members, want)
}

func TestCompressedCopiesOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.npz")
	for _, kind := range []string{"ridge", "qda", "conv", "sums"} {
		members := membersOf("testdata/v1-" + kind + ".npz")
		if err := resave(kind, saveCompressed(t, members), path); err != nil || !isMigrated(path, members) {
			t.Errorf("%s changed on its way through (%v)", kind, err)
		}
	}
}

func TestOnlyArraysThatFitTheMetadataAreUnpacked(t *testing.T) {
	const side = 1024
	square := encoded(numpy.Array{Shape: []int{side, side}, Numbers: make([]float64, side*side)})
	stack := encoded(numpy.Array{Shape: []int{1, side, side}, Numbers: make([]float64, side*side)})
	names := encoded(numpy.Strings(make([]string, side*side/2)))
	for _, c := range []struct {
		kind, name, contents string
		opens                bool
	}{
		{"ridge", "unused", square, true},
		{"ridge", "gram", square, true},
		{"ridge", "filters", stack, true},
		{"ridge", "weights", square, false},
		{"ridge", "means_low", square, false},
		{"ridge", "factors", stack, false},
		{"ridge", "format_version", square, false},
		{"ridge", "classes", names, false},
		{"ridge", "metadata", names, false},
		{"conv", "filters", stack, false},
		{"sums", "unused", square, true},
		{"sums", "gram", square, false},
		{"sums", "cross_low", square, false},
		{"sums", "columns", names, false},
	} {
		members := membersOf("testdata/v1-" + c.kind + ".npz")
		members[c.name+".npy"] = c.contents
		path := saveCompressed(t, members)

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := resave(c.kind, path, path)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*side*side*3/4 || (err == nil) != c.opens {
			t.Errorf("%s with a large %s: allocated %d bytes, and got %v", c.kind, c.name, allocated, err)
		}
	}
}

// The first release had no limit on names.
func TestReleasedFilesMayHaveLongNames(t *testing.T) {
	for _, kind := range []string{"ridge", "sums"} {
		members := membersOf("testdata/v1-" + kind + ".npz")
		members["classes.npy"] = encoded(numpy.Strings([]string{"a", "b", strings.Repeat("c", 200_000)}))
		path := saveCompressed(t, members)
		if err := resave(kind, path, path); err != nil || !isMigrated(path, members) {
			t.Errorf("%s changed on its way through (%v)", kind, err)
		}
	}
}

func TestADamagedGramMatrixIsRefused(t *testing.T) {
	file := fixture.Must(os.ReadFile("testdata/v1-sums.npz"))
	gram := membersOf("testdata/v1-sums.npz")["gram.npy"]
	file[bytes.Index(file, []byte(gram))+len(gram)-1] ^= 1
	path := filepath.Join(t.TempDir(), "sums.npz")
	if err := os.WriteFile(path, file, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := modelfile.LoadSums(path); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}
