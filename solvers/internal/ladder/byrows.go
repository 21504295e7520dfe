package ladder

import (
	"math"
	"math/rand/v2"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Residuals sets dst to B − A·W in one pass over the rows, without forming A. W has one column more than B,
// for which B counts as zero. Sums over the rows are in double-double if precise is set. It returns
// 2·Σ B∘W − Σ W∘AW over B's own columns, which at the solution is [Solution.Explained].
type Residuals func(dst, w linalg.Dense, precise bool) (explained dd.Float, err error)

const (
	// maxPasses over the rows together cost about as much as the next rung.
	maxPasses = 3
	// Each row's residual is rounded beside its largest term, and that error grows by √κ, which is up to 10⁷.
	maxDwarfedByRows = 100
	// A normal deviate is below 1/probeMargin in magnitude less than once in a thousand times.
	probeMargin = 1000
)

// refineByRows is iterative refinement, W += (UᵀU)⁻¹(B − A·W), where U is the factor that has replaced the
// rounded A, and the residual is taken from the rows in the next rung's arithmetic. It returns nil if that
// does not soon give six digits.
//
// Each pass multiplies the error by M = I − (UᵀU)⁻¹A. Small steps do not show that the error is small: where
// rounding has hidden a near dependence, M leaves the error as it is. So one more column solves A·w = 0 from a
// random start g. After t passes it is Mᵗg, which bounds ρ = ‖Mᵗ‖. The error is then within ρ/(1 − ρ) times
// the distance that W has come.
func (l *Ladder) refineByRows(s *System, rung Rung) ([]*Failure, error) {
	n, outputs := s.B.Hi.Rows, s.B.Hi.Cols
	u := linalg.Triangular{Stored: s.A.Hi}
	first := s.B.Hi.View().Clone()
	l.Engine.SolveCholesky(u, first)

	both := linalg.NewDense(n, outputs+1)
	w, probe := both.Slice(0, n, 0, outputs), both.Slice(0, n, outputs, outputs+1)
	w.CopyFrom(first.View())
	random := rand.New(rand.NewPCG(1, 2))
	for i, scale := range s.scale {
		probe.Row(i)[0] = scale * random.NormFloat64()
	}

	residual := linalg.NewDense(n, outputs+1)
	probeLength := s.length(probe)
	for range maxPasses {
		explained, err := s.Rows(residual, both, rung == RefinedFloat64)
		if err != nil {
			return nil, err
		}
		step := residual.View().Clone()
		l.Engine.SolveCholesky(u, step)
		_, _ = s.addStep(both, step)

		before := probeLength
		probeLength = s.length(probe)
		contraction := probeMargin * probeLength
		distance, size := s.distance(w, first)
		if contraction <= 0.5 && 2*contraction*distance <= s.tolerance()*size {
			// The objective is quadratic, so the step takes residual·step from it.
			explained = explained.Add(Dot(columnsOf(residual, outputs), columnsOf(step, outputs)))
			return []*Failure{s.offer(Solution{W: ddmat.Matrix{Hi: w}, Explained: explained, Rung: rung})}, nil
		}
		if !(probeLength <= before/100) {
			break
		}
	}
	return nil, nil
}

func columnsOf(d linalg.Dense, count int) ddmat.Matrix {
	return ddmat.Matrix{Hi: d.Slice(0, d.Rows, 0, count)}
}

// length returns the 2-norm of a column, as the scaled system has it.
func (s *System) length(column linalg.Dense) (length float64) {
	for i, scale := range s.scale {
		length = math.Hypot(length, column.At(i, 0)/scale)
	}
	return length
}

// distance returns the largest magnitudes in w − from and in w, as the scaled system has them.
func (s *System) distance(w, from linalg.Dense) (distance, size float64) {
	for i, scale := range s.scale {
		for k, x := range w.Row(i) {
			distance = max(distance, math.Abs(x-from.At(i, k))/scale)
			size = max(size, math.Abs(x)/scale)
		}
	}
	return distance, size
}

// SuitsSingle reports whether a system like s is worth summing in float32. It overwrites A.
func (s *System) SuitsSingle(e linalg.Engine) bool {
	// The estimate of κ is of the worst case, and float32's errors average out over the rows. Up to here, one
	// or two passes are enough.
	const most = 1 << 22
	return s.FactorFloat64(e, most) <= most
}
