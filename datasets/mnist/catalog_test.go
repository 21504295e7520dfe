package mnist

import (
	"os"
	"path/filepath"
	"testing"
)

func wantFullSet(t *testing.T, set *Set, name, firstLabel string) {
	t.Helper()
	train, test := set.Train.Schema(), set.Test.Schema()
	if train.Name != name || train.Rows != 60000 || test.Rows != 10000 || test.Height != 28 || test.Width != 28 {
		t.Errorf("got the schemas %+v and %+v", train, test)
	}
	if rows := set.Train.All(); len(rows.Classes) != 10 || rows.Classes[rows.Labels[0]] != firstLabel {
		t.Errorf("the first row has class %d of %q, want %s", rows.Labels[0], rows.Classes, firstLabel)
	}
	must(t, set.Close())
}

func TestMNISTFromGoModule(t *testing.T) {
	if testing.Short() {
		t.Skip("may download a module")
	}
	// The go command would fail if it read this module, which surrounds it.
	module := writeFolder(t, files{"go.mod": []byte("broken"), "go.work": []byte("broken")})
	cache := Cache{Dir: t.TempDir()}
	t.Chdir(module)
	t.Setenv("TMPDIR", module)
	set, err := cache.Load(t.Context(), "mnist")
	must(t, err)
	wantFullSet(t, set, "mnist", "5")
	if entries, _ := os.ReadDir(module); len(entries) != 2 {
		t.Errorf("the working directory now holds %v", entries)
	}
}

func TestFashionFromDebian(t *testing.T) {
	const debian = "/usr/share/datasets/fashion-mnist"
	if !isFolder(debian) || testing.Short() {
		t.Skip("reads Debian's dataset-fashion-mnist")
	}
	cache := Cache{Dir: t.TempDir()}
	must(t, os.CopyFS(filepath.Join(cache.Dir, "fashion-mnist"), os.DirFS(debian)))
	set, err := cache.Load(t.Context(), "fashion-mnist")
	must(t, err)
	wantFullSet(t, set, "fashion-mnist", "9")
}

func BenchmarkWarmLoad(b *testing.B) {
	load := func() {
		set, err := Cache{}.Load(b.Context(), "mnist")
		must(b, err)
		must(b, set.Close())
	}
	load()
	for b.Loop() {
		load()
	}
}
