package main

import "fmt"

// part returns the register that holds the lower (0) or upper (1) half of v.
func (v vector) part(half int) int {
	if v.form != whole {
		return v.first
	}
	return v.first + half
}

// halves calls do for each half of v that has a register of its own.
func (v vector) halves(do func(half int)) {
	do(0)
	if v.form == whole {
		do(1)
	}
}

// arrangement names v's lanes in Go's assembler.
func (v vector) arrangement() string { return map[int]string{8: "D2", 4: "S4"}[v.element.size] }

// suffix ends the name of a scalar instruction on one of v's lanes.
func (v vector) suffix() string { return v.arrangement()[:1] }

// named writes dst = x op y, for an instruction that Go's assembler knows.
func (m *arm64) named(opcode, arrangement string, dst, x, y vector) {
	dst.halves(func(h int) {
		m.emit("%s V%d.%s, V%d.%[3]s, V%[5]d.%[3]s", opcode, y.part(h), arrangement, x.part(h), dst.part(h))
	})
}

// encoded writes dst = x op y, for a float instruction that Go's assembler lacks.
func (m *arm64) encoded(op floatOp, dst, x, y vector) {
	dst.halves(func(h int) { m.word(op.on(dst.element), dst.part(h), x.part(h), y.part(h)) })
}

// product is encoded for a product, either of whose operands may be a factor.
func (m *arm64) product(op, byFirstLane floatOp, dst, x, y vector) {
	if x.form == factor {
		x, y = y, x
	}
	if y.form == factor {
		op = byFirstLane
	}
	m.encoded(op, dst, x, y)
}

func (m *arm64) mul(dst, x, y vector)    { m.product(fmul, fmulByLane, dst, x, y) }
func (m *arm64) mulAdd(sum, x, y vector) { m.product(fmla, fmlaByLane, sum, x, y) }
func (m *arm64) mulSub(sum, x, y vector) { m.product(fmls, fmlsByLane, sum, x, y) }
func (m *arm64) max(dst, x, y vector)    { m.encoded(fmax, dst, x, y) }
func (m *arm64) min(dst, x, y vector)    { m.encoded(fmin, dst, x, y) }
func (m *arm64) and(dst, x, y vector)    { m.named("VAND", "B16", dst, x, y) }
func (m *arm64) or(dst, x, y vector)     { m.named("VORR", "B16", dst, x, y) }
func (m *arm64) xor(dst, x, y vector)    { m.named("VEOR", "B16", dst, x, y) }
func (m *arm64) copy(dst, src vector)    { m.or(dst, src, src) }

func (m *arm64) add(dst, x, y vector) {
	if dst.element.isFloat {
		m.encoded(fadd, dst, x, y)
	} else {
		m.named("VADD", dst.arrangement(), dst, x, y)
	}
}

func (m *arm64) sub(dst, x, y vector) {
	if dst.element.isFloat {
		m.encoded(fsub, dst, x, y)
	} else {
		m.named("VSUB", dst.arrangement(), dst, x, y)
	}
}

func (m *arm64) div(dst, x, y vector) {
	if dst.form == lone {
		m.emit("FDIV%s F%d, F%d, F%d", dst.suffix(), y.first, x.first, dst.first)
		return
	}
	m.encoded(fdiv, dst, x, y)
}

func (m *arm64) sqrt(dst, x vector) {
	if dst.form == lone {
		m.emit("FSQRT%s F%d, F%d", dst.suffix(), x.first, dst.first)
		return
	}
	dst.halves(func(h int) { m.word(fsqrt.on(dst.element), dst.part(h), x.part(h)) })
}

func (m *arm64) toFloat32(dst, src vector) {
	dst.halves(func(h int) { m.word(scvtf.on(float32s), dst.part(h), src.part(h)) })
}

