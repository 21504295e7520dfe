package linalg_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mnistridge/mnistridge/linalg"
)

// sparseBytes returns bytes of which about one in every is not zero.
func sparseBytes(random *rand.Rand, rows, cols, every int) linalg.View {
	data := make([]uint8, rows*cols)
	for i := range data {
		if random.IntN(every) == 0 {
			data[i] = uint8(random.Uint32())
		}
	}
	return linalg.NewView(data, rows, cols)
}

type fataler interface{ Fatalf(string, ...any) }

// checkByteSums compares both ways of summing bytes with gonum, bit for bit.
func checkByteSums(t fataler, engines []linalg.Engine, random *rand.Rand, x linalg.View) {
	const classes = 3
	rows, cols := x.Dims()
	groups, oneHot := make([]int32, rows), mat.NewDense(rows, classes, nil)
	for i := range groups {
		groups[i] = random.Int32N(classes)
		oneHot.Set(i, int(groups[i]), 1)
	}
	wide := elements(x)
	gram, totals := product(wide.T(), wide), product(oneHot.T(), wide)
	for n, e := range engines {
		half := halves[(n+rows)%2]
		want := linalg.NewDense(cols, cols)
		setHalf(want, half, gram)
		got := linalg.NewDense(cols, cols)
		gotTotals, alone := linalg.NewDense(classes, cols), linalg.NewDense(classes, cols)
		e.AddByteSums(got, half, gotTotals, x, groups)
		e.AddRows(alone, x, groups)
		sameTotals := mat.Equal(asGonum(gotTotals), totals) && mat.Equal(asGonum(alone), totals)
		if !slices.Equal(got.Data, want.Data) || !sameTotals {
			t.Fatalf("%d×%d on %s with %d threads differs from gonum", rows, cols, e.Kernels().Name(), e.Threads)
		}
	}
}

func TestByteSumsEqualGonums(t *testing.T) {
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		rapid.Check(t, func(t *rapid.T) {
			random := seeded(rapid.Int().Draw(t, "seed"))
			x := sparseBytes(random, size(t, "rows")*3-2, size(t, "cols")/2+1,
				rapid.SampledFrom([]int{1, 5, 100}).Draw(t, "every"))
			checkByteSums(t, []linalg.Engine{e}, random, x)
		})
	})
}

func TestLargeByteSumsEqualGonums(t *testing.T) {
	skipLarge(t)
	var engines []linalg.Engine
	eachEngine(t, func(_ *testing.T, e linalg.Engine) {
		for _, e.Threads = range []int{1, 2, 5} {
			engines = append(engines, e)
		}
	})
	for _, s := range [][3]int{{100_003, 37, 1}, {1301, 1001, 1}, {300, 2011, 30}} {
		random := seeded(s[0])
		checkByteSums(t, engines, random, sparseBytes(random, s[0], s[1], s[2]))
	}
}

// These are the bytes that push an int32 furthest, in each direction.
func TestByteGramDoesNotOverflow(t *testing.T) {
	const rows = 400_000
	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		for _, e.Threads = range []int{1, 2} {
			gram := linalg.NewDense(3, 3)
			e.Gram(gram, linalg.Upper, linalg.NewView(bytes.Repeat([]byte{255, 255, 0}, rows), rows, 3))
			const full = 26_010_000_000
			if want := []float64{full, full, 0, 0, full, 0, 0, 0, 0}; !floats.Same(gram.Data, want) {
				t.Errorf("got %v, want %v", gram.Data, want)
			}
		}
	})
}
