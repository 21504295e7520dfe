package ladder

import (
	"math"
	"testing"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// refineTwoColumns solves for (2, 0) on two columns whose correlation is 1 − gap, with a factor that has
// the rounded gap in its place. It returns nil if the refinement gives up.
func refineTwoColumns(t *testing.T, gap, roundedGap float64) (solution []float64) {
	s := &System{A: ddmat.New(2, 2, false), B: ddmat.New(2, 1, false), Penalty: make([]float64, 2)}
	copy(s.A.Hi.Row(0), []float64{1, 1 - roundedGap})
	s.A.Hi.Row(1)[1] = 1
	s.B.Hi.Row(0)[0], s.B.Hi.Row(1)[0] = 2, 2*(1-gap)
	s.Rows = func(dst, w linalg.Dense, _ bool) (dd.Float, error) {
		for i := range 2 {
			for k, b := range []float64{s.B.Hi.At(i, 0), 0} {
				dst.Row(i)[k] = dd.Sum(b, -w.At(i, k)).Sub(dd.Product(1-gap, w.At(1-i, k))).Hi
			}
		}
		return dd.Float{}, nil
	}
	s.Use = func(solved Solution) *Failure {
		solution = solved.W.Hi.View().Clone().Data
		return nil
	}
	var l Ladder
	s.FactorFloat64(l.Engine, math.Inf(1))
	if _, err := l.refineByRows(s, RefinedFloat64); err != nil {
		t.Fatal(err)
	}
	return solution
}

// The first solution is (1, 1), and every step is below 1e-8. Only the random column shows that it is wrong.
func TestAHiddenDependenceIsNotTakenForConvergence(t *testing.T) {
	if w := refineTwoColumns(t, 0x1p-40, 1e-3); w != nil {
		t.Errorf("it accepted %v", w)
	}
}

func TestRefinementTakesThePassesThatItNeeds(t *testing.T) {
	for _, miss := range []float64{0, 1e-7, 1e-5, 5e-4} {
		w := refineTwoColumns(t, 0x1p-20, 0x1p-20*(1+miss))
		if w == nil || !(math.Hypot(w[0]-2, w[1]) <= 1e-6) {
			t.Errorf("with a factor that is out by %g, the solution is %v", miss, w)
		}
	}
}
