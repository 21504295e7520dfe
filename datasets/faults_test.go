package datasets_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
	"github.com/mnistridge/mnistridge/sums"
)

// An unchecked source gives one block as it is, as a user's own source might.
type unchecked struct {
	schema datasets.Schema
	block  datasets.Block
}

func (u unchecked) Schema() datasets.Schema { return u.schema }

func (u unchecked) Blocks(context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) { yield(u.block, nil) }
}

func errorOf[T any](_ T, err error) error { return err }

func TestFaultyRowsAreErrors(t *testing.T) {
	ctx, good := t.Context(), fixture.Labelled(1, 20, 3, 2)
	x, y := good.All().X, make([]float64, 20)
	noStride := linalg.Dense{Rows: 20, Cols: 1, Data: y}
	short := linalg.Dense{Rows: 20, Cols: 1, Stride: 1, Data: y[:19]}
	both := good.All()
	both.Targets = fixture.Column(y...)
	ownSchema := datasets.Schema{Features: 3, Targets: []string{"y"}}

	for _, c := range []struct {
		want string
		data datasets.Source
	}{
		{"20 rows but 19 rows of targets", datasets.WithTargets(x, fixture.Column(y[:19]...))},
		{"Data is too short", datasets.WithTargets(x, short)},
		{"Stride is less", datasets.WithTargets(x, noStride)},
		{"Stride is less", unchecked{ownSchema, datasets.Block{X: x, Targets: noStride}}},
		{"negative", datasets.WithTargets(x, linalg.Dense{Rows: 20, Cols: -1})},
		{"both class labels and real-valued targets", datasets.InMemory(datasets.Schema{}, both)},
		{"cannot pick row 20 of 20", good.Pick([]int{0, 20})},
		{"cannot pick row -1 of 20", good.Pick([]int{-1})},
	} {
		for use, err := range map[string]error{
			"Load":   errorOf(datasets.Load(ctx, c.data, 100)),
			"sums":   errorOf(sums.Of(ctx, c.data, sums.Options{})),
			"primal": errorOf(solvers.Ridge{}.Fit(ctx, c.data)),
			"dual":   errorOf(solvers.Ridge{Form: solvers.Dual}.Fit(ctx, c.data)),
			"folds":  errorOf(selection.CrossValidation{}.Ridge(ctx, c.data, solvers.Ridge{}, []float64{1})),
		} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want an error with %q", use, err, c.want)
			}
		}
	}
}

func TestMissingRowsAreErrors(t *testing.T) {
	ctx, good := t.Context(), fixture.Labelled(1, 20, 3, 2)
	tooMany := fixture.Must(datasets.Load(ctx, good, 19))
	for _, data := range []datasets.Source{nil, tooMany, tooMany.Pick([]int{0}), tooMany.Weighted(nil)} {
		_, _, err := datasets.Folds(ctx, data, 2, 0)
		for _, err := range []error{err, errorOf(datasets.Load(ctx, data, 100)), errorOf(datasets.Head(ctx, data, 1))} {
			if !errors.Is(err, datasets.ErrNoData) {
				t.Errorf("%T gives %v", data, err)
			}
		}
	}
	if _, err := (solvers.Ridge{}).Fit(ctx, tooMany); err == nil {
		t.Error("fitted rows that were not loaded")
	}
	if _, err := datasets.Head(ctx, good, -1); err == nil {
		t.Error("took the first −1 rows")
	}
}

func TestAnEmptyListOfTargetsIsNone(t *testing.T) {
	data := datasets.InMemory(datasets.Schema{Targets: []string{}}, fixture.Labelled(1, 20, 3, 2).All())
	if _, classes, err := datasets.Folds(t.Context(), data, 2, 0); len(classes) != 2 {
		t.Errorf("got the classes %q, and %v", classes, err)
	}
}

func TestPartsHaveAtLeastOneRow(t *testing.T) {
	for part := range fixture.Labelled(1, 3, 1, 2).All().Parts(0) {
		if part.Len() != 1 {
			t.Fatalf("a part has %d rows", part.Len())
		}
	}
}
