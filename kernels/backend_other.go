//go:build purego || !(amd64 || arm64)

package kernels

func nativeBackends() []*Backend { return nil }
