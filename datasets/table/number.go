package table

import (
	"math"
	"math/bits"
)

const eachByte = 0x0101010101010101

// word loads the eight bytes at pos, the first one lowest.
func word(text string, pos int) uint64 {
	b := text[pos : pos+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// leadingDigits counts the digits at the start of a word, and returns their
// values in its highest bytes.
func leadingDigits(w uint64) (digits uint64, n int) {
	w ^= '0' * eachByte
	n = bits.TrailingZeros64((w|(w+0x76*eachByte))&(0x80*eachByte)) / 8
	return w << uint(64-8*n), n
}

// scanBytes fills dst with the cells at pos for as long as they are plain
// integers in 0..255 followed by the delimiter. The text must have [slack].
func scanBytes(dst []uint8, text string, pos int, delimiter byte) (n, end int) {
	const eachPair = 0x0001000100010001
	fourZeros := ('0' | uint64(delimiter)<<8) * eachPair
	for n < len(dst) {
		w := word(text, pos)
		if x := w ^ fourZeros; (x|(x+6*eachPair))&(0xfff0*eachPair) == 0 && n+4 <= len(dst) {
			// Four cells of one digit each.
			four := dst[n : n+4]
			four[0], four[1], four[2], four[3] = uint8(x), uint8(x>>16), uint8(x>>32), uint8(x>>48)
			n, pos = n+4, pos+8
			continue
		}
		digits, size := leadingDigits(w)
		value := digits>>40&0xff*100 + digits>>48&0xff*10 + digits>>56
		if uint(size-1) > 2 || value > math.MaxUint8 || text[pos+size] != delimiter {
			break
		}
		dst[n] = uint8(value)
		n, pos = n+1, pos+size+1
	}
	return n, pos
}

// cellEnds marks the top bit of a word's first byte that is a delimiter or a newline. It may mark later ones too.
func cellEnds(w uint64, delimiter byte) uint64 {
	isDelimiter, isNewline := w^uint64(delimiter)*eachByte, w^'\n'*eachByte
	return ((isDelimiter-eachByte)&^isDelimiter | (isNewline-eachByte)&^isNewline) & (0x80 * eachByte)
}

// scanShort fills dst with the cells at pos, to the end of the row, for as long as they are decimals of at most
// seven characters. Most cells are so short, and their lengths vary at random, so it takes no branch on them.
// It finds where a cell ends before it reads the digits, so the next cell need not wait for those.
// The text must have [slack].
func scanShort(dst []float64, text string, pos int, delimiter, point byte) (n, end int) {
	for n < len(dst) {
		w := word(text, pos)
		ends := cellEnds(w, delimiter)
		length := uint(bits.TrailingZeros64(ends)) / 8
		negative := isZero(uint8(w) ^ '-')
		characters := length - uint(negative)

		// With the characters in the highest bytes, the rest are leading zeros.
		w = (w ^ '0'*eachByte) >> (8 * negative & 63) << ((64 - 8*characters) & 63)
		others := (w | (w + 0x76*eachByte)) & (0x80 * eachByte) // marks the bytes that are no digits
		at := others >> 7
		hasPoint := (others | -others) >> 63
		isPlain := others&(others-1) == 0 && w&(at*0xff) == at*uint64(point^'0')
		if ends == 0 || !isPlain || characters <= uint(hasPoint) {
			break
		}
		whole := at - hasPoint
		digits := (w&whole)<<8 | w&^(whole|at*0xff)
		x := float64(int64(eightDigits(digits))) / powersOfTen[(64-bits.TrailingZeros64(others))/8&7] // both are exact
		dst[n] = math.Float64frombits(math.Float64bits(x) | negative<<63)
		n, pos = n+1, pos+int(length)+1
		if text[pos-1] == '\n' {
			break
		}
	}
	return n, pos
}

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// isZero returns 1 or 0.
func isZero(c byte) uint64 { return (uint64(c) - 1) >> 63 }

// eightDigits returns the number whose digits are the bytes of a word, the highest digit in the lowest byte.
func eightDigits(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return digits * (10000<<32 + 1) >> 32
}

// scanDecimal reads the number at pos, if it is one that [exactDecimal] can
// round. The text must have [slack].
func scanDecimal(text string, pos int, point byte) (x float64, end int, ok bool) {
	var negative uint64
	if text[pos] == '-' {
		negative = 1
	}
	pos += int(negative)

	var mantissa uint64
	start := pos
	for ; text[pos]-'0' <= 9; pos++ {
		mantissa = mantissa*10 + uint64(text[pos]-'0')
	}
	if pos == start || pos-start > 19 {
		return 0, 0, false
	}
	exponent := 0
	if text[pos] == point {
		pos++
		for n := 8; n == 8; {
			var digits uint64
			digits, n = leadingDigits(word(text, pos))
			if mantissa >= powersOfFive[19-n]<<(19-n) {
				return 0, 0, false
			}
			mantissa = mantissa*powersOfFive[n]<<n + eightDigits(digits)
			pos, exponent = pos+n, exponent-n
		}
	}
	if text[pos]|0x20 == 'e' {
		sign, tens, units := text[pos+1], text[pos+2]-'0', text[pos+3]-'0'
		if sign != '+' && sign != '-' || tens > 9 || units > 9 {
			return 0, 0, false
		}
		exponent += (',' - int(sign)) * int(10*tens+units) // ',' lies between '+' and '-'
		pos += 4
	}
	x, ok = exactDecimal(mantissa, exponent)
	return math.Float64frombits(math.Float64bits(x) | negative<<63), pos, ok
}

// The powers of five that fit in 63 bits.
var powersOfFive = [...]uint64{
	1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
	1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625,
	19073486328125, 95367431640625, 476837158203125, 2384185791015625, 11920928955078125,
	59604644775390625, 298023223876953125, 1490116119384765625, 7450580596923828125,
}

// exactDecimal rounds mantissa·10^exponent correctly, for exponents in -27..0.
func exactDecimal(mantissa uint64, exponent int) (float64, bool) {
	k := -exponent
	if uint(k) >= uint(len(powersOfFive)) {
		return 0, false
	}
	five := powersOfFive[k]
	// Both operands are exact here. Testing k first keeps the branch predictable
	// for numbers printed in full, whose mantissas fall on either side of 2⁵³.
	if k < 14 && mantissa < 1<<53 {
		return float64(int64(mantissa)) / float64(int64(five)) * powerOfTwo(-k), true
	}
	// Divide to 62 or 63 bits. With the remainder kept in the lowest, the
	// conversion is the only rounding.
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(five)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, five<<down)
	return float64(int64(quotient|min(remainder, 1))) * powerOfTwo(down-up-62-k), true
}

func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(1023+n) << 52) }
