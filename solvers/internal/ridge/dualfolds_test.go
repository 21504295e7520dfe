package ridge

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/fixture"
	"github.com/mnistridge/mnistridge/internal/folding"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// Float64 can fail at a late fold, once it has tallied the earlier ones. Here it is made to fail after the last.
func TestFoldsThatFloat64TalliedAreNotCountedAgain(t *testing.T) {
	const rows, cols, lambda = 20, 50, 1.0
	random, x, y := rand.New(rand.NewPCG(5, 6)), linalg.NewDense(rows, cols), linalg.NewDense(rows, 1)
	for n := range x.Data {
		x.Data[n] = random.NormFloat64()
	}
	copy(y.Data, x.Data)
	ctx, data, settings := t.Context(), datasets.WithTargets(x.View(), y), Settings{Lambda: new(lambda), Form: Dual}
	want := fixture.Must(settings.leaveOut(ctx, data, folding.Plan{}, []float64{lambda}))[0].Of(0)

	f := fixture.Must(settings.begin(ctx, data, []int{0}, []float64{lambda}))
	defer f.run.Release()
	v := fixture.Must(f.newDualFolds(ctx, folding.Plan{}, 1))
	tallied := 0 // by float64
	l := ladder.Ladder{Build: func(precise bool) (*ladder.System, error) {
		s := fixture.Must(v.foldSystem(ctx, &f.fits[0], 0, precise, false))
		if use := s.Use; !precise {
			s.Use = func(solved ladder.Solution) *ladder.Failure {
				use(solved)
				tallied = v.results[0].Of(0).Total
				return &ladder.Failure{Index: rows - 1}
			}
		}
		return s, nil
	}}
	if failures := fixture.Must(l.Climb(rows)); failures[0] != nil || tallied != rows {
		t.Fatalf("float64 tallied %d rows, and the ladder's failure is %v", tallied, failures[0])
	}
	if got := v.results[0].Of(0); got.Total != rows || math.Abs(got.RMSE()/want.RMSE()-1) > 1e-12 {
		t.Errorf("%d rows have an RMSE of %g, want %d and %g", got.Total, got.RMSE(), rows, want.RMSE())
	}
}
