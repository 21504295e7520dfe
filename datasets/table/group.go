package table

import (
	"context"
	"io"

	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/limits"
)

// A Group opens several tables that are one data set, so that each column is judged on all their rows. After the
// first, each must be opened with the first's [File.Layout] as its [Options.Like]. None can be read until
// [Group.Settle] has returned, and the group can then take another data set. Its zero value is ready.
type Group struct {
	// Unfinished says that more rows may join these later, as they may join sums. Labels are then
	// not judged, look-alike spellings are not joined, and a column that is empty so far stays.
	Unfinished bool
	// MaxMemory is as in [Options], for all the files together.
	MaxMemory int64

	files []*File // that are not yet settled
	// spellings has those of each feature in the files, up to the limit on levels. Later files keep no more.
	spellings map[int]map[string]bool
	kept      int64 // bytes of parsed rows, in every file that was opened
}

// keptShare is the part of the limit on memory that parsed rows may take.
const keptShare = 1.0 / 8

// Open is the package's [Open], for one of the group.
func (g *Group) Open(ctx context.Context, path string, opts Options) (*File, error) {
	in, err := openInput(ctx, path)
	if err != nil {
		return nil, err
	}
	return g.add(ctx, &File{input: in, opts: opts}, (*File).examine)
}

// Read is the package's [Read], for one of the group.
func (g *Group) Read(ctx context.Context, name string, r io.Reader, opts Options) (*File, error) {
	in, err := readInput(ctx, name, r)
	if err != nil {
		return nil, err
	}
	return g.add(ctx, &File{input: in, opts: opts}, (*File).examine)
}

// add examines a file's first rows, and surveys them all. If that fails, it closes the file.
func (g *Group) add(ctx context.Context, f *File, examine func(*File) error) (*File, error) {
	err := examine(f)
	if err == nil {
		first := f
		if len(g.files) > 0 {
			first = g.files[0]
			g.countSpellings(g.files[len(g.files)-1])
		}
		err = f.follow(first, g.Unfinished)
	}
	if err == nil {
		err = f.runSurvey(ctx, g)
	}
	if err != nil {
		g.release(f)
		f.input.discard()
		return nil, err
	}
	g.files = append(g.files, f)
	return f, nil
}

// countSpellings adds a file's to the group's.
func (g *Group) countSpellings(f *File) {
	if g.spellings == nil {
		g.spellings = map[int]map[string]bool{}
	}
	for _, d := range f.texts {
		if g.spellings[d.feature] == nil {
			g.spellings[d.feature] = map[string]bool{}
		}
		for _, e := range d.entries {
			if seen := g.spellings[d.feature]; len(seen) <= limits.MaxLevels {
				seen[f.nameOf(e.text)] = true
			}
		}
	}
}

// alone returns the group for a file that is opened by itself.
func alone(opts Options) *Group { return &Group{Unfinished: opts.Part, MaxMemory: opts.MaxMemory} }

// only settles a group's one file, given the results of opening it.
func (g *Group) only(ctx context.Context, f *File, err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	if err := g.Settle(ctx); err != nil {
		f.input.discard()
		return nil, err
	}
	return f, nil
}

// reserve reports whether a file may keep so many more bytes, and if so counts them.
func (g *Group) reserve(f *File, bytes int64) bool {
	const alwaysKept = 1 << 20 // which spares a small file a look at the system's limits
	if total := g.kept + bytes; total > alwaysKept && float64(total) > keptShare*budget.Limit(g.MaxMemory).Bytes() {
		return false
	}
	g.kept += bytes
	f.keptBytes += bytes
	return true
}

// release drops the rows that a file has kept.
func (g *Group) release(f *File) {
	g.kept -= f.keptBytes
	f.keptBytes = 0
	f.parsed = nil
}
