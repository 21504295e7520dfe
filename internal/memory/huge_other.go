//go:build !linux

package memory

const hasHugePages = false

func adviseHugePages([]byte) {}
