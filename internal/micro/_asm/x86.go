package main

import (
	"go/token"
	"go/types"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is the machine for AVX2 and AVX-512. Avo checks its instructions and allocates its
// general registers. This file has control and integers, and x86vector.go has vectors.
type x86 struct {
	*build.Context
	target
	general []reg.GPVirtual // by register
}

func newX86(t target) *x86 {
	m := &x86{Context: build.NewContext(), target: t}
	m.ConstraintExpr("!purego")
	return m
}

func (m *x86) assembly() ([]byte, error) {
	file, err := m.Result()
	if err != nil {
		return nil, err
	}
	file.Includes = []string{"go_asm.h"}
	if m.needsVEX() {
		file.Includes = append(file.Includes, "vex_amd64.h")
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: generatorName}).Print(file)
}

func (m *x86) begin(name, argsType string) register {
	named := types.NewNamed(types.NewTypeName(token.NoPos, nil, argsType, nil), types.NewStruct(nil, nil), nil)
	params := types.NewTuple(types.NewParam(token.NoPos, nil, "args", types.NewPointer(named)))
	m.Function(name)
	m.Attributes(attr.NOSPLIT)
	m.Signature(gotypes.NewSignature(nil, types.NewSignatureType(nil, nil, nil, params, nil, false)))
	m.general = []reg.GPVirtual{nil}
	args := m.newRegister()
	m.Load(m.Param("args"), m.general[args])
	return args
}

func (m *x86) end() {
	m.VZEROUPPER()
	m.RET()
}

func (m *x86) comment(text string) { m.Comment(text) }
func (m *x86) label(name string)   { m.Label(name) }
func (m *x86) jump(label string)   { m.JMP(operand.LabelRef(label)) }

func (m *x86) jumpIf(x register, holds comparison, y integer, label string) {
	m.CMPQ(m.general[x], m.integer(y))
	m.branch(holds, label)
}

func (m *x86) countDown(count register, toZero comparison, label string) {
	m.DECQ(m.general[count])
	m.branch(toZero, label)
}

func (m *x86) branch(holds comparison, label string) {
	jumps := [...]func(operand.Op){equal: m.JE, unequal: m.JNE, less: m.JL, atMost: m.JLE, atLeast: m.JGE}
	jumps[holds](operand.LabelRef(label))
}

func (m *x86) newRegister() register {
	m.general = append(m.general, m.GP64())
	return register(len(m.general) - 1)
}

func (m *x86) set(dst register, src integer) {
	switch n, isConstant := src.(int); {
	case !isConstant:
		m.MOVQ(m.integer(src), m.general[dst])
	case n == 0:
		m.XORL(m.general[dst].As32(), m.general[dst].As32())
	default:
		m.MOVQ(operand.U32(n), m.general[dst])
	}
}

func (m *x86) setUint32(dst register, src address)  { m.MOVL(m.memory(src), m.general[dst].As32()) }
func (m *x86) save(dst address, src register)       { m.MOVQ(m.general[src], m.memory(dst)) }
func (m *x86) saveUint32(dst address, src register) { m.MOVL(m.general[src].As32(), m.memory(dst)) }
func (m *x86) increase(dst register, by integer)    { m.ADDQ(m.integer(by), m.general[dst]) }
func (m *x86) decrease(dst register, by integer)    { m.SUBQ(m.integer(by), m.general[dst]) }
func (m *x86) toggle(dst register, bits integer)    { m.XORQ(m.integer(bits), m.general[dst]) }

func (m *x86) multiplyBy(dst register, factor integer) {
	if _, isConstant := factor.(int); isConstant {
		m.IMUL3Q(m.integer(factor), m.general[dst], m.general[dst])
		return
	}
	m.IMULQ(m.integer(factor), m.general[dst])
}

func (m *x86) countIfAny(count register, src address, spare vector) {
	found := m.newRegister()
	m.set(found, 0)
	m.VMOVDQU(m.memory(src), m.half(spare))
	m.VPTEST(m.half(spare), m.half(spare))
	m.SETNE(m.general[found].As8())
	m.increase(count, found)
}

func (m *x86) prefetch(level cacheLevel, line address) {
	if level == level1 {
		m.PREFETCHT0(m.memory(line))
	} else {
		m.PREFETCHT1(m.memory(line))
	}
}

func (m *x86) integer(x integer) operand.Op {
	switch x := x.(type) {
	case register:
		return m.general[x]
	case address:
		return m.memory(x)
	}
	// An instruction reads an immediate byte as signed.
	n := x.(int)
	if n > math.MaxInt8 {
		return operand.U32(n)
	}
	return operand.U8(n)
}

func (m *x86) memory(a address) operand.Mem {
	mem := operand.Mem{Symbol: operand.Symbol{Name: a.symbol}, Disp: a.offset, Base: m.general[a.base]}
	if a.index != 0 {
		mem = mem.Idx(m.general[a.index], uint8(a.scale))
	}
	return mem
}
