package main

import (
	"go/token"
	"go/types"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A generator writes one instruction set's kernels. Avo allocates the general
// registers; vector registers are handed out in order, so a tile reads as one.
type generator struct {
	*build.Context
	isa

	argsType string
	args     reg.Register
	used     int // vector registers
}

// width returns the float64s in a vector, which is also the rows in a tile.
func (g *generator) width() int { return g.vectorBytes / 8 }

func (g *generator) wide() bool { return g.vectorBytes == 64 }

// kernel writes a function of one pointer to argsType, and returns its name.
func (g *generator) kernel(name, argsType string, body func()) string {
	name += g.name
	named := types.NewNamed(types.NewTypeName(token.NoPos, nil, argsType, nil), types.NewStruct(nil, nil), nil)
	params := types.NewTuple(types.NewParam(token.NoPos, nil, "args", types.NewPointer(named)))
	g.Function(name)
	g.Attributes(attr.NOSPLIT)
	g.Signature(gotypes.NewSignature(nil, types.NewSignatureType(nil, nil, nil, params, nil, false)))

	g.argsType, g.used = argsType, 0
	g.args = g.Load(g.Param("args"), g.GP64())
	body()
	g.VZEROUPPER()
	g.RET()
	return name
}

// field addresses a field of the arguments, by its name in go_asm.h.
func (g *generator) field(name string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: g.argsType + "_" + name}, Base: g.args}
}

// element addresses one eight-byte element of an array field.
func (g *generator) element(name string, i int) operand.Mem { return g.field(name).Offset(8 * i) }

// get copies src to a new general register.
func (g *generator) get(src operand.Op) reg.GPVirtual {
	r := g.GP64()
	g.MOVQ(src, r)
	return r
}

func (g *generator) zeroed() reg.GPVirtual {
	r := g.GP64()
	g.XORL(r.As32(), r.As32())
	return r
}

func (g *generator) vector() reg.VecPhysical {
	if g.used == g.registers {
		panic("out of vector registers")
	}
	size := reg.S256
	if g.wide() {
		size = reg.S512
	}
	g.used++
	return reg.Vector.Lookup(reg.Index(g.used-1), size).(reg.VecPhysical)
}

func (g *generator) vectors(n int) []reg.VecPhysical {
	return each(n, func(int) reg.VecPhysical { return g.vector() })
}

// sums returns a tile of cleared registers.
func (g *generator) sums(rows, cols int) [][]reg.VecPhysical {
	g.Comment("Clear the sums.")
	return each(rows, func(int) []reg.VecPhysical {
		row := g.vectors(cols)
		for _, v := range row {
			g.VXORPD(v, v, v)
		}
		return row
	})
}

// half returns the lower half of a vector.
func (g *generator) half(v reg.VecPhysical) reg.Register {
	if g.wide() {
		return v.AsY()
	}
	return v.AsX()
}

// repeat writes a loop that runs count times, and leaves count at zero.
func (g *generator) repeat(label string, count reg.Register, body func()) {
	g.Label(label)
	body()
	g.DECQ(count)
	g.JNZ(operand.LabelRef(label))
}

// unroll goes before repeat, and does all but the last few rounds, n at a time.
func (g *generator) unroll(n int, label string, count reg.Register, body func()) {
	g.CMPQ(count, imm(n))
	g.JLE(operand.LabelRef(label))
	g.Label("unrolled")
	for range n {
		body()
	}
	g.SUBQ(imm(n), count)
	g.CMPQ(count, imm(n))
	g.JG(operand.LabelRef("unrolled"))
}

// mem addresses base + n·index, for n from 0 to 2.
func mem(base, index reg.Register, n int) operand.Mem {
	if n == 0 {
		return operand.Mem{Base: base}
	}
	return operand.Mem{Base: base, Index: index, Scale: uint8(n)}
}

func imm(n int) operand.Constant { return operand.Imm(uint64(n)) }

// A kind is a stored element type.
type kind struct {
	name string
	size int
}

var kinds = []kind{{"Float64", 8}, {"Float32", 4}, {"Float16", 2}, {"Uint8", 1}}

// widen loads one vector of float64 from elements of the given kind.
func (g *generator) widen(k kind, src operand.Mem, v reg.VecPhysical) {
	switch {
	case k.size == 8:
		g.VMOVUPD(src, v)
	case k.size == 4:
		g.VCVTPS2PD(src, v)
	case k.size == 2:
		g.VCVTPH2PS(src, g.half(v))
		g.VCVTPS2PD(g.half(v), v)
	case g.wide():
		g.VPMOVZXBQ(src, v)
		g.VCVTQQ2PD(v, v)
	default:
		g.VPMOVZXBD(src, g.half(v))
		g.VCVTDQ2PD(g.half(v), v)
	}
}
