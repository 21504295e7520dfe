package mnist

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func tinyContents(name string) []byte {
	if strings.Contains(name, "images") {
		return tinyImages
	}
	return tinyLabels
}

// tinySet is like a built-in set, but has no sources of its own.
func tinySet() builtin {
	set := builtin{name: "tiny"}
	for i, file := range catalog()[0].files {
		data := tinyContents(file.name)
		set.files[i] = pinnedFile{file.name, len(data), checksum(data, 1), fmt.Sprintf("%x", sha256.Sum256(data))}
	}
	return set
}

func loadTiny(t *testing.T, cache Cache, dir string) {
	t.Helper()
	set, err := cache.load(t.Context(), tinySet(), dir)
	if err != nil {
		t.Error(err)
		return
	}
	wantTiny(t, set.Train)
	wantTiny(t, set.Test)
	if err := set.Close(); err != nil {
		t.Error(err)
	}
}

// serve starts a mirror, and returns its URL and a count of its requests.
func serve(t *testing.T, handler http.HandlerFunc) (string, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, &requests
}

func goodMirror(w http.ResponseWriter, r *http.Request) {
	_, _ = w.Write(gzipped(tinyContents(path.Base(r.URL.Path))))
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stopHalfWay(w http.ResponseWriter, _ *http.Request) {
	file := gzipped(tinyImages)
	w.Header().Set("Content-Length", fmt.Sprint(len(file)))
	_, _ = w.Write(file[:len(file)/2])
	_ = http.NewResponseController(w).Flush()
}

func TestBadMirrors(t *testing.T) {
	send := func(body []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
	}
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"forbidden": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }, "403"},
		"hangs":     {hang, "silent for"},
		"stalls":    {func(w http.ResponseWriter, r *http.Request) { stopHalfWay(w, r); hang(w, r) }, "silent for"},
		"stops":     {stopHalfWay, "unexpected EOF"},
		"HTML":      {send([]byte("<html>Sign in</html>")), "wrong contents"},
		"altered":   {send(gzipped(idx(typeUint8, make([]byte, 6), 3, 1, 2))), "wrong contents"},
		"oversized": {send(make([]byte, 1<<20)), "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			bad, badRequests := serve(t, test.handler)
			cache := Cache{Mirrors: []string{bad}}
			if test.want == "silent for" {
				cache.Timeout = 2 * time.Second // the good mirror must answer within it too
			}
			_, err := cache.load(t.Context(), tinySet(), dir)
			wantError(t, err, bad, test.want, "t10k-labels-idx1-ubyte.gz into "+dir)
			if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				t.Errorf("the cache holds %v", entries)
			}

			good, _ := serve(t, goodMirror)
			cache.Mirrors = []string{bad, good + "/"}
			loadTiny(t, cache, dir)
			if n := badRequests.Load(); n != 2 {
				t.Errorf("the bad mirror was asked %d times in two loads", n)
			}
		})
	}
}

func TestDamagedCacheHeals(t *testing.T) {
	dir := t.TempDir()
	url, requests := serve(t, goodMirror)
	cache := Cache{Mirrors: []string{url}}
	loadTiny(t, cache, dir)
	flipped := slices.Clone(tinyImages)
	flipped[20] ^= 1
	for _, damaged := range [][]byte{flipped, tinyImages[:20], nil} {
		must(t, os.WriteFile(filepath.Join(dir, "t10k-images-idx3-ubyte"), damaged, 0o666))
		requests.Store(0)
		loadTiny(t, cache, dir)
		loadTiny(t, cache, dir)
		if n := requests.Load(); n != 1 {
			t.Errorf("healing one file took %d requests", n)
		}
	}
}

func TestFilesPlacedByHand(t *testing.T) {
	placed := files{}
	for _, file := range tinySet().files {
		placed[file.name+".gz"] = gzipped(tinyContents(file.name))
	}
	placed["t10k-labels-idx1-ubyte.gz"] = tinyLabels // inflated by a browser
	finished := map[string]bool{}
	progress := func(file string, done, total int64) {
		finished[file] = done == total && done == int64(len(placed[file]))
	}
	loadTiny(t, Cache{Progress: progress}, writeFolder(t, placed))
	for name := range placed {
		if !finished[name] {
			t.Errorf("the progress of %s did not reach its size", name)
		}
	}
}

func TestFirstLoadsRace(t *testing.T) {
	dir := t.TempDir()
	url, _ := serve(t, goodMirror)
	var loads sync.WaitGroup
	for range 8 {
		loads.Go(func() { loadTiny(t, Cache{Mirrors: []string{url}}, dir) })
	}
	loads.Wait()
	if entries, _ := os.ReadDir(dir); len(entries) != 4 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestCancelStopsDownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); hang(w, r) })
	if _, err := (Cache{Mirrors: []string{url}}).load(ctx, tinySet(), t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestChoiceOfMirrors(t *testing.T) {
	set := builtin{mirrors: []string{"built-in"}}
	for _, test := range []struct {
		cache     Cache
		env, want string
	}{
		{Cache{}, "", "built-in"},
		{Cache{}, "off", ""},
		{Cache{}, "a, b,", "a b"},
		{Cache{Mirrors: []string{"c"}}, "a", "c"},
		{Cache{NoMirrors: true}, "a", ""},
	} {
		t.Setenv("MNISTRIDGE_MIRRORS", test.env)
		if got := strings.Join(test.cache.mirrors(set), " "); got != test.want {
			t.Errorf("%+v with %q uses %q, want %q", test.cache, test.env, got, test.want)
		}
	}
}

func TestLoadErrors(t *testing.T) {
	dir := writeFolder(t, files{"file": nil})
	t.Setenv("MNISTRIDGE_CACHE", dir)
	t.Setenv("PATH", "")
	for name, want := range map[string]string{
		"cifar":         "choose mnist or fashion-mnist",
		"mnist":         "go command is not installed",
		"fashion-mnist": "into " + filepath.Join(dir, "fashion-mnist"),
	} {
		_, err := Cache{}.Load(t.Context(), name)
		wantError(t, err, want)
	}
	_, err := Cache{Dir: filepath.Join(dir, "file")}.Load(t.Context(), "mnist")
	wantError(t, err, "set MNISTRIDGE_CACHE")
}
