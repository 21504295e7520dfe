package sums_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// A cell makes a random number for a row.
type cell func(random *rand.Rand) float64

func pixel(random *rand.Rand) float64 { return float64(random.IntN(256)) }

func normal(random *rand.Rand) float64 { return random.NormFloat64() }

func randomRows(rows, cols int, cell cell) linalg.Dense {
	random, x := rand.New(rand.NewPCG(1, uint64(cols))), linalg.NewDense(rows, cols)
	for n := range x.Data {
		x.Data[n] = cell(random)
	}
	return x
}

// lateLabel returns the label of row i. There is a new one every 500 rows, and it sorts first.
func lateLabel(i int) string { return fmt.Sprint(-(i % (2 + i/500))) }

func TestAccumulatorEqualsOf(t *testing.T) {
	const rows, cols = 2600, 4
	far := func(random *rand.Rand) float64 { return 1e9 + normal(random) }
	x := map[string]linalg.Dense{
		"bytes":         randomRows(rows, cols, pixel),
		"floats":        randomRows(rows, cols, normal),
		"far from zero": randomRows(rows, cols, far),
		"mostly bytes":  randomRows(rows, cols, pixel),
		"first is far":  randomRows(rows, cols, normal),
	}
	for i := 4; i < rows; i += 5 {
		x["mostly bytes"].Row(i)[1] += 0.3
	}
	x["first is far"].Row(0)[2] = 1e6
	y := randomRows(rows, 2, far)
	tolerances := map[sums.Precision]float64{sums.Float64: 1e-13, sums.DoubleDouble: 1e-27}
	for name := range x {
		for precision, tolerance := range tolerances {
			t.Run(fmt.Sprint(name, ", ", precision), func(t *testing.T) {
				compareWithOf(t, x[name], linalg.Dense{}, sums.Options{Precision: precision}, tolerance)
				compareWithOf(t, x[name], y, sums.Options{Precision: precision}, tolerance)
			})
		}
	}
	for _, order := range []int{1, 2, 5} { // the last is summed as moments
		options := sums.Options{Features: &features.Map{Inputs: cols, Order: order}}
		compareWithOf(t, x["mostly bytes"], linalg.Dense{}, options, 1e-27)
	}
}

