package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m *x86) wide() bool { return m.vectorBytes == 64 }

// needsVEX reports whether VPDPBUSD must be encoded by hand; ../vex_amd64.h says why.
func (m *x86) needsVEX() bool { return m.byteGroup == 4 && !m.wide() }

func sized(v vector, size reg.Spec) reg.Register { return reg.Vector.Lookup(reg.Index(v.first), size) }

func (m *x86) full(v vector) reg.Register {
	if m.wide() {
		return sized(v, reg.S512)
	}
	return sized(v, reg.S256)
}

func (m *x86) half(v vector) reg.Register {
	if m.wide() {
		return sized(v, reg.S256)
	}
	return xmm(v)
}

func xmm(v vector) reg.Register { return sized(v, reg.S128) }

// An instruction takes its operands in Go's order, with the result last.
type instruction = func(...operand.Op)

// bySize chooses between the instructions for lanes of eight bytes and of four.
func bySize(v vector, eight, four instruction) instruction {
	if v.element.size == 8 {
		return eight
	}
	return four
}

// binary writes dst = x op y.
func (m *x86) binary(eight, four instruction, dst, x, y vector) {
	bySize(dst, eight, four)(m.full(y), m.full(x), m.full(dst))
}

func (m *x86) zero(dst vector)              { m.xor(dst, dst, dst) }
func (m *x86) copy(dst, src vector)         { m.VMOVAPD(m.full(src), m.full(dst)) }
func (m *x86) load(dst vector, src address) { m.VMOVUPD(m.memory(src), m.full(dst)) }
func (m *x86) toFloat32(dst, src vector)    { m.VCVTDQ2PS(m.full(src), m.full(dst)) }
func (m *x86) mul(dst, x, y vector)         { m.binary(m.VMULPD, m.VMULPS, dst, x, y) }
func (m *x86) mulAdd(sum, x, y vector)      { m.binary(m.VFMADD231PD, m.VFMADD231PS, sum, x, y) }
func (m *x86) mulSub(sum, x, y vector)      { m.binary(m.VFNMADD231PD, m.VFNMADD231PS, sum, x, y) }
func (m *x86) max(dst, x, y vector)         { m.binary(m.VMAXPD, m.VMAXPS, dst, x, y) }
func (m *x86) min(dst, x, y vector)         { m.binary(m.VMINPD, m.VMINPS, dst, x, y) }
func (m *x86) and(dst, x, y vector)         { m.binary(m.VANDPD, m.VANDPS, dst, x, y) }
func (m *x86) or(dst, x, y vector)          { m.binary(m.VORPD, m.VORPS, dst, x, y) }
func (m *x86) xor(dst, x, y vector)         { m.binary(m.VXORPD, m.VXORPS, dst, x, y) }

func (m *x86) shiftLeft(dst, x vector, bits int) {
	bySize(dst, m.VPSLLQ, m.VPSLLD)(operand.U8(bits), m.full(x), m.full(dst))
}

func (m *x86) add(dst, x, y vector) {
	if dst.element.isFloat {
		m.binary(m.VADDPD, m.VADDPS, dst, x, y)
	} else {
		m.binary(m.VPADDQ, m.VPADDD, dst, x, y)
	}
}

func (m *x86) sub(dst, x, y vector) {
	if dst.element.isFloat {
		m.binary(m.VSUBPD, m.VSUBPS, dst, x, y)
	} else {
		m.binary(m.VPSUBQ, m.VPSUBD, dst, x, y)
	}
}

func (m *x86) div(dst, x, y vector) {
	if dst.form == lone {
		bySize(dst, m.VDIVSD, m.VDIVSS)(xmm(y), xmm(x), xmm(dst))
		return
	}
	m.binary(m.VDIVPD, m.VDIVPS, dst, x, y)
}

func (m *x86) sqrt(dst, x vector) {
	if dst.form == lone {
		bySize(dst, m.VSQRTSD, m.VSQRTSS)(xmm(x), xmm(x), xmm(dst))
		return
	}
	bySize(dst, m.VSQRTPD, m.VSQRTPS)(m.full(x), m.full(dst))
}

func (m *x86) fill(dst vector, bits uint64) {
	word := m.GP64()
	m.MOVQ(operand.U64(bits), word)
	m.VMOVQ(word, xmm(dst))
	bySize(dst, m.VBROADCASTSD, m.VBROADCASTSS)(xmm(dst), m.full(dst))
}

func (m *x86) broadcast(dst vector, src address) {
	bySize(dst, m.VBROADCASTSD, m.VBROADCASTSS)(m.memory(src), m.full(dst))
}

func (m *x86) store(dst address, src vector) {
	if src.form == lone {
		bySize(src, m.VMOVSD, m.VMOVSS)(xmm(src), m.memory(dst))
		return
	}
	m.VMOVUPD(m.full(src), m.memory(dst))
}

