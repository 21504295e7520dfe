package onnx

import (
	"slices"

	"github.com/mnistridge/mnistridge/solvers"
)

// labels adds each row's class, by the model's rule. A row whose scores are not finite is indeterminate.
func (e *exporter) labels(s scoring) value {
	contrasts := e.voidedBy(s.contrasts, s.contrasts)
	var isCandidate value
	if e.model.Rule == solvers.OneVsRest {
		isCandidate = e.apply("Greater", contrasts, e.vector("zero", 0))
	} else {
		isCandidate = e.apply("GreaterOrEqual", e.lessBest(contrasts), e.vector("tie", -s.tie))
	}
	candidates := e.zeroOrOne(isCandidate)
	first := e.applyWith("ArgMax", attributes{"axis": 1}, candidates)

	// The first of several candidates wins only under the rule max.
	comparison := "Equal"
	if e.model.Rule == solvers.Max {
		comparison = "GreaterOrEqual"
	}
	isDecided := e.apply(comparison, e.rowSums(candidates), e.vector("one", 1))
	class := e.apply("Where", isDecided, first, e.indices("no_class", len(e.model.Classes)))

	names := slices.Concat(e.model.Classes, []string{solvers.IndeterminateName})
	named := e.constant(tensor{name: "classes", elements: stringType, shape: []int{len(names)}, strings: names})
	return e.apply("Gather", named, e.flatten(class))
}

// probabilities adds the softmax of the classes' log-odds, over any temperature.
func (e *exporter) probabilities(m method, s scoring) value {
	logOdds := s.contrasts
	if m.logOdds != nil {
		logOdds = m.logOdds(e.graph, logOdds)
	}
	if e.model.Temperature > 0 {
		logOdds = e.divide(e.lessBest(logOdds), []float64{e.model.Temperature})
	}
	return e.applyWith("Softmax", attributes{"axis": 1}, logOdds)
}

// logSigmoids returns log σ(z) = min(z, 0) − log(1 + exp(−|z|)), a form that cannot overflow.
func logSigmoids(g *graph, z value) value {
	small := g.apply("Exp", g.apply("Neg", g.apply("Abs", z)))
	logarithm := g.apply("Log", g.apply("Add", small, g.vector("one", 1)))
	return g.apply("Sub", g.apply("Min", z, g.vector("zero", 0)), logarithm)
}
