package mnist

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// moduleHash returns what go.sum holds for some files: the hash of a sorted list of their hashes.
func moduleHash(contents files) string {
	list := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		_, _ = fmt.Fprintf(list, "%x  %s\n", sha256.Sum256(contents[name]), name) // a hash cannot fail
	}
	return "h1:" + base64.StdEncoding.EncodeToString(list.Sum(nil))
}

// tinySetInModule points the go command at an empty cache, at a proxy that has the set in a module, and at a
// checksum database that must not be asked.
func tinySetInModule(t *testing.T) builtin {
	const name, version = "example.test/tiny", "v1.0.0"
	set, goMod, contents := tinySet(), []byte("module "+name+"\n"), files{}
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	for _, file := range set.files {
		member := name + "@" + version + "/data/" + file.name + ".gz"
		contents[member] = gzipped(tinyContents(file.name))
		w, err := zipper.Create(member)
		must(t, err)
		_, err = w.Write(contents[member])
		must(t, err)
	}
	must(t, zipper.Close())
	set.module = pinnedModule{name, version, moduleHash(contents), moduleHash(files{"go.mod": goMod})}

	answers := files{".info": []byte(`{"Version": "` + version + `"}`), ".mod": goMod, ".zip": archive.Bytes()}
	proxy, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if answer, ok := answers[path.Ext(r.URL.Path)]; ok {
			_, _ = w.Write(answer)
		} else {
			http.NotFound(w, r)
		}
	})
	database, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the checksum database was asked for %s", r.URL.Path)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	for variable, value := range map[string]string{
		"GOPROXY": proxy, "GOSUMDB": "sum.golang.org " + database, "GOPATH": t.TempDir(), "GOMODCACHE": t.TempDir(),
		"GOENV": "off", "GOPRIVATE": "", "GONOPROXY": "", "GONOSUMDB": "", "GOFLAGS": "-modcacherw",
	} {
		t.Setenv(variable, value)
	}
	return set
}

func TestModuleNeedsNoChecksumDatabase(t *testing.T) {
	for _, flags := range []string{"", "-mod=vendor", "-mod=readonly", "-modfile=other.mod -overlay=other.json"} {
		t.Run("GOFLAGS "+flags, func(t *testing.T) {
			tiny := tinySetInModule(t)
			t.Setenv("GOFLAGS", "-modcacherw "+flags)
			set, err := Cache{}.load(t.Context(), tiny, t.TempDir())
			must(t, err)
			wantTiny(t, set.Train)
			must(t, set.Close())

			folder, err := os.Stat(filepath.Join(os.Getenv("GOMODCACHE"), tiny.module.path+"@"+tiny.module.version))
			must(t, err)
			if folder.Mode()&0o200 == 0 {
				t.Error("the module is read-only, so -modcacherw was dropped")
			}
		})
	}
}

func TestAlteredModuleIsRefused(t *testing.T) {
	tiny := tinySetInModule(t)
	tiny.module.hash = moduleHash(files{"other": nil})
	_, err := Cache{}.load(t.Context(), tiny, t.TempDir())
	wantError(t, err, "checksum mismatch")
}
