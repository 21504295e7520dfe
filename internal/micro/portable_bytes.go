package micro

import "unsafe"

// The portable byte kernels keep one row in each lane, so that one 64-bit
// multiplication serves two lanes. No sum is large enough to carry between them.
var portableBytes = byteKernels{
	width: portableWidth, tileRows: portableWidth, group: 1,
	interleave: interleavePortable,
	occupied:   func(args *occupiedArgs) { occupiedPortable(args, portableWidth) },
	total:      func(args *totalArgs) { totalPortable(args, portableWidth) },
	drain:      func(args *drainArgs) { drainPortable(args, portableWidth) },
	pool:       portablePools(portableWidth),
	multiply: [tileStrips]func(*byteMultiplyArgs){
		func(args *byteMultiplyArgs) { multiplyBytesPortable(args, 1) },
		func(args *byteMultiplyArgs) { multiplyBytesPortable(args, 2) },
		func(args *byteMultiplyArgs) { multiplyBytesPortable(args, 3) },
	},
}

func interleavePortable(args *interleaveArgs) {
	for group := range args.groups {
		for strip := range args.strips {
			x := at[[portableWidth]uint8](args.src, group*args.srcRow+strip*portableWidth)
			lanes := at[[portableWidth]uint32](args.dst, strip*args.dstStrip+group*4*portableWidth)
			lanes[0], lanes[1], lanes[2], lanes[3] = uint32(x[0]), uint32(x[1]), uint32(x[2]), uint32(x[3])
		}
	}
}

func totalPortable(args *totalArgs, width int) {
	for i := range args.rows {
		row := unsafe.Slice(at[uint8](args.src, i*args.srcRow), args.strips*width)
		total := unsafe.Slice(at[int32](args.dst, args.dstRow*int(*at[int32](args.groups, i*args.groupStep))), len(row))
		for j, x := range row {
			total[j] += int32(x)
		}
	}
}

// drainPortable serves any kernels whose tiles have four rows.
func drainPortable(args *drainArgs, width int) {
	for strip := range args.strips {
		for r := range 4 {
			sums := unsafe.Slice(at[int32](args.src, strip*args.srcStrip+4*width*r), width)
			row := unsafe.Slice(at[float64](args.dst, r*args.dstRow+8*width*strip), width)
			for j, sum := range sums {
				row[j], sums[j] = row[j]+float64(sum), 0
			}
		}
	}
}

// occupiedPortable serves any kernels whose tiles have four rows.
func occupiedPortable(args *occupiedArgs, width int) {
	list, count := unsafe.Slice((*uint32)(args.list), args.groups), 0
	for group := range list {
		offset := 4 * width * group
		list[count] = uint32(offset)
		if lanes := at[[2]uint64](args.a, offset); lanes[0]|lanes[1] != 0 {
			count++
		}
	}
	args.count = count
}

func multiplyBytesPortable(args *byteMultiplyArgs, strips int) {
	list := unsafe.Slice((*uint32)(args.list), args.count)
	for strip := range strips {
		c := at[[portableWidth][2]uint64](args.c, strip*args.cStrip)
		for half := range 2 {
			a, b := args.a, unsafe.Add(args.b, strip*args.bStrip+8*half)
			s0, s1, s2, s3 := c[0][half], c[1][half], c[2][half], c[3][half]
			for _, offset := range list {
				x, y := at[[portableWidth]uint32](a, int(offset)), *at[uint64](b, int(offset))
				s0, s1 = s0+uint64(x[0])*y, s1+uint64(x[1])*y
				s2, s3 = s2+uint64(x[2])*y, s3+uint64(x[3])*y
			}
			c[0][half], c[1][half], c[2][half], c[3][half] = s0, s1, s2, s3
		}
	}
}
