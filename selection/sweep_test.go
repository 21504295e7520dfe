package selection_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// An exactSweep is a sweep whose answers are known.
type exactSweep struct {
	train, test *datasets.Memory
	form        solvers.Form
	resolved    int // orders up to this one must be resolved
	want        []exactOrder
}

// check requires each order to equal the exact answer or to say that it is unresolved, on every back end.
func (c exactSweep) check(t *testing.T) {
	kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
		e := linalg.Engine{Backend: backend}
		sweep := selection.Sweep{Ridge: solvers.Ridge{Setup: solvers.Setup{Engine: e}, Form: c.form}}
		orders, best, err := sweep.Run(t.Context(), c.train, c.test)
		if err != nil || len(orders) != 30 || orders[best].Model == nil {
			t.Fatalf("%d orders, error %v", len(orders), err)
		}
		for i, o := range orders {
			if o.Err != nil {
				t.Log("order", o.Order, "is unresolved")
				if o.Order <= c.resolved || !errors.As(o.Err, new(*solvers.UnresolvedError)) {
					t.Errorf("order %d: %v", o.Order, o.Err)
				}
				continue
			}
			want := c.want[i]
			counts := exactOrder{o.Order, o.Columns, o.Train.Correct, o.Test.Correct, want.objective}
			if counts != want {
				t.Errorf("got %+v, want %+v", counts, want)
			}
			if objective := *o.Model.Summary().Objective; !(math.Abs(objective/want.objective-1) <= 1e-6) {
				t.Errorf("order %d has the objective %v, want %v", o.Order, objective, want.objective)
			}
			if dual := c.train.Schema().Rows <= o.Columns; c.form == "" && dual != (o.Form == solvers.Dual) {
				t.Errorf("order %d took the %s form", o.Order, o.Form)
			}

			var file bytes.Buffer
			if err := modelfile.Write(&file, o.Model); err != nil {
				t.Fatal(err)
			}
			saved := fixture.Must(modelfile.Decode(file.Bytes())).On(e)
			if got := fixture.Must(saved.Evaluate(t.Context(), c.test)).Correct; got != want.test {
				t.Errorf("order %d gets %d right once saved, want %d", o.Order, got, want.test)
			}
		}
	})
}

func TestSweepIsExact(t *testing.T) {
	train, test := classic.Blobs(0)
	fewTrain, fewTest := train.Pick(indices.Sequence(210)), test.Pick(indices.Sequence(90))
	wineTrain, wineTest := fixture.WineHalves(t)
	t.Run("blobs", exactSweep{train, test, "", 30, exactBlobs}.check)
	t.Run("few blobs", exactSweep{fewTrain, fewTest, "", 30, exactFewBlobs}.check)
	t.Run("few blobs, primal", exactSweep{fewTrain, fewTest, solvers.Primal, 30, exactFewBlobs}.check)
	t.Run("few blobs, dual", exactSweep{fewTrain, fewTest, solvers.Dual, 30, exactFewBlobs}.check)
	t.Run("wine", exactSweep{wineTrain, wineTest, "", 10, exactWine}.check)
}

func TestSweepIsExactOnCourseTables(t *testing.T) {
	fixture.NeedFiles(t)
	read := func(name string) *datasets.Memory {
		return fixture.Table(t, "exercises/"+name+".csv", table.Options{Columns: []string{"1", "2"}})
	}
	exact := func(name string) (orders []exactOrder) {
		rows := fixture.Table(t, "sweep/"+name+"-exact.csv", table.Options{Regress: true}).All()
		for i := range rows.Len() {
			cell := func(j int) int { return int(rows.X.At(i, j)) }
			orders = append(orders, exactOrder{cell(0), cell(1), cell(2), cell(3), rows.Targets.At(i, 0)})
		}
		return orders
	}
	t.Run("wine", exactSweep{read("wine_train"), read("wine_test"), "", 10, exact("wine")}.check)
	t.Run("dataTrain", exactSweep{read("dataTrain"), read("dataTest"), "", 14, exact("dataTrain")}.check)
}

// The primal form is at the end of double-double's reach here, and the dual is not.
func TestHighestOrderKeepsSixDigits(t *testing.T) {
	train, _ := classic.Blobs(0)
	weights := func(form solvers.Form) []float64 {
		ridge := solvers.Ridge{Form: form}
		ridge.Features.Order = 30
		return fixture.Must(ridge.Fit(t.Context(), train.Pick(indices.Sequence(210)))).Parameters().Weights.Data
	}
	dual := weights(solvers.Dual)
	if difference := floats.Distance(weights(solvers.Primal), dual, 2) / floats.Norm(dual, 2); !(difference < 1e-6) {
		t.Errorf("the forms differ by %.1e", difference)
	} else {
		t.Logf("the forms differ by %.1e", difference)
	}
}

func TestSweepEqualsSeparateFits(t *testing.T) {
	for _, inputs := range []int{1, 3, 5, 12} {
		train, test := fixture.Labelled(inputs, 300, inputs, 3), fixture.Labelled(inputs, 90, inputs, 3)
		for _, intercept := range []solvers.Intercept{solvers.FreeIntercept, solvers.NoIntercept, ""} {
			ridge := solvers.Ridge{Intercept: intercept, Lambda: new(0.5)}
			ridge.Features.Standardize = true
			orders, _, err := selection.Sweep{Ridge: ridge, Orders: []int{3, 1, 2}}.Run(t.Context(), train, test)
			if err != nil {
				t.Fatal(err)
			}
			for _, o := range orders {
				other := map[solvers.Form]solvers.Form{solvers.Primal: solvers.Dual, solvers.Dual: solvers.Primal}
				ridge.Features.Order, ridge.Form = o.Order, other[o.Form]
				alone := fixture.Must(ridge.Fit(t.Context(), train))
				got := fixture.Must(alone.Evaluate(t.Context(), test))
				ratio := *alone.Summary().Objective / *o.Model.Summary().Objective
				if got.Correct != o.Test.Correct || !(math.Abs(ratio-1) <= 1e-7) {
					t.Errorf("%d inputs, %q, order %d differs from its own fit in the other form",
						inputs, intercept, o.Order)
				}
			}
		}
	}
}

func TestSweepTiesGoToTheLowerOrder(t *testing.T) {
	data := datasets.Labelled(fixture.Column(-2, -1, -1.5, 1, 2, 1.5).View(), []int{0, 0, 0, 1, 1, 1})
	descending := selection.Sweep{Orders: []int{3, 2, 1}}
	if orders, best, err := descending.Run(t.Context(), data, data); err != nil || orders[best].Order != 1 {
		t.Errorf("the best is number %d (%v)", best, err)
	}
}

func ExampleSweep() {
	train, test := classic.Blobs(0)
	orders, best, err := selection.Sweep{}.Run(context.Background(), train, test)
	if err != nil {
		log.Fatal(err)
	}
	o := orders[best]
	fmt.Printf("order %d: %d/%d and %d/%d\n", o.Order, o.Train.Correct, o.Train.Total, o.Test.Correct, o.Test.Total)
	// Output: order 15: 3643/3758 and 1570/1611
}
