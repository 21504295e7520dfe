package memory

import "golang.org/x/sys/unix"

const hasHugePages = true

func adviseHugePages(region []byte) {
	_ = unix.Madvise(region, unix.MADV_HUGEPAGE) // only a hint
}
