//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Every tile is four rows by up to three strips, and a strip is two vectors.
// V0 to V23 hold the sums, six to a row; V24 to V29 hold a row of B; V30 holds
// one element of A in every lane. contract.go states what each kernel does.

// Go's assembler lacks these instructions, so the tiles are written with
// register numbers. The encodings are from the Arm Architecture Reference Manual.
#define ENCODE(bits, m, n, d) WORD $(bits | (m<<16) | (n<<5) | d)
#define VZERO(d)            ENCODE(0x6f00e400, 0, 0, d) // movi   d.2d, #0
#define FMLA_2D(m, n, d)    ENCODE(0x4e60cc00, m, n, d) // fmla   d.2d, n.2d, m.2d
#define FMUL_2D(m, n, d)    ENCODE(0x6e60dc00, m, n, d) // fmul   d.2d, n.2d, m.2d
#define ADD_4S(m, n, d)     ENCODE(0x4ea08400, m, n, d) // add    d.4s, n.4s, m.4s
#define UDOT_4S(m, n, d)    ENCODE(0x6e809400, m, n, d) // udot   d.4s, n.16b, m.16b
#define MUL_8H(m, n, d)     ENCODE(0x4e609c00, m, n, d) // mul    d.8h, n.8h, m.8h
#define UADALP_4S(n, d)     ENCODE(0x6e606800, 0, n, d) // uadalp d.4s, n.8h
#define STORE_PAIR(v, w, r) WORD $(0xad000000 | (w<<10) | (r<<5) | v) // stp qv, qw, [xr]

// STRIPSn applies DO to each of the first n strips of a row: to its two sums,
// its two vectors of B, and its pointer.
#define STRIPS1(DO, s0, s1, s2, s3, s4, s5) DO(s0, s1, 24, 25, R1)
#define STRIPS2(DO, s0, s1, s2, s3, s4, s5) STRIPS1(DO, s0, s1, s2, s3, s4, s5); DO(s2, s3, 26, 27, R2)
#define STRIPS3(DO, s0, s1, s2, s3, s4, s5) STRIPS2(DO, s0, s1, s2, s3, s4, s5); DO(s4, s5, 28, 29, R3)

// ROWS runs START on each row's pointer into A, and then DO on its strips.
#define ROWS(STRIPS, START, DO) \
	START(R4); STRIPS(DO, 0, 1, 2, 3, 4, 5); \
	START(R5); STRIPS(DO, 6, 7, 8, 9, 10, 11); \
	START(R6); STRIPS(DO, 12, 13, 14, 15, 16, 17); \
	START(R7); STRIPS(DO, 18, 19, 20, 21, 22, 23)

#define NOTHING(a) NOP
#define CLEAR(s, t, b, c, p) VZERO(s); VZERO(t)

// POINT_AT_STRIPS sets R1, R2 and R3 from two fields of the arguments.
#define POINT_AT_STRIPS(first, distance) \
	MOVD first(R0), R1; \
	MOVD distance(R0), R8; \
	ADD  R8, R1, R2; \
	ADD  R8, R2, R3

// The float64 tile.

#define LOAD_B1 VLD1.P (R1)(R9), [V24.D2, V25.D2]
#define LOAD_B2 LOAD_B1; VLD1.P (R2)(R9), [V26.D2, V27.D2]
#define LOAD_B3 LOAD_B2; VLD1.P (R3)(R9), [V28.D2, V29.D2]
#define LOAD_A(a) VLD1R.P (a)(R10), [V30.D2]
#define ADD_PRODUCTS(s, t, b, c, p) FMLA_2D(b, 30, s); FMLA_2D(c, 30, t)

#define COUNT_ROW(a) SUBS $1, R11; BLT done
#define STORE(s, t, p) MOVD p, R8; STORE_PAIR(s, t, 8); ADD R9, p
#define SCALE(s, t, b, c, p) FMUL_2D(30, s, s); FMUL_2D(30, t, t)
#define OVERWRITE(s, t, b, c, p) STORE(s, t, p)
#define UPDATE(s, t, b, c, p) \
	VLD1 (p), [V24.D2, V25.D2]; \
	FMLA_2D(24, 31, s); \
	FMLA_2D(25, 31, t); \
	STORE(s, t, p)

