//go:build !purego

package micro

import "golang.org/x/sys/cpu"

func nativeBackends() []*Backend {
	bytes := &bytesNEON
	if cpu.ARM64.HasASIMDDP {
		bytes = &bytesNEONDot
	}
	return []*Backend{newBackend("neon", &floatsNEON, bytes)}
}
