package main

import (
	"fmt"
	"math/bits"
	"strings"
)

// arm64 is the machine for NEON. This file has control and integers, arm64vector.go has
// vectors, and arm64function.go allocates the general registers.
type arm64 struct {
	target
	*function
	file strings.Builder

	// A sum of base and index is kept for as long as no general register changes.
	summed address
	sum    register
}

func newARM64(t target) *arm64 {
	m := &arm64{target: t}
	m.file.WriteString(header + "#include \"go_asm.h\"\n#include \"textflag.h\"\n")
	return m
}

func (m *arm64) assembly() ([]byte, error) { return []byte(m.file.String()), nil }

func (m *arm64) begin(name, argsType string) register {
	fmt.Fprintf(&m.file, "\n// func %s(args *%s)\nTEXT ·%[1]s(SB), NOSPLIT, $0-8\n", name, argsType)
	m.function = &function{}
	args := m.newRegister()
	m.change("MOVD args+0(FP), %v", args)
	return args
}

func (m *arm64) end() {
	m.emit("RET")
	m.file.WriteString(m.text())
}

// change emits an instruction that writes to a general register.
func (m *arm64) change(format string, operands ...any) {
	m.emit(format, operands...)
	m.summed = address{}
}

func (m *arm64) comment(text string) { m.emit("// %s", text) }

func (m *arm64) label(name string) {
	m.lines = append(m.lines, line{label: name})
	m.summed = address{}
}

func (m *arm64) jump(label string) { m.branch("B", label) }

var branches = [...]string{equal: "BEQ", unequal: "BNE", less: "BLT", atMost: "BLE", atLeast: "BGE"}

func (m *arm64) jumpIf(x register, holds comparison, y integer, label string) {
	m.emit("CMP %v, %v", m.integer(y), x)
	m.branch(branches[holds], label)
}

func (m *arm64) countDown(count register, toZero comparison, label string) {
	m.change("SUBS $1, %v", count)
	m.branch(branches[toZero], label)
}

func (m *arm64) branch(opcode, label string) {
	m.lines = append(m.lines, line{format: opcode + " " + label, jumpsTo: label})
}

func (m *arm64) set(dst register, src integer) {
	if a, inMemory := src.(address); inMemory {
		m.change("MOVD %v, %v", m.scalarMemory(a), dst)
		return
	}
	m.change("MOVD %v, %v", m.integer(src), dst)
}

func (m *arm64) setUint32(dst register, src address)  { m.change("MOVWU %v, %v", m.memory(src), dst) }
func (m *arm64) save(dst address, src register)       { m.emit("MOVD %v, %v", src, m.memory(dst)) }
func (m *arm64) saveUint32(dst address, src register) { m.emit("MOVW %v, %v", src, m.memory(dst)) }
func (m *arm64) increase(dst register, by integer)    { m.change("ADD %v, %v", m.integer(by), dst) }
func (m *arm64) decrease(dst register, by integer)    { m.change("SUB %v, %v", m.integer(by), dst) }
func (m *arm64) toggle(dst register, bits integer)    { m.change("EOR %v, %v", m.integer(bits), dst) }

func (m *arm64) multiplyBy(dst register, factor integer) {
	held := m.newRegister()
	m.set(held, factor)
	m.change("MUL %v, %v", held, dst)
}

func (m *arm64) countIfAny(count register, src address, _ vector) {
	low, high := m.newRegister(), m.newRegister()
	m.emit("LDP %v, (%v, %v)", m.memory(src), low, high)
	m.emit("ORR %v, %v", high, low)
	m.emit("CMP $0, %v", low)
	m.change("CINC NE, %v, %[1]v", count)
}

func (m *arm64) prefetch(level cacheLevel, line address) {
	line.offset &^= 7 // as the instruction requires
	m.emit("PRFM %v, PLDL%dKEEP", m.memory(line), int(level)+1)
}

// integer returns an immediate or a register, to which it loads what is in memory.
func (m *arm64) integer(x integer) any {
	switch x := x.(type) {
	case int:
		return fmt.Sprint("$", x)
	case address:
		held := m.newRegister()
		m.set(held, x)
		return held
	}
	return x
}

// memory returns an operand with no index, which is all that most instructions take.
func (m *arm64) memory(a address) phrase {
	base := a.base
	if a.index != 0 {
		if key := indexed(a.base, a.index, a.scale); key != m.summed {
			m.summed, m.sum = key, m.newRegister()
			m.emit("ADD %v<<%d, %v, %v", a.index, bits.TrailingZeros(uint(a.scale)), a.base, m.sum)
		}
		base = m.sum
	}
	switch {
	case a.symbol != "":
		return say("(%s+%d)(%v)", a.symbol, a.offset, base)
	case a.offset != 0:
		return say("%d(%v)", a.offset, base)
	}
	return say("(%v)", base)
}

// scalarMemory is memory for a load of up to eight bytes, which can add an index itself.
func (m *arm64) scalarMemory(a address) phrase {
	if a == indexed(a.base, a.index, 1) {
		return say("(%v)(%v)", a.base, a.index)
	}
	return m.memory(a)
}

// pointer returns a register that holds the whole of an address.
func (m *arm64) pointer(a address) register {
	if a == at(a.base) {
		return a.base
	}
	p := m.newRegister()
	m.emit("MOVD $%v, %v", m.memory(a), p)
	return p
}
