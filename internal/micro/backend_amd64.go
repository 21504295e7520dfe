//go:build !purego

package micro

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// nativeBackends tests each feature by itself, since GODEBUG can turn off one
// and leave those that build on it. HasAVX and HasAVX512 cover support by the
// operating system.
func nativeBackends() []*Backend {
	x := &cpu.X86
	if !x.HasAVX || !x.HasAVX2 || !x.HasFMA || !x.HasF16C {
		return nil
	}
	var found []*Backend
	if x.HasAVX512 && x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL {
		bytes := &bytesAVX2
		if x.HasAVX512VNNI {
			bytes = &bytesAVX512
		}
		plain := newBackend("avx512", &floatsAVX512, bytes)
		paired := plain.withPairedTiles("avx512paired", &pairedAVX512)
		// AMD's adders work beside its multipliers. Intel's share their ports.
		found = []*Backend{plain, paired}
		if cpuid.CPU.VendorID == cpuid.AMD {
			found = []*Backend{paired, plain}
		}
	}
	if x.HasAVXVNNI {
		found = append(found, newBackend("avxvnni", &floatsAVX2, &bytesAVXVNNI))
	}
	return append(found, newBackend("avx2", &floatsAVX2, &bytesAVX2))
}
