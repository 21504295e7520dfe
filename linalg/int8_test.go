package linalg_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
)

func TestSignedByteSumsEqualGonums(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, shape := range [][2]int{{1, 1}, {2, 17}, {3, 48}, {7, 5}, {64, 64}, {1031, 53}, {9, 1001}} {
			random := seeded(shape[0])
			checkByteSums(t, []linalg.Engine{e}, random, integers[int8](random, shape[0], shape[1]))
		}
	})
}

func TestSignedByteGramDoesNotOverflow(t *testing.T) {
	const rows = 100_001
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		gram := linalg.NewDense(2, 2)
		e.Gram(gram, linalg.Upper, linalg.NewView(slices.Repeat([]int8{127, -128}, rows), rows, 2))
		if want := []float64{127 * 127 * rows, -127 * 128 * rows, 0, 128 * 128 * rows}; !floats.Same(gram.Data, want) {
			t.Errorf("got %v, want %v", gram.Data, want)
		}
	})
}

func TestRowBufferKeepsSignedAndUnsignedBytesApart(t *testing.T) {
	var buffer linalg.RowBuffer
	buffer.Append(linalg.NewView([]int8{-1, 2}, 1, 2), []int{0})
	if v := buffer.View(); !v.IsBytes() || v.IsUnsignedBytes() {
		t.Error("int8 did not keep its type")
	}
	buffer.Append(linalg.NewView([]uint8{255, 3}, 1, 2), []int{0})
	if got, want := buffer.View().Clone().Data, []float64{-1, 2, 255, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
