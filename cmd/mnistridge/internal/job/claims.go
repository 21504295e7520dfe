package job

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
)

// An identity tells a regular file from all others, whichever path or link leads to it.
type identity struct {
	path string // for messages
	// A file that exists has its own info, and no name. One that is yet to be
	// written has its folder's info, and its name there.
	info fs.FileInfo
	name string
}

// identify fails for a device or a pipe, which loses nothing by being written.
func identify(path string) (id identity, ok bool) {
	if info, err := os.Stat(path); err == nil {
		return identity{path: path, info: info}, info.Mode().IsRegular()
	}
	target, err := atomicfile.Target(path)
	if err != nil {
		return identity{}, false
	}
	folder, err := os.Stat(filepath.Dir(target))
	if err != nil {
		return identity{}, false
	}
	name := filepath.Base(target)
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		name = strings.ToLower(name) // their file systems ignore case, by default
	}
	return identity{path: path, info: folder, name: name}, true
}

func (id identity) is(other identity) bool {
	return id.name == other.name && os.SameFile(id.info, other.info)
}

// A claim is the files that one argument or flag stands for.
type claim struct {
	owner string // for messages
	files []identity
	// If folder is set, the claim extends to new files there whose names match.
	folder  fs.FileInfo
	matches func(name string) bool

	addsToSums bool
}

func claimFile(owner, path string) claim {
	c := claim{owner: owner}
	if path != "" {
		c.add(path)
	}
	return c
}

// claimFolder claims those files in a folder whose names match.
func claimFolder(owner, folder string, matches func(name string) bool) claim {
	c := claim{owner: owner, matches: matches}
	// A folder that cannot be read is reported when it is used.
	c.folder, _ = os.Stat(folder)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if matches(entry.Name()) {
			c.add(filepath.Join(folder, entry.Name()))
		}
	}
	return c
}

// claimStream claims the file that a standard stream is redirected to, if any.
func claimStream(owner string, stream any) claim {
	c := claim{owner: owner}
	if info := statStream(stream); info != nil && info.Mode().IsRegular() {
		c.files = []identity{{path: "the file behind " + owner, info: info}}
	}
	return c
}

// statStream returns nil for a stream that is not an open file.
func statStream(stream any) fs.FileInfo {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	info, _ := file.Stat()
	return info
}

func (c *claim) add(path string) {
	if id, ok := identify(path); ok {
		c.files = append(c.files, id)
	}
}

func (c claim) covers(id identity) bool {
	isNewInFolder := c.folder != nil && os.SameFile(c.folder, id.info) && c.matches(id.name)
	return isNewInFolder || slices.ContainsFunc(c.files, id.is)
}

// shares returns the path of a file that is in both claims.
func (c claim) shares(other claim) (path string, found bool) {
	if i := slices.IndexFunc(c.files, other.covers); i >= 0 {
		return c.files[i].path, true
	}
	if i := slices.IndexFunc(other.files, c.covers); i >= 0 {
		return other.files[i].path, true
	}
	return "", false
}
