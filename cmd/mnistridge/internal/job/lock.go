package job

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
)

// lockOutput waits until no other run holds the lock on a file, which need not exist.
//
// The file itself is replaced while it is locked, so the lock is on a hidden one
// beside it. Its holder removes that before letting go.
func (j *Job) lockOutput(ctx context.Context, path string) (unlock func(), err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return func() {}, nil // a device or a pipe keeps nothing to update
	}
	target, err := atomicfile.Target(path)
	if err != nil {
		return nil, err
	}
	// A hash is short enough for any file system. Some of them ignore case.
	hash := sha256.Sum256([]byte(strings.ToLower(filepath.Base(target))))
	name := filepath.Join(filepath.Dir(target), fmt.Sprintf(".mnistridge-%x.lock", hash[:8]))
	lock := flock.New(name, flock.SetPermissions(0o666))

	const retryDelay, patience = 5 * time.Millisecond, 3 * time.Second
	note := time.AfterFunc(patience, func() { j.notef("waiting for another run that is writing %s", path) })
	defer note.Stop()
	for {
		if _, err := lock.TryLockContext(ctx, retryDelay); err != nil {
			return nil, err
		}
		if isCurrent(lock) {
			return func() { release(lock) }, nil
		}
		if err := lock.Unlock(); err != nil {
			return nil, err
		}
	}
}

// isCurrent reports whether a lock's file still has its name. If not, the last
// holder removed it after it was opened here, and it keeps no other run out.
func isCurrent(lock *flock.Flock) bool {
	held, err := lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(lock.Path())
	return err == nil && os.SameFile(held, named)
}

// release has no error to report, since the next run takes over a file that is left.
func release(lock *flock.Flock) {
	if runtime.GOOS == "windows" {
		// There a file can be removed only when no run has it open.
		_ = lock.Unlock()
		_ = os.Remove(lock.Path())
		return
	}
	_ = os.Remove(lock.Path())
	_ = lock.Unlock()
}