// compareWithOf adds rows with the targets y, or with labels if it is empty, and checks the sums on the way.
func compareWithOf(t *testing.T, x, y linalg.Dense, options sums.Options, tolerance float64) {
	t.Helper()
	labels := make([]string, x.Rows)
	for i := range labels {
		labels[i] = lateLabel(i)
	}
	data := datasets.Labelled(x.View(), labels)
	if y.Cols > 0 {
		data = datasets.WithTargets(x.View(), y)
	}
	a := fixture.Must(sums.NewAccumulator(data.Schema(), options))
	snapshots := map[int]*sums.Sums{1: nil, 7: nil, 1024: nil, 1025: nil, x.Rows: nil}
	for i := range x.Rows {
		var err error
		if y.Cols > 0 {
			err = a.AddTargets(x.Row(i), y.Row(i)...)
		} else {
			err = a.Add(x.Row(i), labels[i])
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, wanted := snapshots[i+1]; wanted {
			snapshots[i+1] = fixture.Must(a.Sums())
		}
	}

	// They are checked last, to show that later rows left them alone.
	for rows, got := range snapshots {
		first := datasets.InMemory(data.Schema(), data.All().Slice(0, rows))
		want := fixture.Must(sums.Of(t.Context(), first, sums.Options{Features: options.Features}))
		if err := got.Check(); err != nil || got.Precision < options.Precision {
			t.Errorf("%d rows: got %v sums (%v)", rows, got.Precision, err)
		}
		wantNear(t, fmt.Sprint(rows, " rows"), got, want, tolerance)
	}
}

func TestAccumulatorRefusesABadRowAndGoesOn(t *testing.T) {
	good := []float64{1.5, 2}
	classes := fixture.Must(sums.NewAccumulator(datasets.Schema{Features: 2}, sums.Options{}))
	targets := fixture.Must(sums.NewAccumulator(datasets.Schema{Features: 2, Targets: []string{"y"}}, sums.Options{}))
	cubic := sums.Options{Features: &features.Map{Inputs: 2, Order: 3}}
	cubes := fixture.Must(sums.NewAccumulator(datasets.Schema{Features: 2}, cubic))
	if _, err := classes.Sums(); !errors.Is(err, sums.ErrNoRows) {
		t.Errorf("with no rows, got %v", err)
	}
	addGood := func() {
		if err := errors.Join(classes.Add(good, "a"), targets.AddTargets(good, 3), cubes.Add(good, "a")); err != nil {
			t.Fatal(err)
		}
	}

	addGood()
	for want, err := range map[string]error{
		"has 1 features": classes.Add([]float64{1}, "b"),
		"is NaN":         classes.Add([]float64{1, math.NaN()}, "b"),
		"is -Inf":        targets.AddTargets([]float64{math.Inf(-1), 1}, 3),
		"is 1e+200":      classes.Add([]float64{1e200, 1}, "b"),
		"is empty":       classes.Add(good, ""),
		"1000":           classes.Add(good, strings.Repeat("b", 1001)),
		"takes a label":  classes.AddTargets(good, 3),
		"takes no label": targets.Add(good, "b"),
		"has 2 targets":  targets.AddTargets(good, 3, 4),
		`target "y"`:     targets.AddTargets(good, math.NaN()),
		"highest power":  cubes.Add([]float64{1, -1e60}, "b"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	addGood()
	for _, a := range []*sums.Accumulator{classes, targets, cubes} {
		s := fixture.Must(a.Sums())
		if s.Schema.Rows != 2 || s.Outputs.Hi.Rows != 2 || s.Mean(0)[0].Hi != good[0] {
			t.Errorf("got %d rows in classes %v, with mean %v", s.Schema.Rows, s.Classes, s.Mean(0))
		}
	}
}

func TestAccumulatorKeepsItsRowsAtItsLimits(t *testing.T) {
	a := fixture.Must(sums.NewAccumulator(datasets.Schema{Features: 1}, sums.Options{}))
	for i := range limits.MaxClasses {
		if err := a.Add([]float64{float64(1-i%2*2) * 1e140}, fmt.Sprint(i)); err != nil {
			t.Fatal(err)
		}
	}
	if err := a.Add([]float64{0}, "another"); !errors.Is(err, limits.ErrTooManyClasses) {
		t.Errorf("got %v", err)
	}
	if s := fixture.Must(a.Sums()); s.Schema.Rows != limits.MaxClasses || len(s.Classes) != limits.MaxClasses {
		t.Errorf("got %d rows in %d classes", s.Schema.Rows, len(s.Classes))
	}
}

func TestUnsoundAccumulatorsAreRefused(t *testing.T) {
	unlearned := fixture.Must(features.Spec{Conv: 8}.Fixed(datasets.Schema{Features: 64}))
	for want, c := range map[string]struct {
		schema datasets.Schema
		m      *features.Map
	}{
		"has 0 features":    {},
		"names 1 columns":   {schema: datasets.Schema{Features: 2, Columns: []string{"a"}}},
		"accumulating sums": {schema: datasets.Schema{Features: limits.MaxColumns}},
		"map takes 3":       {datasets.Schema{Features: 2}, &features.Map{Inputs: 3}},
		"the order is -1":   {datasets.Schema{Features: 2}, &features.Map{Inputs: 2, Order: -1}},
		"must learn":        {datasets.Schema{Features: 64}, &unlearned},
	} {
		_, err := sums.NewAccumulator(c.schema, sums.Options{Features: c.m})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// Exact sums are the same in any order.
func TestAccumulatorTakesRowsFromManyGoroutines(t *testing.T) {
	const goroutines, each = 4, 700
	x, labels := randomRows(goroutines*each, 5, pixel), make([]string, goroutines*each)
	a := fixture.Must(sums.NewAccumulator(datasets.Schema{Features: x.Cols}, sums.Options{}))
	var group sync.WaitGroup
	for g := range goroutines {
		group.Go(func() {
			for i := g * each; i < (g+1)*each; i++ {
				labels[i] = lateLabel(i)
				err := a.Add(x.Row(i), labels[i])
				if err == nil && i%300 == 0 {
					_, err = a.Sums()
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	bytes := make([]uint8, len(x.Data))
	for n, value := range x.Data {
		bytes[n] = uint8(value)
	}
	data := datasets.Labelled(linalg.NewView(bytes, x.Rows, x.Cols), labels)
	got, want := fixture.Must(a.Sums()), fixture.Must(sums.Of(t.Context(), data, sums.Options{}))
	wantNear(t, "bytes", got, want, 0)
	if got.Precision != sums.Exact {
		t.Errorf("the precision is %v", got.Precision)
	}
}

// eachAdder calls use with functions that add one more row of 784 columns to an accumulator.
func eachAdder(use func(name string, add func() error)) {
	for _, c := range []struct {
		name      string
		cell      cell
		precision sums.Precision
	}{
		{"bytes", pixel, sums.DoubleDouble},
		{"float64", normal, sums.Float64},
		{"double-double", normal, sums.DoubleDouble},
	} {
		x, labels := randomRows(100, 784, c.cell), strings.Split("0123456789", "")
		a := fixture.Must(sums.NewAccumulator(datasets.Schema{Features: x.Cols}, sums.Options{Precision: c.precision}))
		i := 0
		use(c.name, func() error {
			i++
			return a.Add(x.Row(i%x.Rows), labels[i%len(labels)])
		})
	}
}

func TestAddingARowDoesNotAllocate(t *testing.T) {
	eachAdder(func(name string, add func() error) {
		addRows := func(rows int) {
			for range rows {
				if err := add(); err != nil {
					t.Fatal(err)
				}
			}
		}
		// The count is of the whole process, so the collector must have no work of its own under way.
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		debug.FreeOSMemory()
		// The first call, which is not counted, meets the classes. Neither call fills a block.
		if count := testing.AllocsPerRun(1, func() { addRows(500) }); count != 0 {
			t.Errorf("%s: 500 rows made %v allocations", name, count)
		}
		if count := testing.AllocsPerRun(1024, func() { addRows(1) }); count != 0 {
			t.Errorf("%s: with a block that is summed, a row makes %v allocations", name, count)
		}
	})
}

func BenchmarkAccumulatorAdd(b *testing.B) {
	eachAdder(func(name string, add func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := add(); err != nil {
					b.Fatal(err)
				}
			}
		})
	})
}

// A service adds each labelled row as it arrives, and fits a new model whenever it likes.
func ExampleAccumulator() {
	accumulator, err := sums.NewAccumulator(datasets.Schema{Features: 2}, sums.Options{})
	if err != nil {
		log.Fatal(err)
	}
	learn := func(label string, row ...float64) {
		if err := accumulator.Add(row, label); err != nil {
			fmt.Println("refused:", err) // the earlier rows are safe
		}
	}
	predict := func(row ...float64) {
		soFar, err := accumulator.Sums()
		if err != nil {
			log.Fatal(err)
		}
		model, err := solvers.Ridge{Lambda: new(0.1)}.FitSums(context.Background(), soFar)
		if err != nil {
			log.Fatal(err)
		}
		class, err := model.Predict(row)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(soFar.Schema.Rows, "rows:", class)
	}

	learn("west", -1.5, 0.2)
	learn("east", 1.5, -0.1)
	predict(0.5, 2)
	learn("north", 0.1, 2.5)
	learn("north", 0.3)
	predict(0.5, 2)
	// Output:
	// 2 rows: east
	// refused: the row has 1 features, and the schema has 2
	// 3 rows: north
}
