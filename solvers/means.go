package solvers

import (
	"context"
	"errors"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/gaussian"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

var meansMethod = Descriptor{
	Name: "nearest-means", Takes: []string{"Rule"}, kind: scoring.Nearest,
	New: func(s Settings) Method { return NearestMeans{Setup: s.Setup, Rule: s.Rule} },
}

// NearestMeans gives a row to the class whose mean is nearest, by the scores
//
//	gₖ(x) = μₖᵀx − ½‖μₖ‖².
//
// Under [OneVsRest], class k instead scores gₖ less the g of all other rows' mean.
type NearestMeans struct {
	Setup
	Rule Rule
}

// Fit implements [Method].
func (n NearestMeans) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	run, err := n.begin(ctx, &meansMethod, data)
	if err != nil {
		return nil, err
	}
	fitted, err := gaussian.NearestMeans(ctx, run, scoring.Rule(n.Rule))
	if err != nil {
		return nil, err
	}
	summary := Summary{Rows: fitted.Rows, Balanced: n.BalanceClasses}
	return &Model{method: &meansMethod, core: fitted.Model, summary: summary}, nil
}

// FromMeans returns the nearest-means classifier for the given means, a row for
// each class. Under [OneVsRest], the classes count equally.
func FromMeans(classes []string, means linalg.Dense, rule Rule) (*Model, error) {
	if err := means.Check(); err != nil {
		return nil, fmt.Errorf("the means are not a matrix: %w", err)
	}
	if len(classes) < 2 || means.Rows != len(classes) {
		return nil, errors.New("there must be two or more classes, and a mean for each")
	}
	d := meansMethod.given(classes, means.Cols, rule)
	gaussian.SetEqualMeans(&d, means)
	return meansMethod.define(d)
}
