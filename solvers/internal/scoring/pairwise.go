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
		worst, g := scores.Row(r), pairs.Row(r)
		for j := range worst {
			worst[j] = math.Inf(1)
			for i := range j {
				worst[i], worst[j] = min(worst[i], g[i]), min(worst[j], -g[i])
			}
			g = g[j:]
		}
	}
}
