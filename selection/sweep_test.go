package selection_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/datasets/classic"
	"github.com/mnistridge/mnistridge/datasets/table"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/kerneltest"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/modelfile"
	"github.com/mnistridge/mnistridge/selection"
	"github.com/mnistridge/mnistridge/solvers"
)

// Each order must equal the 600-bit answer or, past the least that must resolve,
// say that it is unresolved.
func TestSweepIsExact(t *testing.T) {
	read := func(name string, rows int) *datasets.Memory {
		all := fixture.Table(t, name, table.Options{Columns: []string{"1", "2"}})
		return all.Pick(datasets.Sequence(min(rows, all.Schema().Rows)))
	}
	const blobsTrain, blobsTest, all = "sweep/blobs-train.csv", "sweep/blobs-test.csv", 1e6
	for _, c := range []struct {
		name        string
		train, test *datasets.Memory
		form        solvers.Form
		least       int
	}{
		{"blobs", read(blobsTrain, all), read(blobsTest, all), "", 30},
		{"blobs-210", read(blobsTrain, 210), read(blobsTest, 90), "", 30},
		{"blobs-210", read(blobsTrain, 210), read(blobsTest, 90), solvers.Primal, 30},
		{"blobs-210", read(blobsTrain, 210), read(blobsTest, 90), solvers.Dual, 30},
		{"wine", read("exercises/wine_train.csv", all), read("exercises/wine_test.csv", all), "", 10},
		{"dataTrain", read("exercises/dataTrain.csv", all), read("exercises/dataTest.csv", all), "", 14},
	} {
		exact := fixture.Table(t, "sweep/"+c.name+"-exact.csv", table.Options{Regress: true}).All()
		t.Run(c.name+"/"+string(c.form), func(t *testing.T) {
			kerneltest.EachBackend(t, func(t *testing.T, backend *kernels.Backend) {
				e := linalg.Engine{Backend: backend}
				orders, best, err := selection.Sweep{Ridge: solvers.Ridge{Setup: solvers.Setup{Engine: e}, Form: c.form}}.Run(t.Context(), c.train, c.test)
				if err != nil || len(orders) != 30 || orders[best].Model == nil {
					t.Fatalf("%d orders, error %v", len(orders), err)
				}
				for i, o := range orders {
					if o.Err != nil {
						if t.Log("order", o.Order, "is unresolved"); o.Order <= c.least || !strings.Contains(o.Err.Error(), "--scale standard") {
							t.Errorf("order %d: %v", o.Order, o.Err)
						}
						continue
					}
					var file bytes.Buffer
					if err := modelfile.Write(&file, o.Model); err != nil {
						t.Fatal(err)
					}
					saved := fixture.Must(fixture.Must(modelfile.Decode(file.Bytes())).On(e).Evaluate(t.Context(), c.test))
					got, want := fmt.Sprint([]int{o.Order, o.Columns, o.Train.Correct, o.Test.Correct}), fmt.Sprint(exact.Slice(i, i+1).X.Clone().Data)
					if objective := *o.Model.Summary().Objective; got != want || saved.Correct != o.Test.Correct || !(math.Abs(objective/exact.Targets.At(i, 0)-1) <= 1e-6) {
						t.Errorf("got %s and %v, and %d once saved; want %s and %v", got, objective, saved.Correct, want, exact.Targets.At(i, 0))
					}
					if dual := c.train.Schema().Rows <= o.Columns; c.form == "" && dual != (o.Form == solvers.Dual) {
						t.Errorf("order %d took the %s form", o.Order, o.Form)
					}
				}
			})
		})
	}
}

// The primal form is at the end of double-double's reach here, and the dual is not.
func TestHighestOrderKeepsSixDigits(t *testing.T) {
	train, _ := classic.Blobs(0)
	weights := func(form solvers.Form) []float64 {
		ridge := solvers.Ridge{Form: form}
		ridge.Features.Order = 30
		return fixture.Must(ridge.Fit(t.Context(), train.Pick(datasets.Sequence(210)))).Parameters().Weights.Data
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
				ridge.Features.Order, ridge.Form = o.Order, map[solvers.Form]solvers.Form{solvers.Primal: solvers.Dual, solvers.Dual: solvers.Primal}[o.Form]
				alone := fixture.Must(ridge.Fit(t.Context(), train))
				if got := fixture.Must(alone.Evaluate(t.Context(), test)); got.Correct != o.Test.Correct || !(math.Abs(*alone.Summary().Objective / *o.Model.Summary().Objective - 1) <= 1e-7) {
					t.Errorf("%d inputs, %q, order %d differs from its own fit in the other form", inputs, intercept, o.Order)
				}
			}
		}
	}
}

func TestSweepTiesGoToTheLowerOrder(t *testing.T) {
	data := datasets.Labelled(fixture.Column(-2, -1, -1.5, 1, 2, 1.5).View(), []int{0, 0, 0, 1, 1, 1})
	if orders, best, err := (selection.Sweep{Orders: []int{3, 2, 1}}).Run(t.Context(), data, data); err != nil || orders[best].Order != 1 {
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
