package micro

import "unsafe"

// The portable byte kernels keep one row in each lane, so that one 64-bit
// multiplication serves two lanes. No sum is large enough to carry between them.
var portableBytes = byteKernels{
	width: portableWidth, tileRows: portableWidth, group: 1,
	interleave:     interleavePortable,
	transposeLanes: transposeLanesPortable,
	occupied:       occupiedPortable,
	total:          [byteKinds]func(*totalArgs){totalPortable[uint8], totalPortable[int8]},
	drain:          drainPortable,
	pool:           portablePools(),
	multiply: [tileStrips]func(*byteMultiplyArgs){
		func(args *byteMultiplyArgs) { multiplyBytesPortable(args, 1) },
		func(args *byteMultiplyArgs) { multiplyBytesPortable(args, 2) },
		func(args *byteMultiplyArgs) { multiplyBytesPortable(args, 3) },
	},
}

func interleavePortable(args *interleaveArgs) {
	flip := args.flip
	for group := range args.groups {
		for strip := range args.strips {
			x := at[[portableWidth]uint8](args.src, group*args.srcGroup+args.srcRows[0]+strip*portableWidth)
			lanes := at[[portableWidth]uint32](args.dst, strip*args.dstStrip+group*4*portableWidth)
			lanes[0], lanes[1] = uint32(x[0])^flip, uint32(x[1])^flip
			lanes[2], lanes[3] = uint32(x[2])^flip, uint32(x[3])^flip
		}
	}
}

func transposeLanesPortable(args *transposeLanesArgs) {
	type vector = [portableWidth]uint32
	for strip, offsets := range unsafe.Slice((*vector)(args.offsets), args.strips) {
		var square [portableWidth]vector
		for j, offset := range offsets {
			for i, lane := range at[vector](args.src, int(offset)) {
				square[i][j] = lane
			}
		}
		*at[[portableWidth]vector](args.dst, strip*args.dstStrip) = square
	}
}

func totalPortable[T uint8 | int8](args *totalArgs) {
	for i := range args.rows {
		row := unsafe.Slice(at[T](args.src, i*args.srcRow), args.strips*portableWidth)
		total := unsafe.Slice(at[int32](args.dst, args.dstRow*int(*at[int32](args.groups, i*args.groupStep))), len(row))
		for j, x := range row {
			total[j] += int32(x)
		}
	}
}

func drainPortable(args *drainArgs) {
	for strip := range args.strips {
		for r := range portableWidth {
			sums := unsafe.Slice(at[int32](args.src, strip*args.srcStrip+4*portableWidth*r), portableWidth)
			row := unsafe.Slice(at[float64](args.dst, r*args.dstRow+8*portableWidth*strip), portableWidth)
			for j, sum := range sums {
				row[j], sums[j] = row[j]+float64(sum), 0
			}
		}
	}
}

func occupiedPortable(args *occupiedArgs) {
	list, count := unsafe.Slice((*uint32)(args.list), args.groups), 0
	for group := range list {
		offset := 4 * portableWidth * group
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

func portablePools() (kernels [MaxCells]func(*poolArgs)) {
	for n := range kernels {
		kernels[n] = func(args *poolArgs) { poolPortable(args, n+1) }
	}
	return kernels
}

func poolPortable(args *poolArgs, cells int) {
	const width = portableWidth
	spots := unsafe.Slice((*Spot)(args.spots), args.count)
	for f := range args.strips * width {
		column, scale := f/width*args.cStrip+4*(f%width), *at[float32](args.scales, 4*f)
		var sums [2][MaxCells]float32
		for n := range spots {
			spot := &spots[n]
			response := at[int32](args.c, column+4*width*int(spot.Row))
			// At most one sign is above the threshold.
			v := *response - spot.Excess
			sign := v >> 31
			x, sum := max(float32((v^sign)-sign)*scale-spot.Threshold, 0), &sums[sign&1]
			*response = 0
			sum[0], sum[1], sum[2] = sum[0]+x*spot.Across[0], sum[1]+x*spot.Across[1], sum[2]+x*spot.Across[2]
			sum[3], sum[4] = sum[3]+x*spot.Across[3], sum[4]+x*spot.Across[4]
		}
		for i, weight := range args.down[:cells] {
			for n := 0; weight != 0 && n < 2*cells; n++ {
				*at[float32](args.pooled, (2*i*cells+n)*args.pooledRow+4*f) += weight * sums[n%2][n/2]
			}
		}
	}
}
