package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// checkDecimal holds the fast path to strconv, and reports whether it took the cell.
func checkDecimal(t *testing.T, cell string) bool {
	text := cell + "\n" + strings.Repeat("7", slack)
	var short [1]float64
	if n, end := scanShort(short[:], text, 0, ',', '.'); n > 0 {
		want, err := strconv.ParseFloat(text[:end-1], 64)
		if err != nil || math.Float64bits(short[0]) != math.Float64bits(want) {
			t.Fatalf("%q: the short path gives %v; want %v, %v", text[:end-1], short[0], want, err)
		}
	}
	got, end, ok := scanDecimal(text, 0, '.')
	if !ok {
		return false
	}
	if want, err := strconv.ParseFloat(text[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v; want %v, %v", text[:end], got, want, err)
	}
	return true
}

func TestScanDecimalRoundsCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const trials = 100_000
	taken := 0
	for range trials {
		x := random.NormFloat64() * math.Pow10(random.IntN(12)-6)
		if checkDecimal(t, strconv.FormatFloat(x, "feg"[random.IntN(3)], random.IntN(20)-1, 64)) {
			taken++
		}
		// Exactly between two floats, and just to either side.
		whole := 1<<52 + random.Int64N(1<<52)
		checkDecimal(t, fmt.Sprint(whole, []string{".5", ".499", ".501"}[random.IntN(3)]))
		checkDecimal(t, fmt.Sprintf("%de-%02d", random.Uint64N(1e19), random.IntN(30)))
	}
	if taken < trials*3/4 {
		t.Errorf("the fast path took only %d of %d numbers", taken, trials)
	}
}

func FuzzScanDecimal(f *testing.F) {
	for _, cell := range []string{
		"-0", "0.1", "5.", "1234567", "12345678", "1.2.3", "1234567.", "-.5", "-", ".", "-.", "1-", "1\xff",
		"9007199254740993", "9999999999999999999", "1.5e-07", "0.000000000000000000000000",
	} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) { checkDecimal(t, cell) })
}
