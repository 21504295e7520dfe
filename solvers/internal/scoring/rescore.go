package scoring

import (
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

const (
	// negligible is a relative error that leaves the promised digits a hundredfold margin.
	negligible = ladder.Tolerance / 100
	// predictionTolerance is the relative error allowed in a regression's prediction. It is far below the promise,
	// because a residual is the small difference between a prediction and its target.
	predictionTolerance = 1e-10
)

// A rescorer scores rows again in finer arithmetic, where the first may have lost too much.
type rescorer interface {
	// errorBound bounds the error in a row's first scores by fixed + relative·|best score|.
	// The radius is from the feature map's stages, if the model's weights have low words.
	errorBound(radius float64) (fixed, relative float64)
	// rescore replaces the scores of the listed rows of x.
	rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int)
}

// radii are the sizes of some rows, as a rescorer's bound needs them.
type radii struct {
	ofRows  []float64
	largest float64
}

// decide sets the class of each row, if there is room for them. It scores again any row where rounding may have
// changed the class or, if the scores themselves are what is wanted, the sixth digit of the lead.
// It returns how many rows that was. The rescorer may be nil.
func (m *Model) decide(
	e linalg.Engine, again rescorer, classes []int, scores linalg.Dense, x linalg.View, radii radii,
) int {
	if again == nil && classes == nil {
		return 0
	}
	doubtful := m.decideAtOnce(e, again, classes, scores, radii)
	if doubtful == nil {
		return 0
	}
	again.rescore(e, scores, x, doubtful)
	if classes != nil {
		for _, i := range doubtful {
			classes[i] = m.Rule.Decide(scores.Row(i))
		}
	}
	return len(doubtful)
}

// decideAtOnce sets the classes from the scores as they are. It returns the rows whose error may be more than
// they can bear.
func (m *Model) decideAtOnce(
	e linalg.Engine, again rescorer, classes []int, scores linalg.Dense, radii radii,
) (doubtful []int) {
	fixed, relative := -1.0, 0.0 // without a rescorer, below any allowance
	if again != nil {
		fixed, relative = again.errorBound(radii.largest)
	}
	// The bound for the largest row clears most rows. Only the others are checked against their own.
	check := func(i int, top, allowed float64) {
		if ownFixed, _ := again.errorBound(radii.ofRows[i]); ownFixed+relative*math.Abs(top) >= allowed {
			doubtful = append(doubtful, i)
		}
	}
	if m.Classes == nil {
		for i := range scores.Rows {
			if allowed := allowedInPredictions(scores.Row(i)); fixed >= allowed {
				check(i, 0, allowed)
			}
		}
		return doubtful
	}

	share, leastLead := m.allowance(classes != nil)
	backend := workers.Kernels(e)
	bestWins := m.Rule == "" || m.Rule == Max
	var leaders micro.Leaders
	for first := 0; first < scores.Rows; first += micro.LeadersRows {
		count := min(micro.LeadersRows, scores.Rows-first)
		backend.FindLeaders(&leaders, scores.Data[first*scores.Stride:], count, scores.Cols, scores.Stride)
		for n, top := range leaders.Top[:count] {
			lead := top - leaders.Second[n]
			if !bestWins {
				leaders.Best[n], lead = m.Rule.pick(leaders.Best[n], top, leaders.Second[n])
			}
			if lead < leastLead {
				lead = leastLead
			}
			if fixed+relative*math.Abs(top) >= share*lead {
				check(first+n, top, share*lead)
			}
		}
		if classes != nil {
			copy(classes[first:], leaders.Best[:count])
		}
	}
	return doubtful
}

// allowance says what error a classifier's scores can bear: share·max(lead, leastLead).
func (m *Model) allowance(onlyClasses bool) (share, leastLead float64) {
	switch {
	case onlyClasses:
		return 0.5, 0 // two scores must each move by half of the lead to change places
	case m.Kind.logOdds:
		return ladder.Tolerance, 1 // an absolute error in log-odds is a relative one in probabilities
	}
	return ladder.Tolerance, 0
}

// allowedInPredictions returns the error that a regression's predictions for one row can bear.
func allowedInPredictions(predictions []float64) float64 {
	allowed := math.Inf(1)
	for _, y := range predictions {
		allowed = min(allowed, predictionTolerance*math.Abs(y))
	}
	return allowed
}

// expandListed returns the features of the listed rows of x, in double-double, with their
// scaling still pending.
func expandListed(e linalg.Engine, m features.Map, x linalg.View, listed []int) ddmat.Matrix {
	var rows linalg.RowBuffer
	rows.Append(x, listed)
	expanded := ddmat.New(len(listed), m.Size(), true)
	m.Stages().ExpandDD(e, expanded, rows.View())
	return expanded
}

// roundLogOdds rounds a row's scores to float64. If they are so large that this would
// spoil the differences between them, it first takes the best from them all.
func roundLogOdds(dst []float64, scores ddvec.Vector) {
	best := scores.At(0)
	for k := range dst {
		if scores.At(k).Sub(best).Hi > 0 {
			best = scores.At(k)
		}
	}
	for k := range dst {
		dst[k] = scores.At(k).Sub(best).Hi
	}
	_, top, second := micro.BestTwo(dst)
	rounding := math.Abs(best.Hi) * ladder.Float64Unit
	if rounding <= negligible*max(top-second, 1) {
		copy(dst, scores.Hi)
	}
}
