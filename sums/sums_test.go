package sums_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/internal/monomial"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

var engine linalg.Engine

// centred returns all that sums say about the centre: the upper half of the Gram
// matrix, the cross sums and the outputs.
func centred(s *sums.Sums) (all []dd.Float) {
	size := len(s.Shift)
	gram := ddmat.New(size, size, true)
	s.GramAbout(engine, gram, s.Mean(0), false)
	cross, outputs := s.CrossAbout(engine, s.Centre())
	for n, m := range []ddmat.Matrix{gram, cross, outputs} {
		for i := range m.Hi.Rows {
			for j := range m.Hi.Cols {
				if n > 0 || j >= i {
					all = append(all, m.At(i, j))
				}
			}
		}
	}
	return all
}

func wantNear(t *testing.T, name string, got, want *sums.Sums, tolerance float64) {
	t.Helper()
	a, b := centred(got), centred(want)
	if len(a) != len(b) || !slices.Equal(got.Classes, want.Classes) || got.Schema.Rows != want.Schema.Rows {
		t.Fatalf("%s: %d rows in %v, want %d in %v", name, got.Schema.Rows, got.Classes, want.Schema.Rows, want.Classes)
	}
	var worst, largest float64
	for i := range a {
		worst, largest = max(worst, math.Abs(a[i].Sub(b[i]).Hi)), max(largest, math.Abs(b[i].Hi))
	}
	if !(worst <= tolerance*largest) {
		t.Errorf("%s: the sums differ by %.1e", name, worst/largest)
	}
}

func pixels(seed, rows int, labels ...string) *datasets.Memory {
	x, _ := fixture.Clouds(seed, rows, 9, 1)
	data := make([]uint8, len(x.Data))
	for i, cell := range x.Data {
		data[i] = uint8(int(40 * math.Abs(cell)))
	}
	return datasets.Labelled(linalg.NewView(data, rows, 9), slices.Repeat(labels, rows/len(labels)))
}

func TestMergingEqualsSummingTogether(t *testing.T) {
	x, _ := fixture.Clouds(1, 90, 9, 3)
	y, _ := fixture.Clouds(2, 90, 2, 3)
	for i := range x.Data {
		x.Data[i], y.Data[i%len(y.Data)] = x.Data[i]+1e7, y.Data[i%len(y.Data)]+1e6
	}
	far := datasets.Labelled(x.View(), slices.Repeat([]string{"b", "d", "d"}, 30))
	targets := datasets.WithTargets(x.View(), y)
	byteTargets := datasets.WithTargets(pixels(1, 90, "a").All().X, y)
	for name, c := range map[string]struct {
		parts []datasets.Source
		exact bool
	}{
		"bytes, with a late class": {[]datasets.Source{pixels(1, 60, "10", "b"), pixels(2, 90, "b", "2", "a")}, true},
		"floats far from zero":     {[]datasets.Source{far.Pick(indices.Sequence(40)), far}, false},
		"bytes and floats": {
			parts: []datasets.Source{pixels(1, 60, "a", "b"), far.Weighted(y.Data[:90]), pixels(2, 30, "c")},
		},
		"targets": {parts: []datasets.Source{targets.Pick([]int{3, 4}), targets, byteTargets}},
	} {
		all := fixture.Must(datasets.Concat(c.parts...))
		whole := fixture.Must(sums.Of(t.Context(), all, sums.Options{Precision: sums.DoubleDouble}))
		for precision, tolerance := range map[sums.Precision]float64{sums.Float64: 1e-13, sums.DoubleDouble: 1e-27} {
			var parts []*sums.Sums
			for _, part := range c.parts {
				parts = append(parts, fixture.Must(sums.Of(t.Context(), part, sums.Options{Precision: precision})))
			}
			want := precision
			if c.exact {
				want, tolerance = sums.Exact, 0
			}
			for range 2 {
				merged := fixture.Must(sums.Merge(engine, parts...))
				wantNear(t, name, merged, whole, tolerance)
				if merged.Precision != want {
					t.Errorf("%s: the precision is %v, want %v", name, merged.Precision, want)
				}
				slices.Reverse(parts)
			}
		}
	}
}

func TestCentringABillionRowsIsExact(t *testing.T) {
	ofRow := func(label int, row ...uint8) *sums.Sums {
		data := datasets.Labelled(linalg.NewView(row, 1, len(row)), []int{label})
		return fixture.Must(sums.Of(t.Context(), data, sums.Options{}))
	}
	one, total := ofRow(0, 255, 254), ofRow(1, 255, 255)
	for range 30 {
		total = fixture.Must(sums.Merge(engine, total, total))
	}
	total = fixture.Must(sums.Merge(engine, total, one))
	want, _ := big.NewRat(1<<30, 1<<30+1).Float64()
	got := centred(total)
	if total.Precision != sums.Exact || got[0].Hi != 0 || math.Abs(got[1].Hi) > 1e-17 || got[2].Hi != want {
		t.Errorf("the centred Gram matrix is %v, want 0, 0 and %v", got[:3], want)
	}
}

