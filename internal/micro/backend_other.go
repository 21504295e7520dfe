//go:build purego || !(amd64 || arm64)

package micro

func nativeBackends() []*Backend { return nil }
