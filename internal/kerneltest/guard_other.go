//go:build !unix

package kerneltest

import "testing"

// betweenGuards has no guards here; results are still checked.
func betweenGuards(_ testing.TB, size int) []byte { return make([]byte, (size+7)&^7) }
