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

// A rescorer scores rows again in double-double, where float64 may have lost too much.
type rescorer interface {
	// errorBound bounds the error in a row's float64 scores by fixed + relative·|best score|.
	// The radius is from [features.Map.Radii], if the model's weights have low words.
	errorBound(radius float64) (fixed, relative float64)
	// rescore replaces the scores of the listed rows of x.
	rescore(e linalg.Engine, scores linalg.Dense, x linalg.View, listed []int)
}

// decide sets the class of each row, if there is room for them. It first scores again any
// row where rounding may have changed the class or, if the scores themselves are what is
// wanted, the sixth digit of the lead. Widest is the largest of the radii.
func (m *Model) decide(e linalg.Engine, classes []int, scores linalg.Dense, x linalg.View, radii []float64, widest float64) {
	fixed, relative := -1.0, 0.0
	if m.rescorer != nil {
		fixed, relative = m.rescorer.errorBound(widest)
	} else if classes == nil {
		return
	}
	share, leastLead := 0.5, 0.0
	if classes == nil {
		share = ladder.Tolerance
	}
	if m.Kind.logOdds && classes == nil {
		leastLead = 1
	}

	var leaders micro.Leaders
	var doubtful []int
	rule := m.Rule
	for i := range scores.Rows {
		var top, allowed float64
		if m.Classes == nil {
			allowed = allowedInPredictions(scores.Row(i))
		} else {
			n := uint(i) % micro.LeadersRows
			if n == 0 {
				count := min(micro.LeadersRows, scores.Rows-i)
				workers.Kernels(e).FindLeaders(&leaders, scores.Data[i*scores.Stride:], count, scores.Cols, scores.Stride)
			}
			class, lead := rule.pick(leaders.Best[n], leaders.Top[n], leaders.Second[n])
			if classes != nil {
				classes[i] = class
			}
			if top, allowed = leaders.Top[n], share*lead; lead < leastLead {
				allowed = share * leastLead
			}
		}
		if fixed+relative*math.Abs(top) >= allowed {
			if own, _ := m.rescorer.errorBound(radii[i]); own+relative*math.Abs(top) >= allowed {
				doubtful = append(doubtful, i)
			}
		}
	}

	if doubtful != nil {
		m.rescorer.rescore(e, scores, x, doubtful)
	}
	for _, i := range doubtful {
		if classes != nil {
			classes[i] = rule.Decide(scores.Row(i))
		}
	}
}

// allowedInPredictions returns the error that a regression's predictions for one row can bear.
func allowedInPredictions(predictions []float64) float64 {
	allowed := math.Inf(1)
	for _, y := range predictions {
		allowed = min(allowed, 1e-10*math.Abs(y))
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
	if math.Abs(best.Hi)*ladder.Float64Unit <= ladder.Tolerance/100*max(top-second, 1) {
		copy(dst, scores.Hi)
	}
}