#define MULTIPLY(STRIPS, LOAD_B) \
	MOVD args+0(FP), R0; \
	POINT_AT_STRIPS(multiplyArgs_b, multiplyArgs_bStrip); \
	MOVD multiplyArgs_a(R0), R4; \
	LDP  (multiplyArgs_aLanes+8)(R0), (R5, R6); \
	MOVD (multiplyArgs_aLanes+24)(R0), R7; \
	ADD  R4, R5; \
	ADD  R4, R6; \
	ADD  R4, R7; \
	MOVD multiplyArgs_bStep(R0), R9; \
	MOVD multiplyArgs_aStep(R0), R10; \
	MOVD multiplyArgs_depth(R0), R11; \
	ROWS(STRIPS, NOTHING, CLEAR); \
step: \
	LOAD_B; \
	ROWS(STRIPS, LOAD_A, ADD_PRODUCTS); \
	SUBS $1, R11; \
	BNE  step; \
	POINT_AT_STRIPS(multiplyArgs_c, multiplyArgs_cStrip); \
	MOVD multiplyArgs_cStep(R0), R9; \
	MOVD multiplyArgs_rows(R0), R11; \
	MOVD multiplyArgs_alpha(R0), R12; \
	MOVD multiplyArgs_beta(R0), R13; \
	VDUP R12, V30.D2; \
	VDUP R13, V31.D2; \
	ROWS(STRIPS, NOTHING, SCALE); \
	LSL  $1, R13; \
	CBZ  R13, overwrite; \
	ROWS(STRIPS, COUNT_ROW, UPDATE); \
	RET; \
overwrite: \
	ROWS(STRIPS, COUNT_ROW, OVERWRITE); \
done: \
	RET

TEXT ·multiply4x4NEON(SB), NOSPLIT, $0-8
	MULTIPLY(STRIPS1, LOAD_B1)

TEXT ·multiply4x8NEON(SB), NOSPLIT, $0-8
	MULTIPLY(STRIPS2, LOAD_B2)

TEXT ·multiply4x12NEON(SB), NOSPLIT, $0-8
	MULTIPLY(STRIPS3, LOAD_B3)

// The integer tiles. R9 is the offset of the group at hand.

#define GROUP_B1 ADD R9, R1, R8; VLD1 (R8), [V24.S4, V25.S4]
#define GROUP_B2 GROUP_B1; ADD R9, R2, R8; VLD1 (R8), [V26.S4, V27.S4]
#define GROUP_B3 GROUP_B2; ADD R9, R3, R8; VLD1 (R8), [V28.S4, V29.S4]
#define NEXT_LANE(a) VLD1R.P 4(R8), [V30.S4]

#define DOT_BYTES(s, t, b, c, p) UDOT_4S(b, 30, s); UDOT_4S(c, 30, t)

// Without UDOT, bytes are widened: their products fit 16 bits.
#define DOT_WORDS(s, t, b, c, p) \
	MUL_8H(b, 30, 31); \
	UADALP_4S(31, s); \
	MUL_8H(c, 30, 31); \
	UADALP_4S(31, t)

#define ADD_TO_C(s, t, b, c, p) \
	VLD1 (p), [V24.S4, V25.S4]; \
	ADD_4S(s, 24, 24); \
	ADD_4S(t, 25, 25); \
	VST1.P [V24.S4, V25.S4], 32(p)

#define MULTIPLY_BYTES(STRIPS, GROUP_B, DOT) \
	MOVD args+0(FP), R0; \
	POINT_AT_STRIPS(byteMultiplyArgs_b, byteMultiplyArgs_bStrip); \
	MOVD byteMultiplyArgs_a(R0), R4; \
	MOVD byteMultiplyArgs_list(R0), R10; \
	MOVD byteMultiplyArgs_count(R0), R11; \
	ROWS(STRIPS, NOTHING, CLEAR); \
group: \
	MOVWU.P 4(R10), R9; \
	GROUP_B; \
	ADD  R9, R4, R8; \
	ROWS(STRIPS, NEXT_LANE, DOT); \
	SUBS $1, R11; \
	BNE  group; \
	POINT_AT_STRIPS(byteMultiplyArgs_c, byteMultiplyArgs_cStrip); \
	ROWS(STRIPS, NOTHING, ADD_TO_C); \
	RET