func (m *arm64) shiftLeft(dst, x vector, bits int) {
	dst.halves(func(h int) { m.emit("VSHL $%d, V%d.%s, V%d.%[3]s", bits, x.part(h), dst.arrangement(), dst.part(h)) })
}

func (m *arm64) zero(dst vector) {
	dst.halves(func(h int) { m.emit("VMOVI $0, V%d.B16", dst.part(h)) })
}

func (m *arm64) fill(dst vector, bits uint64) {
	held := m.newRegister()
	m.emit("MOVD $%#x, %v", bits, held)
	dst.halves(func(h int) { m.emit("VDUP %v, V%d.%s", held, dst.part(h), dst.arrangement()) })
}

func (m *arm64) load(dst vector, src address) {
	m.emit("FLDPQ %v, (F%d, F%d)", m.memory(src), dst.part(0), dst.part(1))
}

// Loading one lane, unlike loading all of them, takes no turn on a vector unit.
func (m *arm64) broadcast(dst vector, src address) {
	if dst.form == factor {
		m.loadBytes(dst.first, dst.element.size, src)
		return
	}
	p := m.pointer(src)
	dst.halves(func(h int) { m.emit("VLD1R (%v), [V%d.%s]", p, dst.part(h), dst.arrangement()) })
}

// loadBytes fills the start of a register with 4, 8 or 16 bytes.
func (m *arm64) loadBytes(number, size int, src address) {
	if size == 16 {
		m.emit("FMOVQ %v, F%d", m.memory(src), number)
		return
	}
	m.emit("FMOV%s %v, F%d", map[int]string{4: "S", 8: "D"}[size], m.scalarMemory(src), number)
}

func (m *arm64) store(dst address, src vector) {
	if src.form == lone {
		m.emit("FMOV%s F%d, %v", src.suffix(), src.first, m.memory(dst))
		return
	}
	m.emit("FSTPQ (F%d, F%d), %v", src.part(0), src.part(1), m.memory(dst))
}

// loadFrom doubles the size of the lanes within one register, and then once more into two.
func (m *arm64) loadFrom(dst vector, stored element, src address) {
	if stored == dst.element {
		m.load(dst, src)
		return
	}
	low, high := dst.part(0), dst.part(1)
	m.loadBytes(low, stored.size*m.vectorBytes/dst.element.size, src)
	switch stored {
	case float16s:
		m.word(fcvtlHalf, low, low)
	case uint8s:
		m.emit("VUXTL V%d.B8, V%[1]d.H8", low)
		if dst.element == int32s {
			m.widenWords(dst, low)
			return
		}
		m.emit("VUXTL V%d.H4, V%[1]d.S4", low)
	case int8s:
		m.word(sxtlBytes, low, low)
		if dst.element == int32s {
			m.word(sxtl2Words, high, low)
			m.word(sxtlWords, low, low)
			return
		}
		m.word(sxtlWords, low, low)
	}
	if stored.isFloat {
		m.widenHalf(dst, dst, 0)
		return
	}
	m.word(sxtl2, high, low)
	m.word(sxtl, low, low)
	dst.halves(func(h int) { m.word(scvtf.on(float64s), dst.part(h), dst.part(h)) })
}

// widenWords fills dst's int32 lanes from a register of uint16.
func (m *arm64) widenWords(dst vector, words int) {
	m.emit("VUXTL2 V%d.H8, V%d.S4", words, dst.part(1))
	m.emit("VUXTL V%d.H4, V%d.S4", words, dst.part(0))
}

func (m *arm64) widenHalf(dst, src vector, half int) {
	m.word(fcvtl2, dst.part(1), src.part(half))
	m.word(fcvtl, dst.part(0), src.part(half))
}

func (m *arm64) storeAs(dst address, stored element, src vector) {
	if stored == src.element {
		m.store(dst, src)
		return
	}
	m.word(fcvtn, src.part(0), src.part(0))
	m.word(fcvtn2, src.part(0), src.part(1))
	m.emit("FMOVQ F%d, %v", src.part(0), m.memory(dst))
}

