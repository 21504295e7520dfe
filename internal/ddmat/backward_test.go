package ddmat_test

import (
	"slices"
	"testing"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

func TestThreadsShareABackwardSolve(t *testing.T) {
	const n, cols = 421, 19 // neither is a whole number of blocks
	random := seeded(1)
	lower := fillDD(n, n, func(i, j int) dd.Float {
		switch {
		case j < i:
			return dd.Product(random.NormFloat64(), 1.0/n)
		case j == i:
			return dd.Of(1 + random.Float64())
		}
		return dd.Float{}
	})
	u, want := ddmat.New(n, n, true), normalDD(random, n, cols)
	u.CopyFrom(lower, true)
	b := productDD(lower, want)

	eachEngine(t, func(t *testing.T, e linalg.Engine) {
		solve := func(threads int) ddmat.Matrix {
			x := ddmat.New(n, cols, true)
			x.CopyFrom(b, false)
			ddmat.Backward(linalg.Engine{Backend: e.Backend, Threads: threads}, u, x)
			return x
		}
		alone, shared := solve(1), solve(3)
		if distance := distanceDD(alone, want, false); !(distance < 1e-28) {
			t.Errorf("the error is %g", distance)
		}
		if !slices.Equal(alone.Hi.Data, shared.Hi.Data) || !slices.Equal(alone.Lo.Data, shared.Lo.Data) {
			t.Error("three threads give other bits than one")
		}
	})
}
