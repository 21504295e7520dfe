package job

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/plots"
	"github.com/mnistridge/mnistridge/solvers"
)

// addWeights shows what one standard deviation of each feature does to the outputs, the most influential first.
func (f figures) addWeights(model *solvers.Model, p solvers.Parameters) {
	influences := model.Influences()
	if influences == nil {
		return
	}
	effects := effectsOf(p, model.Summary().FeatureSpreads)
	bars := plots.Bars{Title: p.Method + ": the effect of one standard deviation of each feature"}
	switch targets := p.Schema.Targets; {
	case len(p.Classes) == 2:
		bars.XLabel = fmt.Sprintf("Change in the score of %s, less that of %s", p.Classes[1], p.Classes[0])
		effects = gaps(effects)
	case p.Classes != nil:
		bars.XLabel, bars.Series = "Change in a class's score, less the mean change", p.Classes
		centreRows(effects)
	case len(targets) == 1:
		bars.XLabel = "Change in predicted " + targets[0]
	default:
		bars.XLabel, bars.Series = "Change in a target, in its standard deviations", targets
		for k, spread := range model.Summary().TargetSpreads {
			for j := range effects.Rows {
				effects.Row(j)[k] /= cmp.Or(spread, 1)
			}
		}
	}
	if slices.ContainsFunc(effects.Data, finite.Not) {
		return
	}

	order := byInfluence(influences)
	bars.Names = indices.Pick(model.FeatureNames(), order)
	bars.Values = linalg.NewDense(effects.Rows, effects.Cols)
	for rank, j := range order {
		copy(bars.Values.Row(rank), effects.Row(j))
	}
	f["weights"] = bars
}

// effectsOf returns a row for each feature: the change in each output when the feature rises by its spread.
func effectsOf(p solvers.Parameters, spreads []float64) linalg.Dense {
	effects := linalg.NewDense(len(spreads), p.Weights.Rows)
	scaling := p.Features.Pending()
	for j, spread := range spreads {
		_, divisor := scaling.At(j)
		for k := range effects.Cols {
			effects.Row(j)[k] = p.Weights.At(k, j) * (spread / divisor)
		}
	}
	return effects
}

// gaps returns the second of two columns, less the first.
func gaps(pairs linalg.Dense) linalg.Dense {
	differences := linalg.NewDense(pairs.Rows, 1)
	for j := range pairs.Rows {
		differences.Data[j] = pairs.At(j, 1) - pairs.At(j, 0)
	}
	return differences
}

// centreRows takes each row's mean from it, since a change to all the classes' scores alike decides nothing.
func centreRows(effects linalg.Dense) {
	for j := range effects.Rows {
		row := effects.Row(j)
		floats.AddConst(-floats.Sum(row)/float64(len(row)), row)
	}
}