func (m *arm64) copyWhereGreater(dst, src, x, y, spare vector) {
	m.encoded(fcmgt, spare, x, y)
	m.named("VBIT", "B16", dst, src, spare)
}

// zip takes lanes from x and y in turn: from their lower (0) or upper (1) halves.
func (m *arm64) zip(half int, arrangement string, dst, x, y int) {
	m.emit("VZIP%d V%d.%s, V%d.%[3]s, V%[5]d.%[3]s", half+1, y, arrangement, x, dst)
}

// transpose turns each 2 × 2 block on its side, on the way to its new place.
func (m *arm64) transpose(in, out []vector) (square, spare []vector) {
	m.comment("Transpose.")
	if in[0].element.size == 4 {
		m.transposeWords(in, out)
		return in, out
	}
	for j, column := range out {
		column.halves(func(h int) { m.zip(j%2, "D2", column.part(h), in[2*h].part(j/2), in[2*h+1].part(j/2)) })
	}
	return out, in
}

// transposeWords transposes a square of four-byte lanes in place. Two rounds of zips turn each
// 4 × 4 block on its side, and the second takes it to its new place.
func (m *arm64) transposeWords(square, spare []vector) {
	for i, row := range spare {
		first := i&^3 + i%4/2
		row.halves(func(h int) { m.zip(i%2, "S4", row.part(h), square[first].part(h), square[first+2].part(h)) })
	}
	for j, column := range square {
		column.halves(func(h int) {
			first := 4*h + j%4/2
			m.zip(j%2, "S4", column.part(h), spare[first].part(j/4), spare[first+2].part(j/4))
		})
	}
}

func (m *arm64) storeTotals(dst address, x, y, _ vector) {
	m.word(fadd.on(float64s), x.part(0), x.part(0), x.part(1))
	m.word(fadd.on(float64s), y.part(0), y.part(0), y.part(1))
	m.word(faddp.on(float64s), x.part(0), x.part(0), y.part(0))
	m.emit("FMOVQ F%d, %v", x.part(0), m.memory(dst))
}

// gatherBytes zips rows in pairs, and then the pairs. Two rows are widened to uint16 instead.
func (m *arm64) gatherBytes(dst vector, rows []address, spare vector) {
	for pair := range len(rows) / 2 {
		m.loadBytes(dst.part(0), 8, rows[2*pair])
		m.loadBytes(dst.part(1), 8, rows[2*pair+1])
		m.zip(0, "B16", spare.part(pair), dst.part(0), dst.part(1))
	}
	if len(rows) == 4 {
		dst.halves(func(h int) { m.zip(h, "H8", dst.part(h), spare.part(0), spare.part(1)) })
		return
	}
	m.emit("VUXTL V%d.B8, V%d.H8", spare.part(0), dst.part(0))
	m.emit("VUXTL2 V%d.B16, V%d.H8", spare.part(0), dst.part(1))
}

// Without UDOT, bytes are widened to uint16, which their products fit.
func (m *arm64) dotBytes(sum, a vector, b any, spare vector) {
	row := b.(vector)
	sum.halves(func(h int) {
		if m.byteGroup == 4 {
			m.word(udotByLane, sum.part(h), row.part(h), a.first)
			return
		}
		m.word(mulWords, spare.first, row.part(h), a.first)
		m.word(uadalp, sum.part(h), spare.first)
	})
}

// word writes an encoded instruction, with its usual spelling as a comment.
// The registers are its result and its one or two sources.
func (m *arm64) word(e encoding, registers ...int) {
	bits, names := e.bits, make([]any, len(registers))
	for i, number := range registers {
		bits |= uint32(number) << [...]int{0, 5, 16}[i]
		names[i] = number
	}
	m.emit("WORD $%#08x // %s", bits, fmt.Sprintf(e.spelling, names...))
}