// wantMoments checks that a Gram matrix was filled from moments: entries that stand for one monomial, such as
// x·x³ and x²·x², then have the same bits. Products of expanded features would round differently.
func wantMoments(t *testing.T, gram ddmat.Matrix, exponents [][]int) {
	t.Helper()
	moments := map[string]dd.Float{}
	for i, left := range exponents {
		for j := i; j < len(exponents); j++ {
			product := slices.Clone(left)
			for input, power := range exponents[j] {
				product[input] += power
			}
			monomial := fmt.Sprint(product)
			if earlier, seen := moments[monomial]; seen && earlier != gram.At(i, j) {
				t.Fatalf("the monomial with powers %s was summed twice, to %v and %v", monomial, earlier, gram.At(i, j))
			}
			moments[monomial] = gram.At(i, j)
		}
	}
}

// Moments must give what the features themselves do. Leaving out the Gram matrix
// is the one way to ask for no moments, so that is summed here by hand.
func TestMomentsEqualExpandedFeatures(t *testing.T) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		for inputs, order := range map[int]int{1: 9, 2: 7, 3: 4, 5: 3, 6: 2} {
			x, labels := fixture.Clouds(inputs, 900, inputs, 3)
			y, _ := fixture.Clouds(1, 900, 2, 3)
			weights := slices.Repeat([]float64{0.3, 0, 2}, 300)
			scaling := features.Scaling{Divisor: slices.Repeat([]float64{7}, inputs)}
			m := features.Map{Inputs: inputs, Order: order, Scaling: scaling}
			for _, data := range []*datasets.Memory{
				datasets.Labelled(x.View(), labels),
				datasets.WithTargets(x.View(), y).Weighted(weights),
			} {
				options := sums.Options{Engine: linalg.Engine{Backend: backend}, Features: &m}
				got := fixture.Must(sums.Of(t.Context(), fixture.Streamed(data, 700), options))
				wantMoments(t, got.Gram, monomial.Exponents(inputs, order)[1:])
				options.NoGram = true
				want := fixture.Must(sums.Of(t.Context(), data, options))

				expanded, weighted := ddmat.New(900, m.Size(), true), ddmat.New(900, m.Size(), true)
				m.Stages().ExpandDD(engine, expanded, x.View())
				for i := range 900 {
					weight := dd.Of(data.All().Weight(i))
					workers.Kernels(engine).ScaleAddDD(weighted.Row(i), ddvec.Vector{}, expanded.Row(i), weight)
				}
				want.Gram = ddmat.New(m.Size(), m.Size(), true)
				ddmat.MulAdd(engine, ddmat.Product{C: want.Gram, A: weighted, B: expanded, Sign: 1})
				wantNear(t, fmt.Sprint(inputs, " inputs"), got, want, 1e-29)
			}
		}
	})
}

func TestOtherColumnsOrFeaturesAreRefused(t *testing.T) {
	of := func(m features.Map, columns ...string) *sums.Sums {
		rows := fixture.Labelled(1, 9, len(columns), 2).All()
		m.Inputs = len(columns)
		data := datasets.InMemory(datasets.Schema{Columns: columns}, rows)
		return fixture.Must(sums.Of(t.Context(), data, sums.Options{Features: &m}))
	}
	for want, other := range map[string]*sums.Sums{
		"3 features":       of(features.Map{}, "a", "b", "c"),
		"same columns":     of(features.Map{}, "b", "a"),
		"scaling or order": of(features.Map{Order: 2}, "a", "b"),
	} {
		_, err := sums.Merge(engine, of(features.Map{}, "a", "b"), other)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// February's rows join January's, which are long gone.
func Example() {
	ctx := context.Background()
	sum := func(x []uint8, labels ...string) *sums.Sums {
		s, err := sums.Of(ctx, datasets.Labelled(linalg.NewView(x, len(x), 1), labels), sums.Options{})
		if err != nil {
			log.Fatal(err)
		}
		return s
	}
	both, err := sums.Merge(linalg.Engine{}, sum([]uint8{0, 1}, "low", "low"), sum([]uint8{2, 3}, "high", "high"))
	if err != nil {
		log.Fatal(err)
	}
	model, err := solvers.Ridge{Lambda: new(1.0)}.FitSums(ctx, both)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v %.4f\n", both.Precision, model.Classes(), model.Parameters().Weights.Data)
	// Output: exact [high low] [0.3333 -0.3333]
}
