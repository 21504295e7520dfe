package ridge

import (
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// This file has leave-one-out's slower ways, for rows that the eigenvectors cannot settle.

// addPrecisely solves for the listed rows beside the outputs, in double-double.
func (l *leverages) addPrecisely(ctx context.Context, setting int, part datasets.Block, firstRow int, rows []heldRow, listed []int) error {
	p, c, size := l.primal(ctx, l.lambdas[setting]), l.constants(), l.t.Map.Size()
	p.Engine = workers.Share(l.Engine, len(l.setting))
	s, err := p.summer(sums.DoubleDouble)
	if err != nil {
		return err
	}
	var x linalg.RowBuffer
	x.Append(part.X, listed)
	z, centre := ddmat.New(len(listed), c+size, true), s.Centre()
	l.t.Map.Stages().ExpandDD(p.Engine, z.Slice(0, len(listed), c, c+size), x.View())
	for n := range listed {
		for j := 0; l.Intercept == FreeIntercept && j < size; j++ {
			z.Set(n, j, z.At(n, j).Sub(centre.Features[j]))
		}
		if c == 1 {
			z.Set(n, 0, dd.Of(1))
		}
	}

	outputs, backend := s.Outputs.Hi.Rows-1, workers.Kernels(p.Engine)
	var sys *ladder.System
	tallyRows := func(solved ladder.Solution) *ladder.Failure {
		noise := 16 * ladder.DoubleUnit * sys.Growth(p.Engine, c+size, 0)
		columns, scores := ddmat.New(solved.W.Hi.Cols, c+size, true), make([]float64, outputs)
		columns.CopyFrom(solved.W, true)
		for n, i := range listed {
			leverage := backend.DotPairs(z.Row(n), columns.Row(outputs+n)).Add(l.share()).Mul(dd.Of(rows[i].weight))
			slack := dd.Of(1).Sub(leverage).Hi
			if !(noise <= ladder.Tolerance*slack) {
				l.decisive[setting] = append(l.decisive[setting], firstRow+i)
				continue
			}
			for k := range scores {
				fitted := backend.DotPairs(z.Row(n), columns.Row(k))
				if l.Intercept == FreeIntercept {
					fitted = fitted.Add(centre.Targets[k])
				}
				scores[k] = rows[i].output(k) - dd.Of(rows[i].output(k)).Sub(fitted).Hi/slack
			}
			l.add(setting, rows[i], scores)
		}
		return nil
	}
	climber := ladder.Ladder{Engine: p.Engine, SkipFloat64: true, Build: func(bool) (*ladder.System, error) {
		sys = p.system(s, true, l.fits)
		sys.B, sys.Use = widen(sys.B, len(listed)), tallyRows
		sys.B.Slice(0, c+size, outputs, outputs+len(listed)).CopyFrom(z, true)
		return sys, nil
	}}
	failures, err := climber.Climb(c + size)
	if err == nil && failures[0] != nil {
		l.results[setting].Err = p.unresolvedColumn(s, failures[0])
	}
	return err
}

// refit scores the rows that have no closed form, by fitting without each.
func (l *leverages) refit(ctx context.Context) error {
	for setting, rows := range l.decisive {
		settings, result, total := l.Settings, &l.results[setting], l.sums.Schema.Rows
		settings.Lambda = &l.lambdas[setting]
		for _, row := range rows {
			fit, err := settings.Fit(ctx, stream.Filter(l.t.Data, total, func(i int) bool { return i != row }))
			if errors.As(err, new(*UnresolvedError)) {
				result.Err = err
				break
			}
			if err == nil {
				alone := stream.Filter(l.t.Data, total, func(i int) bool { return i == row })
				err = scoring.AddScores(ctx, []*metrics.Score{&result.Score}, l.all, []*scoring.Model{fit.Model}, alone)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
