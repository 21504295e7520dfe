package sums_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

func TestMergeSkipsNilParts(t *testing.T) {
	part := fixture.Must(sums.Of(t.Context(), fixture.Labelled(1, 30, 4, 3), sums.Options{}))
	wantNear(t, "nil and a part", fixture.Must(sums.Merge(engine, nil, part, nil)), part, 0)
	for _, parts := range [][]*sums.Sums{nil, {nil}, {{}}, {part, {}}} {
		if _, err := sums.Merge(engine, parts...); err == nil {
			t.Errorf("%d parts with no rows were merged", len(parts))
		}
	}
}

func TestMergeMatchesTargetsByName(t *testing.T) {
	x, _ := fixture.Clouds(1, 40, 5, 2)
	y, _ := fixture.Clouds(2, 40, 4, 2)
	// of sums the columns of y that some of the letters a to d name.
	of := func(letters string, from, to int) *sums.Sums {
		targets := linalg.NewDense(y.Rows, len(letters))
		for i := range y.Rows {
			for k, letter := range letters {
				targets.Row(i)[k] = y.At(i, int(letter-'a')) + 1000*float64(letter)
			}
		}
		rows := datasets.Block{X: x.View(), Targets: targets}.Slice(from, to)
		return fixture.Must(
			sums.Of(
				t.Context(),
				datasets.InMemory(datasets.Schema{Targets: strings.Split(letters, "")}, rows),
				sums.Options{},
			),
		)
	}
	merged := fixture.Must(sums.Merge(engine, of("abc", 0, 5), of("bca", 5, 30), of("cba", 30, 40)))
	wantNear(t, "three orders", merged, of("abc", 0, 40), 1e-25)
	if _, err := sums.Merge(engine, merged, of("abd", 0, 40)); err == nil {
		t.Error("sums of other targets were merged")
	}
}

// stored returns sums as if their Gram matrix were in a file.
func stored(s *sums.Sums) sumsfile.Stored {
	rest := *s
	rest.Gram = ddmat.Matrix{}
	return sumsfile.Stored{Sums: &rest, ReadGram: func(visit func(int, ddvec.Vector) error) error {
		for i := range s.Shift {
			if err := visit(i, s.Gram.Row(i)); err != nil {
				return err
			}
		}
		return nil
	}}
}

func TestMergeStoredEqualsMerge(t *testing.T) {
	// Near 255 with little spread, the exact sums cancel when they move to the others' shift.
	bright := make([]uint8, 9*50_000)
	for i := range bright {
		bright[i] = 255 - uint8(min(i%100_003, 1)^1)
	}
	near, _ := fixture.Clouds(1, 60, 9, 3)
	for i := range near.Data {
		near.Data[i] = 255 + near.Data[i]/100
	}
	floats := datasets.Labelled(near.View(), slices.Repeat([]string{"b", "c"}, 30))
	makers := []func() *sums.Sums{
		func() *sums.Sums {
			rows := datasets.Labelled(linalg.NewView(bright, 50_000, 9), slices.Repeat([]string{"a"}, 50_000))
			return fixture.Must(sums.Of(t.Context(), rows, sums.Options{}))
		},
		func() *sums.Sums { return fixture.Must(sums.Of(t.Context(), floats, sums.Options{})) },
		func() *sums.Sums {
			return fixture.Must(
				sums.Of(t.Context(), floats.Pick(indices.Sequence(7)), sums.Options{Precision: sums.Float64}),
			)
		},
	}
	tolerance := map[sums.Precision]float64{sums.Float64: 1e-15, sums.DoubleDouble: 1e-24, sums.Exact: 0}
	for _, first := range makers {
		for _, second := range makers {
			want := fixture.Must(sums.Merge(engine, first(), second()))
			for _, got := range []*sums.Sums{
				fixture.Must(sumsfile.Merge(engine, []sumsfile.Stored{stored(first()), stored(second())}, nil)),
				fixture.Must(sumsfile.Merge(engine, []sumsfile.Stored{stored(first())}, second())),
			} {
				wantNear(
					t,
					first().Precision.String()+" and "+second().Precision.String(),
					got,
					want,
					tolerance[want.Precision],
				)
				if err := got.Check(); err != nil || got.Precision != want.Precision {
					t.Errorf("got %v sums (%v), want %v", got.Precision, err, want.Precision)
				}
			}
		}
	}
}

// Pixels that are always equal, as at the edge of a digit, make the columns dependent but for λ.
func TestDefaultSumsOfFloat32PixelsCanBeSolved(t *testing.T) {
	const rows, cols = 5000, 40
	x, labels := fixture.Clouds(1, rows, cols/2, 3)
	pixels := make([]float32, rows*cols)
	for i := range pixels {
		pixels[i] = float32(min(math.Round(80*math.Abs(x.Data[i/2])), 255))
	}
	data, ridge := datasets.Labelled(linalg.NewView(pixels, rows, cols), labels), solvers.Ridge{}
	quick := fixture.Must(sums.Of(t.Context(), data, sums.Options{Precision: sums.Float64}))
	if _, err := ridge.FitSums(t.Context(), quick); err == nil {
		t.Fatal("float64 sums suffice, so these rows test nothing")
	}
	want := fixture.Must(ridge.Fit(t.Context(), data)).Parameters().Weights
	got := fixture.Must(ridge.FitSums(t.Context(), fixture.Must(sums.Of(t.Context(), data, sums.Options{})))).
		Parameters().
		Weights
	for k := range want.Rows {
		for j, weight := range want.Row(k) {
			if !(math.Abs(got.At(k, j)-weight) <= 1e-6*math.Abs(weight)) {
				t.Fatalf("weight %d of class %d is %v, want %v", j, k, got.At(k, j), weight)
			}
		}
	}
}
