// Go's assembler gives VPDPBUSD only its EVEX form, which faults on a CPU that
// has AVX-VNNI but not AVX-512. This is VEX.256.66.0F38.W0 50 /r.
// The arguments are the numbers of Y registers.
#define VPDPBUSD_VEX(signed, unsigned, sum) \
	BYTE $0xc4; \
	BYTE $(0xe2 ^ ((sum>>3)<<7) ^ ((signed>>3)<<5)); \
	BYTE $(0x7d ^ (unsigned<<3)); \
	BYTE $0x50; \
	BYTE $(0xc0 | ((sum&7)<<3) | (signed&7))
