// Package monomial counts, lists and forms the products of some inputs.
//
// Monomials are in scikit-learn's order: by degree, and then with earlier inputs
// first. For inputs a and b that is 1, a, b, a², ab, b², a³, and so on. So the
// monomials of each order begin those of the next.
package monomial

import (
	"math"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
)

// Estimate returns the binomial coefficient C(inputs + order, order): the number of monomials of degree
// at most order, the constant included. It is a float64 since it can be far beyond any integer type.
func Estimate(inputs, order int) float64 {
	count := 1.0
	for k := 1; k <= min(order, inputs); k++ {
		count = math.Round(count * float64(max(order, inputs)+k) / float64(k))
	}
	return count
}

// Count is [Estimate] as an integer, which saturates at 2³⁰. No monomial has a negative degree.
func Count(inputs, order int) int {
	if order < 0 {
		return 0
	}
	return int(min(Estimate(inputs, order), 1<<30))
}

// A Run makes consecutive monomials of one degree from those of the degree below: monomial To + n is
// Input times monomial From + n, for each n below Count. The first input is monomial 0.
type Run struct{ Input, From, To, Count int }

// Runs returns the runs that make the monomials after the inputs themselves.
// Input i multiplies those of the degree below that hold no earlier input.
func Runs(inputs, order int) []Run {
	runs := make([]Run, 0, inputs*max(order-1, 0))
	size := inputs
	for degree := 2; degree <= order; degree++ {
		end := size // of the degree below
		for i := range inputs {
			from := i
			if degree > 2 {
				from = runs[len(runs)-inputs].To // where this input's last run began
			}
			runs = append(runs, Run{Input: i, From: from, To: size, Count: end - from})
			size += end - from
		}
	}
	return runs
}

// Exponents returns, for each monomial from the constant on, the power of each input.
func Exponents(inputs, order int) [][]int {
	powers := make([][]int, Count(inputs, order))
	for n := range powers {
		powers[n] = make([]int, inputs)
		if n > 0 && n <= inputs {
			powers[n][n-1] = 1
		}
	}
	nonconstant := powers[1:]
	for _, run := range Runs(inputs, order) {
		for n := range run.Count {
			product := nonconstant[run.To+n]
			copy(product, nonconstant[run.From+n])
			product[run.Input]++
		}
	}
	return powers
}

// MultiplyOut fills in the rows of dst after the first inputs, so that it has a
// row for each monomial but the constant.
func MultiplyOut(backend *micro.Backend, dst ddmat.Matrix, inputs, order int) {
	for _, run := range Runs(inputs, order) {
		for n := range run.Count {
			backend.MulAddDD(dst.Row(run.To+n), ddvec.Vector{}, dst.Row(run.From+n), dst.Row(run.Input))
		}
	}
}