func (m *x86) loadFrom(dst vector, stored element, src address) {
	from, to, half := m.memory(src), m.full(dst), m.half(dst)
	bytesTo32, bytesTo64 := m.VPMOVZXBD, m.VPMOVZXBQ
	if stored == int8s {
		bytesTo32, bytesTo64 = m.VPMOVSXBD, m.VPMOVSXBQ
	}
	switch {
	case stored == dst.element:
		m.load(dst, src)
	case dst.element == int32s:
		bytesTo32(from, to)
	case stored == int32s:
		m.VCVTDQ2PD(from, to)
	case stored == float32s:
		m.VCVTPS2PD(from, to)
	case stored == float16s:
		m.VCVTPH2PS(from, half)
		m.VCVTPS2PD(half, to)
	case m.wide():
		bytesTo64(from, to)
		m.VCVTQQ2PD(to, to)
	default:
		bytesTo32(from, half)
		m.VCVTDQ2PD(half, to)
	}
}

func (m *x86) storeAs(dst address, stored element, src vector) {
	switch {
	case stored == src.element:
		m.store(dst, src)
		return
	case m.wide():
		m.VCVTPD2PS(m.full(src), m.half(src))
	default:
		m.VCVTPD2PSY(m.full(src), m.half(src))
	}
	m.VMOVUPS(m.half(src), m.memory(dst))
}

func (m *x86) widenHalf(dst, src vector, half int) {
	if half == 1 {
		m.upperHalf(dst, src)
		src = dst
	}
	m.VCVTPS2PD(m.half(src), m.full(dst))
}

// upperHalf copies the upper half of src to the lower half of dst.
func (m *x86) upperHalf(dst, src vector) {
	if m.wide() {
		m.VEXTRACTF64X4(operand.U8(1), m.full(src), m.half(dst))
	} else {
		m.VEXTRACTF128(operand.U8(1), m.full(src), m.half(dst))
	}
}

func (m *x86) copyWhereGreater(dst, src, x, y, spare vector) {
	const greater = operand.U8(0x1e) // and not if either is NaN
	if m.wide() {
		m.VCMPPD(greater, m.full(y), m.full(x), reg.K1)
		m.VMOVAPD(m.full(src), reg.K1, m.full(dst))
		return
	}
	m.VCMPPD(greater, m.full(y), m.full(x), m.full(spare))
	m.VBLENDVPD(m.full(spare), m.full(src), m.full(dst), m.full(dst))
}

// transpose swaps ever larger blocks between pairs of rows.
func (m *x86) transpose(in, out []vector) (square, spare []vector) {
	m.comment("Transpose.")
	for span := 1; span < len(in); span *= 2 {
		for i := range in {
			if i&span != 0 {
				continue
			}
			x, y := m.full(in[i]), m.full(in[i+span])
			low, high := m.full(out[i]), m.full(out[i+span])
			switch {
			case in[i].element.size == 4 && span < 4: // the even lanes of each 128 bits, and the odd ones
				m.VSHUFPS(operand.U8(0x88), y, x, low)
				m.VSHUFPS(operand.U8(0xdd), y, x, high)
			case span == 1:
				m.VUNPCKLPD(y, x, low)
				m.VUNPCKHPD(y, x, high)
			case m.wide():
				m.VSHUFF64X2(operand.U8(0x88), y, x, low)
				m.VSHUFF64X2(operand.U8(0xdd), y, x, high)
			default:
				m.VPERM2F128(operand.U8(0x20), y, x, low)
				m.VPERM2F128(operand.U8(0x31), y, x, high)
			}
		}
		in, out = out, in
	}
	return in, out
}

func (m *x86) storeTotals(dst address, x, y, spare vector) {
	m.VUNPCKHPD(m.full(y), m.full(x), m.full(spare))
	m.VUNPCKLPD(m.full(y), m.full(x), m.full(x))
	m.add(x, x, spare)
	m.upperHalf(spare, x)
	if m.wide() {
		m.VADDPD(m.half(spare), m.half(x), m.half(x))
		m.VEXTRACTF64X2(operand.U8(1), m.half(x), xmm(spare))
	}
	m.VADDPD(xmm(spare), xmm(x), xmm(x))
	m.VMOVUPD(xmm(x), m.memory(dst))
}

func (m *x86) gatherBytes(dst vector, rows []address, spare vector) {
	m.loadFrom(dst, uint8s, rows[0])
	for r := 1; r < len(rows); r++ {
		m.loadFrom(spare, uint8s, rows[r])
		m.shiftLeft(spare, spare, r*32/len(rows))
		m.add(dst, dst, spare)
	}
}

// Without VNNI, bytes are widened to int16 for VPMADDWD, because VPMADDUBSW saturates.
func (m *x86) dotBytes(sum, a vector, b any, spare vector) {
	var source operand.Op
	switch b := b.(type) {
	case address:
		source = m.memory(b)
	case vector:
		source = m.full(b)
	}
	switch {
	case m.byteGroup == 2:
		m.VPMADDWD(source, m.full(a), m.full(spare))
		m.add(sum, sum, spare)
	case m.needsVEX():
		macro := fmt.Sprintf("VPDPBUSD_VEX(%d, %d, %d)", b.(vector).first, a.first, sum.first)
		m.Instruction(&ir.Instruction{Opcode: macro})
	default:
		m.VPDPBUSD(source, m.full(a), m.full(sum))
	}
}
