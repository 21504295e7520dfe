package main

import "strings"

// An encoding is a NEON instruction that Go's assembler lacks, with zeros for its registers.
// The bits are from the Arm Architecture Reference Manual, and a test checks them with LLVM.
type encoding struct {
	bits     uint32
	spelling string
}

var (
	fcvtlHalf  = encoding{0x0e217800, "fcvtl v%d.4s, v%d.4h"}
	fcvtl      = encoding{0x0e617800, "fcvtl v%d.2d, v%d.2s"}
	fcvtl2     = encoding{0x4e617800, "fcvtl2 v%d.2d, v%d.4s"}
	fcvtn      = encoding{0x0e616800, "fcvtn v%d.2s, v%d.2d"}
	fcvtn2     = encoding{0x4e616800, "fcvtn2 v%d.4s, v%d.2d"}
	sxtl       = encoding{0x0f20a400, "sxtl v%d.2d, v%d.2s"}
	sxtl2      = encoding{0x4f20a400, "sxtl2 v%d.2d, v%d.4s"}
	sxtlBytes  = encoding{0x0f08a400, "sxtl v%d.8h, v%d.8b"}
	sxtlWords  = encoding{0x0f10a400, "sxtl v%d.4s, v%d.4h"}
	sxtl2Words = encoding{0x4f10a400, "sxtl2 v%d.4s, v%d.8h"}
	mulWords   = encoding{0x4e609c00, "mul v%d.8h, v%d.8h, v%d.8h"}
	uadalp     = encoding{0x6e606800, "uadalp v%d.4s, v%d.8h"}
	udotByLane = encoding{0x6f80e000, "udot v%d.4s, v%d.16b, v%d.4b[0]"}
)

// A floatOp is an encoding for float32, which one bit turns into that for float64.
type floatOp encoding

const (
	oneSource  = " v%d.4s, v%d.4s"
	twoSources = oneSource + ", v%d.4s"
	byLane     = oneSource + ", v%d.s[0]"
)

var (
	fsqrt      = floatOp{0x6ea1f800, "fsqrt" + oneSource}
	scvtf      = floatOp{0x4e21d800, "scvtf" + oneSource}
	fadd       = floatOp{0x4e20d400, "fadd" + twoSources}
	faddp      = floatOp{0x6e20d400, "faddp" + twoSources}
	fsub       = floatOp{0x4ea0d400, "fsub" + twoSources}
	fdiv       = floatOp{0x6e20fc00, "fdiv" + twoSources}
	fmax       = floatOp{0x4e20f400, "fmax" + twoSources}
	fmin       = floatOp{0x4ea0f400, "fmin" + twoSources}
	fcmgt      = floatOp{0x6ea0e400, "fcmgt" + twoSources}
	fmul       = floatOp{0x6e20dc00, "fmul" + twoSources}
	fmla       = floatOp{0x4e20cc00, "fmla" + twoSources}
	fmls       = floatOp{0x4ea0cc00, "fmls" + twoSources}
	fmulByLane = floatOp{0x4f809000, "fmul" + byLane}
	fmlaByLane = floatOp{0x4f801000, "fmla" + byLane}
	fmlsByLane = floatOp{0x4f805000, "fmls" + byLane}
)

func (op floatOp) on(e element) encoding {
	if e == float32s {
		return encoding(op)
	}
	return encoding{op.bits | 1<<22, strings.NewReplacer(".4s", ".2d", ".s[", ".d[").Replace(op.spelling)}
}
