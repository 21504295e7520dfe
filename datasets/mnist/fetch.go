package mnist

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// A fetcher gets the files of one set from the first source that has them.
type fetcher struct {
	set      builtin
	dir      string
	sources  []source
	progress func(file string, done, total int64)
}

func (c Cache) newFetcher(set builtin, dir string) *fetcher {
	timeout := cmp.Or(c.Timeout, 20*time.Second)
	f := &fetcher{set: set, dir: dir, sources: []source{folder(dir)}, progress: c.Progress}
	if f.progress == nil {
		f.progress = func(string, int64, int64) {}
	}
	if set.module.path != "" {
		f.sources = append(f.sources, &goModule{pinnedModule: set.module, timeout: 6 * timeout})
	}
	for _, url := range c.mirrors(set) {
		f.sources = append(f.sources, mirror{url: url, timeout: timeout})
	}
	return f
}

func (c Cache) mirrors(set builtin) []string {
	switch list := strings.TrimSpace(os.Getenv("MNISTRIDGE_MIRRORS")); {
	case c.NoMirrors:
		return nil
	case len(c.Mirrors) > 0:
		return c.Mirrors
	case strings.EqualFold(list, "off"):
		return nil
	case list != "":
		return strings.Fields(strings.ReplaceAll(list, ",", " "))
	}
	return set.mirrors
}

// fetch returns a file's true contents.
func (f *fetcher) fetch(ctx context.Context, file pinnedFile) ([]byte, error) {
	var failures []string
	for i, src := range f.sources {
		contents, err := f.fetchFrom(ctx, src, file)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			// Ask this one first for the next file, and not one that hangs.
			f.sources = slices.Concat([]source{src}, f.sources[:i], f.sources[i+1:])
			return contents, nil
		}
		if !errors.Is(err, errAbsent) {
			failures = append(failures, fmt.Sprintf("%v: %v", src, err))
		}
	}

	var names []string
	for _, file := range f.set.files {
		names = append(names, file.name+".gz")
	}
	return nil, fmt.Errorf("cannot fetch %s (%s); put %s into %s", f.set.name,
		cmp.Or(strings.Join(failures, "; "), "mirrors are off"), strings.Join(names, ", "), f.dir)
}

func (f *fetcher) fetchFrom(ctx context.Context, src source, file pinnedFile) ([]byte, error) {
	name := file.name + ".gz"
	f.progress(name, 0, 0)
	// Compression can add a little to a file, but an endless one is wrong.
	download := &download{limit: file.size + 1<<16}
	download.report = func(total int64) { f.progress(name, int64(download.data.Len()), total) }
	if err := src.copy(ctx, download, name); err != nil {
		return nil, err
	}
	contents, err := inflate(download.data.Bytes(), file.size)
	if sum := sha256.Sum256(contents); err != nil || hex.EncodeToString(sum[:]) != file.sha256 {
		return nil, fmt.Errorf("%s has the wrong contents", name)
	}
	return contents, nil
}

// A download collects one file in memory, so that nothing unchecked reaches
// the disk.
type download struct {
	data   bytes.Buffer
	limit  int
	report func(total int64)
}

// receive reads r, which should hold total bytes, and calls alive as they come.
func (d *download) receive(r io.Reader, total int64, alive func()) error {
	chunk := make([]byte, 1<<16)
	for d.data.Len() <= d.limit {
		n, err := r.Read(chunk)
		d.data.Write(chunk[:n])
		d.report(max(total, 0))
		alive()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errors.New("the file is too long")
}