TEXT ·multiplyBytes4x8NEON(SB), NOSPLIT, $0-8
	MULTIPLY_BYTES(STRIPS1, GROUP_B1, DOT_BYTES)

TEXT ·multiplyBytes4x16NEON(SB), NOSPLIT, $0-8
	MULTIPLY_BYTES(STRIPS2, GROUP_B2, DOT_BYTES)

TEXT ·multiplyBytes4x24NEON(SB), NOSPLIT, $0-8
	MULTIPLY_BYTES(STRIPS3, GROUP_B3, DOT_BYTES)

TEXT ·multiplyWords4x8NEON(SB), NOSPLIT, $0-8
	MULTIPLY_BYTES(STRIPS1, GROUP_B1, DOT_WORDS)

TEXT ·multiplyWords4x16NEON(SB), NOSPLIT, $0-8
	MULTIPLY_BYTES(STRIPS2, GROUP_B2, DOT_WORDS)

TEXT ·multiplyWords4x24NEON(SB), NOSPLIT, $0-8
	MULTIPLY_BYTES(STRIPS3, GROUP_B3, DOT_WORDS)

// Packing. GATHER loads eight columns from each row of a group.
// ST4 interleaves V0 to V3; zeros widen bytes to words.

#define GATHER_BYTES \
	VLD1.P (R8)(R3), [V0.B8]; \
	VLD1.P (R8)(R3), [V1.B8]; \
	VLD1.P (R8)(R3), [V2.B8]; \
	VLD1.P (R8)(R3), [V3.B8]

#define GATHER_WORDS \
	VLD1.P (R8)(R3), [V0.B8]; \
	VLD1.P (R8)(R3), [V2.B8]

#define INTERLEAVE(GATHER, rows) \
	MOVD args+0(FP), R0; \
	MOVD interleaveArgs_src(R0), R1; \
	MOVD interleaveArgs_dst(R0), R2; \
	MOVD interleaveArgs_srcRow(R0), R3; \
	MOVD interleaveArgs_dstStrip(R0), R4; \
	MOVD interleaveArgs_groups(R0), R5; \
	MOVD $rows, R10; \
	VZERO(1); \
	VZERO(3); \
group: \
	MOVD interleaveArgs_strips(R0), R6; \
	MOVD R1, R7; \
	MOVD R2, R9; \
strip: \
	MOVD R7, R8; \
	GATHER; \
	VST4 [V0.B8, V1.B8, V2.B8, V3.B8], (R9); \
	ADD  $8, R7; \
	ADD  R4, R9; \
	SUBS $1, R6; \
	BNE  strip; \
	MADD R3, R1, R10, R1; \
	ADD  $32, R2; \
	SUBS $1, R5; \
	BNE  group; \
	RET

TEXT ·interleaveBytesNEON(SB), NOSPLIT, $0-8
	INTERLEAVE(GATHER_BYTES, 4)

TEXT ·interleaveWordsNEON(SB), NOSPLIT, $0-8
	INTERLEAVE(GATHER_WORDS, 2)

// Row totals.

TEXT ·totalNEON(SB), NOSPLIT, $0-8
	MOVD args+0(FP), R0
	MOVD totalArgs_src(R0), R1
	MOVD totalArgs_dst(R0), R2
	MOVD totalArgs_groups(R0), R3
	MOVD totalArgs_srcRow(R0), R4
	MOVD totalArgs_dstRow(R0), R5
	MOVD totalArgs_groupStep(R0), R6
	MOVD totalArgs_rows(R0), R7

row:
	MOVWU (R3), R8
	MADD  R5, R2, R8, R8
	MOVD  R1, R9
	MOVD  totalArgs_strips(R0), R10

strip:
	VLD1.P  8(R9), [V0.B8]
	VLD1    (R8), [V1.S4, V2.S4]
	VUXTL   V0.B8, V0.H8
	VUADDW  V0.H4, V1.S4, V1.S4
	VUADDW2 V0.H8, V2.S4, V2.S4
	VST1.P  [V1.S4, V2.S4], 32(R8)
	SUBS    $1, R10
	BNE     strip
	ADD     R4, R1
	ADD     R6, R3
	SUBS    $1, R7
	BNE     row
	RET
