// Package atomicfile writes files so that a reader sees either the old
// contents or all of the new ones.
package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write writes, which is not
// buffered. If anything fails, the file stays as it was and nothing is left
// beside it. An error from write is returned as it is.
//
// An existing file keeps its permissions, and a symbolic link keeps pointing to
// it. A device or a pipe, such as /dev/stdout, is written directly.
func Write(path string, write func(io.Writer) error) error {
	return WriteContext(context.Background(), path, write)
}

// WriteContext is [Write] that replaces no file once ctx has ended. So a slow disk
// cannot put the replacement off until the moment when an interrupt ends the program.
func WriteContext(ctx context.Context, path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure(path, err)
	}
	if old != nil && old.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder, so name a file inside it", path)
	}
	if old != nil && !old.Mode().IsRegular() {
		return writeDirectly(path, old, write)
	}
	target, err := Target(path)
	if err != nil {
		return failure(path, err)
	}
	if old != nil && isDescriptor(target) {
		return writeDirectly(path, old, write)
	}
	return replace(ctx, path, target, old, write)
}

// replace writes a temporary file and renames it to target, which path names.
func replace(ctx context.Context, path, target string, old fs.FileInfo, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	temp, err := createTemporary(filepath.Dir(target), mode)
	if err != nil {
		return failure(path, err)
	}
	defer removeTemporary(temp)
	if old != nil {
		// Restore what the umask took. File systems without modes refuse this.
		_ = temp.Chmod(mode)
	}

	if err := write(output{path, temp}); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return failure(path, err)
	}
	if err := temp.Close(); err != nil { // Windows cannot rename an open file
		return failure(path, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return failure(path, os.Rename(temp.Name(), target))
}

func writeDirectly(path string, info fs.FileInfo, write func(io.Writer) error) error {
	// Opening a redirected stream again would give it a second file position.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(open, info) {
			return write(output{path, stream})
		}
	}
	flags := os.O_WRONLY
	if info.Mode().IsRegular() {
		flags |= os.O_APPEND
	}
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return failure(path, err)
	}
	if err := write(output{path, file}); err != nil {
		_ = file.Close()
		return err
	}
	return failure(path, file.Close())
}

// Target returns the file that path leads to. Unlike
// [filepath.EvalSymlinks], it allows that file not to exist yet.
func Target(path string) (string, error) {
	const maxLinks = 255
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			return path, nil
		}
		path = link
		if !filepath.IsAbs(link) {
			// Join would cancel ".." against a folder that may be a link.
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many links")
}

// isDescriptor reports whether path names an open file, as /dev/fd/1 does.
func isDescriptor(path string) bool {
	onLinux, _ := filepath.Match("/proc/*/fd/*", path)
	return onLinux || filepath.Dir(path) == "/dev/fd"
}

// An output is a file whose errors name the path that the caller gave.
type output struct {
	path string
	file *os.File
}

func (o output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	return n, failure(o.path, err)
}

// failure words err, which may be nil, without the temporary file's name.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
