package ridge

import (
	"context"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/sums"
)

// This file has leave-one-out's slower ways, for rows that the eigenvectors cannot settle.

// doubleNoise bounds the relative error of a double-double solve, before the condition number magnifies it.
const doubleNoise = 16 * ladder.DoubleUnit

// addPrecisely tallies the listed rows in double-double. It solves for their features z beside the outputs,
// which gives both the weights and (G + λI)⁻¹z.
func (l *leverages) addPrecisely(ctx context.Context, setting int, part *heldPart, listed []int) error {
	p := l.primal(ctx, l.lambdas[setting])
	p.Engine = workers.Share(l.Engine, len(l.setting))
	s, err := p.summer(sums.DoubleDouble)
	if err != nil {
		return err
	}
	rows := l.expandPrecisely(p.Engine, part, listed, s.Centre())
	size := rows.z.Hi.Cols

	build := func(bool) (*ladder.System, error) {
		sys := p.system(s, true, l.fits)
		outputs := sys.B.Hi.Cols
		sys.B = widen(sys.B, len(listed))
		sys.B.Slice(0, size, outputs, outputs+len(listed)).CopyFrom(rows.z, true)
		sys.Use = func(solved ladder.Solution) *ladder.Failure {
			noise := doubleNoise * sys.Growth(p.Engine, size, 0)
			l.addSolved(setting, rows, solved.W, noise)
			return nil
		}
		return sys, nil
	}
	climber := ladder.Ladder{Engine: p.Engine, SkipFloat64: true, Build: build}
	failures, err := climber.Climb(size)
	if err != nil {
		return err
	}
	if failures[0] != nil {
		l.results[setting].Err = p.unresolvedColumn(s, failures[0])
	}
	return nil
}

// doubtfulRows is the listed rows of a part.
type doubtfulRows struct {
	*heldPart
	listed []int
	centre sums.Origin  // for a free intercept
	z      ddmat.Matrix // a row for each, with the primal system's columns
}

// expandPrecisely finds the listed rows' features, in double-double.
func (l *leverages) expandPrecisely(e linalg.Engine, part *heldPart, listed []int, centre sums.Origin) doubtfulRows {
	first := l.constants() // the first feature's place
	size := l.run.Map.Size()
	var x linalg.RowBuffer
	x.Append(part.x, listed)
	z := ddmat.New(len(listed), first+size, true)
	l.run.Map.Stages().ExpandDD(e, z.Slice(0, len(listed), first, first+size), x.View())
	for n := range listed {
		switch l.Intercept {
		case FreeIntercept:
			for j := range size {
				z.Set(n, j, z.At(n, j).Sub(centre.Features[j]))
			}
		case PenalizedIntercept:
			z.Set(n, 0, dd.Of(1))
		}
	}
	return doubtfulRows{heldPart: part, listed: listed, centre: centre, z: z}
}

// addSolved tallies the rows, given a solution with a column for each output and then one for each row.
// A row whose 1 − h is not well above the noise is left for [leverages.refit].
func (l *leverages) addSolved(setting int, rows doubtfulRows, solution ddmat.Matrix, noise float64) {
	backend := workers.Kernels(l.Engine)
	columns := ddmat.New(solution.Hi.Cols, solution.Hi.Rows, true)
	columns.CopyFrom(solution, true)
	outputs := solution.Hi.Cols - len(rows.listed)
	scores := make([]float64, outputs)
	for n, i := range rows.listed {
		row := rows.labels[i]
		z := rows.z.Row(n)
		form := backend.DotDD(z, columns.Row(outputs+n))
		leverage := form.Add(l.interceptLeverage()).Mul(dd.Of(row.weight))
		slack := dd.Of(1).Sub(leverage).Hi
		settled := noise <= ladder.Tolerance*slack
		if !settled {
			l.decisive[setting] = append(l.decisive[setting], rows.firstRow+i)
			continue
		}
		for k := range scores {
			fitted := backend.DotDD(z, columns.Row(k))
			if l.Intercept == FreeIntercept {
				fitted = fitted.Add(rows.centre.Targets[k])
			}
			residual := dd.Of(row.output(k)).Sub(fitted).Hi
			scores[k] = row.output(k) - residual/slack
		}
		l.add(setting, row, scores)
	}
}

// refit scores the rows that have no closed form, by fitting without each.
func (l *leverages) refit(ctx context.Context) error {
	total := l.sums.Schema.Rows
	for setting, rows := range l.decisive {
		settings := l.Settings
		settings.Lambda = &l.lambdas[setting]
		for _, row := range rows {
			others := stream.Filter(l.run.Data, total, func(i int) bool { return i != row })
			fit, err := settings.Fit(ctx, others)
			if isUnresolved(err) {
				l.results[setting].Err = err
				break
			}
			if err != nil {
				return err
			}
			alone := stream.Filter(l.run.Data, total, func(i int) bool { return i == row })
			if err := l.addByModel(ctx, setting, fit.Model, alone); err != nil {
				return err
			}
		}
	}
	return nil
}
