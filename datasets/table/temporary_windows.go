package table

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createTemporary returns a file that vanishes when it is closed.
func createTemporary() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "mnistridge-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
