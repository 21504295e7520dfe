package scoring

import (
	"math"

	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
)

// Pairwise is the kind with a linear discriminant for each pair of classes.
var Pairwise = &Kind{
	Shape: func(classes int) Shape { return linearShape(classes * (classes - 1) / 2) },
	prepare: func(backend *micro.Backend, m *Model) {
		m.linear = newLinear(backend, &m.Definition)
		m.scorer = pairwise{m.linear}
	},
}

// pairwise is the [scorer] that gives each class its least discriminant against any other.
type pairwise struct{ pairs *linear }

// score implements [scorer].
func (p pairwise) score(e linalg.Engine, scores linalg.Dense, x linalg.View) {
	pairs := linalg.NewDense(scores.Rows, p.pairs.weights.Hi.Rows)
	Affine(e, pairs, x, p.pairs.weights.Hi.View(), p.pairs.intercept.Hi)
	worstPairs(scores, pairs)
}

// worstPairs sets each class's score to its least discriminant. The pairs are in
// the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
func worstPairs(scores, pairs linalg.Dense) {
	for r := range scores.Rows {
		worst := scores.Row(r)
		g := pairs.Row(r) // g[i] is for class i against class j
		for j := range worst {
			worst[j] = math.Inf(1)
			for i := range j {
				worst[i] = min(worst[i], g[i])
				worst[j] = min(worst[j], -g[i])
			}
			g = g[j:]
		}
	}
}
