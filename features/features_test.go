package features_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/monomial"
	"github.com/mnistridge/mnistridge/linalg"
)

// With primes for inputs, each feature shows which monomial it is.
func TestPolynomialsAreInScikitLearnsOrder(t *testing.T) {
	m, x := features.Map{Inputs: 3, Order: 3}, linalg.NewView([]uint8{2, 3, 5}, 1, 3)
	const want = "[2 3 5 4 6 10 9 15 25 8 12 20 18 30 50 27 45 75 125]"
	precise := ddmat.New(1, m.Size(), true)
	m.Stages().ExpandDD(linalg.Engine{}, precise, x)
	var powers []float64
	for _, e := range monomial.Exponents(3, 3)[1:] {
		powers = append(powers, math.Pow(2, float64(e[0]))*math.Pow(3, float64(e[1]))*math.Pow(5, float64(e[2])))
	}
	for _, got := range [][]float64{m.Expand(linalg.Engine{}, x, nil).Clone().Data, precise.Hi.Row(0), powers} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestStandardizationIsOfThePopulation(t *testing.T) {
	x := linalg.NewView([]float64{1e9, 7, 1e9 + 2, 7, 1e9 + 4, 7}, 3, 2)
	data := datasets.Labelled(x, []int{0, 1, 0}).Weighted([]float64{1, 0, 1})
	m := fixture.Must(features.Spec{Standardize: true}.Learn(t.Context(), linalg.Engine{}, data))
	if got, want := fmt.Sprint(m.Scaling), "{[1.000000002e+09 7] [0 0] [2 1]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func ExampleMap_Expand() {
	m := features.Map{Inputs: 2, Order: 2, Scaling: features.Scaling{Divisor: []float64{10, 10}}}
	fmt.Println(m.Names([]string{"a", "b"}))
	fmt.Println(m.Expand(linalg.Engine{}, linalg.NewView([]float64{20, 30}, 1, 2), nil).Clone().Data)
	// Output:
	// [a b a·a a·b b·b]
	// [2 3 4 6 9]
}
