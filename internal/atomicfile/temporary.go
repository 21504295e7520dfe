package atomicfile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// unfinished holds the temporary files of the writes in progress.
var unfinished = struct {
	sync.Mutex
	files map[*os.File]bool
}{files: map[*os.File]bool{}}

// createTemporary creates a hidden file, which must be given to removeTemporary.
func createTemporary(dir string, mode fs.FileMode) (*os.File, error) {
	unfinished.Lock()
	defer unfinished.Unlock()
	// os.CreateTemp would ignore the umask, and make the file private.
	file, err := os.OpenFile(filepath.Join(dir, "."+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		unfinished.files[file] = true
	}
	return file, err
}

func removeTemporary(file *os.File) {
	unfinished.Lock()
	defer unfinished.Unlock()
	discard(file)
	delete(unfinished.files, file)
}

// discard closes and removes a file. After its rename both fail, harmlessly.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// Abandon removes the temporary files of the writes in progress, for a program
// that is about to exit. From then on, a [Write] that replaces a file never returns.
func Abandon() {
	unfinished.Lock() // for good, so that no other file appears before the exit
	for file := range unfinished.files {
		discard(file)
	}
}
