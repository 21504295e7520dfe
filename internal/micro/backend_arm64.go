//go:build !purego

package micro

import "golang.org/x/sys/cpu"

const neonByteWidth = 8

func nativeBackends() []*Backend {
	// Strips are as wide as the portable ones, so only the tile is replaced.
	floats := portableFloats
	floats.multiply = atEveryHeight(multiply4x4NEON, multiply4x8NEON, multiply4x12NEON)

	bytes := byteKernels{
		width: neonByteWidth, tileRows: 4, group: 2,
		interleave: interleaveWordsNEON,
		occupied:   func(args *occupiedArgs) { occupiedPortable(args, neonByteWidth) },
		total:      totalNEON,
		drain:      func(args *drainArgs) { drainPortable(args, neonByteWidth) },
		pool:       portablePools(neonByteWidth),
		multiply: [tileStrips]func(*byteMultiplyArgs){
			multiplyWords4x8NEON, multiplyWords4x16NEON, multiplyWords4x24NEON,
		},
	}
	if cpu.ARM64.HasASIMDDP {
		bytes.group = 4
		bytes.interleave = interleaveBytesNEON
		bytes.multiply = [tileStrips]func(*byteMultiplyArgs){
			multiplyBytes4x8NEON, multiplyBytes4x16NEON, multiplyBytes4x24NEON,
		}
	}
	return []*Backend{newBackend("neon", &floats, &bytes)}
}

//go:noescape
func multiply4x4NEON(args *multiplyArgs)

//go:noescape
func multiply4x8NEON(args *multiplyArgs)

//go:noescape
func multiply4x12NEON(args *multiplyArgs)

//go:noescape
func totalNEON(args *totalArgs)

//go:noescape
func interleaveWordsNEON(args *interleaveArgs)

//go:noescape
func interleaveBytesNEON(args *interleaveArgs)

//go:noescape
func multiplyWords4x8NEON(args *byteMultiplyArgs)

//go:noescape
func multiplyWords4x16NEON(args *byteMultiplyArgs)

//go:noescape
func multiplyWords4x24NEON(args *byteMultiplyArgs)

//go:noescape
func multiplyBytes4x8NEON(args *byteMultiplyArgs)

//go:noescape
func multiplyBytes4x16NEON(args *byteMultiplyArgs)

//go:noescape
func multiplyBytes4x24NEON(args *byteMultiplyArgs)
