//go:build !windows

package table

import (
	"errors"
	"os"
)

// createTemporary returns a file with no name, which vanishes when it is closed.
func createTemporary() (*os.File, error) {
	file, err := os.CreateTemp("", "mnistridge-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
