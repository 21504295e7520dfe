package solvers_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

var harshTrials = flag.Int("harsh-trials", 120, "how many harsh problems to give each method")

// A harshProblem is seeded rows with some of the traits that cost float64 its digits.
type harshProblem struct {
	random  *rand.Rand
	x       linalg.Dense // the training rows, and then a few that are only scored
	labels  []int
	weights []float64
	classes int
	setup   solvers.Setup
	traits  []string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newHarshProblem(seed int) *harshProblem {
	const unseen = 6
	random := rand.New(rand.NewPCG(uint64(seed), 14))
	p := &harshProblem{random: random, classes: 2 + random.IntN(3)}
	rows, cols := p.classes*(12+random.IntN(12)), 1+random.IntN(4)
	p.x = linalg.NewDense(rows+unseen, cols)
	means := linalg.NewDense(p.classes, cols)
	for n := range means.Data {
		means.Data[n] = 1.5 * random.NormFloat64()
	}
	for i := range p.x.Rows {
		p.labels = append(p.labels, i%p.classes)
		for j := range cols {
			p.x.Row(i)[j] = means.At(i%p.classes, j) + random.NormFloat64()
		}
	}
	p.addTraits()
	p.labels, p.weights = p.labels[:rows], slices.Repeat([]float64{1}, rows)
	if p.has(0.2, "weights") {
		for i := range p.weights {
			p.weights[i] = math.Exp(2 * random.NormFloat64())
		}
	}

	p.setup.Engine.Backend = pick(random, kernels.Available()...)
	p.setup.Features = pick(random,
		features.Spec{}, features.Spec{}, features.Spec{Standardize: true}, features.Spec{Divisor: 7})
	if cols <= 2 && p.has(0.2, "powers") {
		p.setup.Features.Order = 2
	}
	return p
}

// has gives the problem a trait, with the given chance.
func (p *harshProblem) has(chance float64, trait string) bool {
	if p.random.Float64() >= chance {
		return false
	}
	p.traits = append(p.traits, trait)
	return true
}

func (p *harshProblem) addTraits() {
	random, cols := p.random, p.x.Cols
	upTo := func(digits float64) float64 {
		return pick(random, -1.0, 1) * math.Pow(10, min(digits, 3+digits*random.Float64()))
	}
	change := func(j int, to func(i int, x float64) float64) {
		for i := range p.x.Rows {
			p.x.Row(i)[j] = to(i, p.x.At(i, j))
		}
	}
	if cols > 1 && p.has(0.25, "close columns") {
		size := math.Abs(upTo(9))
		change(0, func(_ int, x float64) float64 { return x * size })
		change(1, func(i int, x float64) float64 { return p.x.At(i, 0) + x })
	}
	if cols > 2 && p.has(0.4, "near-constant column") {
		size := upTo(12)
		change(cols-1, func(_ int, x float64) float64 { return 1 + x/size })
	}
	if p.has(0.3, "far class") {
		far, distance := random.IntN(p.classes), upTo(12)
		for j := range 1 + random.IntN(cols) {
			change(j, func(i int, x float64) float64 {
				if p.labels[i] == far {
					return x + distance
				}
				return x
			})
		}
	}
	if p.has(0.4, "outliers") {
		for range 1 + random.IntN(3) {
			row, size := p.x.Row(random.IntN(p.x.Rows)), upTo(9)
			for range 1 + random.IntN(cols) {
				row[random.IntN(cols)] = size
			}
		}
	}
	if p.has(0.4, "offsets") {
		for j := range min(cols, 2) {
			offset := upTo(12)
			change(j, func(_ int, x float64) float64 { return x + offset })
		}
	}
}

func (p *harshProblem) data() *datasets.Memory {
	rows := datasets.Labelled(p.x.Slice(0, len(p.labels), 0, p.x.Cols).View(), p.labels)
	if slices.Contains(p.traits, "weights") {
		return rows.Weighted(p.weights)
	}
	return rows
}

// exactly returns the features of every row, and the training rows among them.
func (p *harshProblem) exactly() (all []vector, training exactRows) {
	for i := range p.x.Rows {
		var row vector
		for _, x := range p.x.Row(i) {
			row = append(row, exactly(x))
		}
		all = append(all, row)
	}
	training = exactRows{x: all[:len(p.labels)], labels: p.labels, classes: p.classes}
	for _, weight := range p.weights {
		training.weights = append(training.weights, exactly(weight))
	}
	spec := p.setup.Features
	weight, mean, scatter := training.moments(anyClass)
	for i, row := range all {
		for j := range row {
			if spec.Standardize {
				row[j] = row[j].minus(mean[j]).over(scatter[j][j].over(weight).root())
			} else if spec.Divisor != 0 {
				row[j] = row[j].over(exactly(spec.Divisor))
			}
		}
		all[i] = monomials(row, max(spec.Order, 1))
	}
	return all, training
}

// A harshCase fits a method to a problem. It returns the model and its reference, or else a refusal.
type harshCase func(t *testing.T, p *harshProblem, rows exactRows) (*solvers.Model, exactModel, error)

func harshMeans(rule solvers.Rule) harshCase {
	return func(t *testing.T, p *harshProblem, rows exactRows) (*solvers.Model, exactModel, error) {
		model, err := solvers.NearestMeans{Setup: p.setup, Rule: rule}.Fit(t.Context(), p.data())
		return model, rows.nearestMeans(rule == solvers.OneVsRest), err
	}
}

func harshLDA(t *testing.T, p *harshProblem, rows exactRows) (*solvers.Model, exactModel, error) {
	reg := pick(p.random, 0, 0, 0.1)
	model, err := solvers.LDA{Setup: p.setup, Reg: reg}.Fit(t.Context(), p.data())
	if err != nil || model.Summary().Dropped == 0 {
		return model, rows.gaussian(true, reg), err
	}

	// Each column that it dropped must be all but a mix of the others, and the rest must be right.
	var kept []int
	keep := func(x vector) (part vector) {
		for _, j := range kept {
			part = append(part, x[j])
		}
		return part
	}
	all := rows.x
	for j, name := range model.Parameters().Features.Names(nil) {
		kept = append(kept, j)
		if !slices.Contains(model.Summary().DroppedNames, name) {
			continue
		}
		var sizes []float64
		rows.x = nil
		for _, x := range all {
			rows.x, sizes = append(rows.x, keep(x)), append(sizes, x[j].rounded())
		}
		weight, _, scatter := rows.moments(anyClass)
		if precision, _ := inverse(scatter); precision != nil {
			left := exactly(1).over(precision[len(kept)-1][len(kept)-1]).over(weight).root().rounded()
			if size := floats.Norm(sizes, math.Inf(1)); p.setup.Features == (features.Spec{}) && left > 1e-12*size {
				t.Errorf("it dropped %s, of which %g is left beside its size of %g", name, left, size)
			}
		}
		kept = kept[:len(kept)-1]
	}
	rows.x = nil
	for _, x := range all {
		rows.x = append(rows.x, keep(x))
	}
	reference := rows.gaussian(true, 0)
	return model, func(x vector) vector { return reference(keep(x)) }, nil
}

func harshQDA(t *testing.T, p *harshProblem, rows exactRows) (*solvers.Model, exactModel, error) {
	reg := pick(p.random, 0, 0, 0.1)
	model, err := solvers.QDA{Setup: p.setup, Reg: reg}.Fit(t.Context(), p.data())
	return model, rows.gaussian(false, reg), err
}

func harshRidge(t *testing.T, p *harshProblem, rows exactRows) (*solvers.Model, exactModel, error) {
	lambda, intercept := pick(p.random, 1e-4, 1), pick(p.random, intercepts...)
	ridge := solvers.Ridge{Setup: p.setup, Lambda: &lambda, Intercept: intercept, Form: pick(p.random, forms...)}
	p.traits = append(p.traits, string(intercept), string(ridge.Form))
	var source datasets.Source = p.data()
	if ridge.Form == solvers.Primal && p.has(0.5, "from float64 up") {
		// Few rows would go straight to double-double, so rows of no weight pad them out.
		padded := p.data().Pick(append(indices.Sequence(len(p.labels)), make([]int, 4096)...))
		source = padded.Weighted(append(slices.Clone(p.weights), make([]float64, 4096)...))
	}
	model, err := ridge.Fit(t.Context(), source)
	switch intercept {
	case solvers.FreeIntercept:
		return model, rows.ridge(lambda, 1, 0), err
	case solvers.PenalizedIntercept:
		return model, rows.ridge(lambda, 1, lambda), err
	}
	return model, rows.ridge(lambda, 0, 1), err
}

func harshSoftmax(t *testing.T, p *harshProblem, rows exactRows) (*solvers.Model, exactModel, error) {
	lambda := pick(p.random, 0.5, 0.5, 0.005)
	model, err := solvers.Softmax{Setup: p.setup, Lambda: &lambda}.Fit(t.Context(), p.data())
	if err != nil {
		return nil, nil, err
	}
	// The objective is strictly convex, so where the reference starts cannot change where it ends.
	found := model.Parameters()
	weights := ddmat.Matrix{Hi: found.Weights, Lo: found.WeightsLow}
	intercept := ddvec.Vector{Hi: found.Intercept, Lo: found.InterceptLow}
	start := make([]vector, p.classes)
	for k := range start {
		for j := range found.Weights.Cols {
			start[k] = append(start[k], exactly(weights.At(k, j).Hi).plus(exactly(weights.At(k, j).Lo)))
		}
		start[k] = append(start[k], exactly(intercept.At(k).Hi).plus(exactly(intercept.At(k).Lo)))
	}
	reference, minimum := rows.softmax(start, lambda)
	if s := model.Summary(); s.Capped || s.Gap == nil || !(math.Abs(*s.Objective/minimum-1) <= 1e-6) {
		t.Errorf("the objective is %.9g after %d iterations, want %.9g", *s.Objective, s.Iterations(), minimum)
	}
	return model, reference, nil
}

// Each method must agree with exact arithmetic to six digits, or refuse and name the cause.
func TestSixDigitsOrARefusal(t *testing.T) {
	trials := *harshTrials
	if testing.Short() {
		trials /= 6
	}
	for name, method := range map[string]harshCase{
		"means": harshMeans(solvers.Max), "ovr": harshMeans(solvers.OneVsRest),
		"lda": harshLDA, "qda": harshQDA, "ridge": harshRidge, "softmax": harshSoftmax,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			refused := 0
			for seed := range trials {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					if !checkHarshProblem(t, newHarshProblem(seed), method) {
						refused++
					}
				})
			}
			if t.Logf("%d of %d are refused", refused, trials); refused > 1+trials/6 {
				t.Error("that is too many")
			}
		})
	}
}

// Ridge is pressed further: to standardized offsets of 1e15, and to high powers of outliers of 1e17.
func TestRidgeInItsFarthestCorners(t *testing.T) {
	solved := 0
	for seed := range *harshTrials {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newHarshProblem(seed)
			p.setup.Features = features.Spec{Standardize: p.has(0.6, "standard")}
			if p.x.Cols <= 2 {
				p.setup.Features.Order = p.random.IntN(5)
			}
			if p.has(0.5, "wild cell") {
				p.x.Row(p.random.IntN(len(p.labels)))[0] = math.Pow(10, 17-12*p.random.Float64()*p.random.Float64())
			} else {
				offset := math.Pow(10, 9+5*p.random.Float64())
				for i := range p.x.Rows {
					p.x.Row(i)[0] += offset
				}
			}
			if checkHarshProblem(t, p, harshRidge) {
				solved++
			}
		})
	}
	if t.Logf("%d of %d are solved", solved, *harshTrials); solved < *harshTrials/2 {
		t.Error("that is too few")
	}
}

// checkHarshProblem reports whether there was a model to check.
func checkHarshProblem(t *testing.T, p *harshProblem, method harshCase) bool {
	all, rows := p.exactly()
	defer func() { t.Logf("%d inputs, %v, %+v", p.x.Cols, p.traits, p.setup.Features) }()
	model, reference, err := method(t, p, rows)
	if err != nil {
		t.Log("refused:", err)
		named := func(cause string) bool { return strings.Contains(err.Error(), cause) }
		if !slices.ContainsFunc([]string{"singular", "too close", "so far", "cannot find its minimum"}, named) {
			t.Errorf("the refusal names no cause: %v", err)
		}
		return false
	}
	if reference == nil {
		t.Fatal("there is a model, but no exact answer")
	}

	scores, classes := scoresOf(t, model, p.x.View()), make([]int, p.x.Rows)
	if err := model.Classify(classes, p.x.View()); err != nil {
		t.Fatal(err)
	}
	for i, x := range all {
		exactScores := reference(x)
		got, want := slices.Clone(scores.Row(i)), roundedScores(model, exactScores)
		if onlyDifferencesMatter(model) {
			floats.AddConst(-got[floats.MaxIdx(want)], got)
		}
		for k := 0; model.Method() == "softmax" && k < len(want); k++ {
			got[k], want[k] = max(got[k], -30), max(want[k], -30) // slighter odds have no part in its objective
		}
		scale := scaleOfScores(model, exactScores)
		for k := range want {
			if !(math.Abs(got[k]-want[k]) <= 1e-6*max(math.Abs(want[k]), scale)) {
				t.Fatalf("row %d, %g, scores %.9g in %s, want %.9g",
					i, p.x.Row(i), got, model.Summary().Precision, want)
			}
		}
		if _, top, second := micro.BestTwo(want); classes[i] != model.Decide(want) && top-second > 2e-6*scale {
			t.Fatalf("row %d is given class %d, and its scores are %.9g", i, classes[i], want)
		}
	}
	return true
}

func onlyDifferencesMatter(model *solvers.Model) bool {
	return model.Method() != "ridge" && model.Parameters().Rule != solvers.OneVsRest
}

// roundedScores rounds exact scores, less the best if only their differences matter.
func roundedScores(model *solvers.Model, scores vector) (rounded []float64) {
	base := exactly(0)
	if onlyDifferencesMatter(model) {
		base = bestOf(scores)
	}
	for _, score := range scores {
		rounded = append(rounded, score.minus(base).rounded())
	}
	return rounded
}

// scaleOfScores returns the size below which a method's scores for a row no longer count.
// A score may err by a millionth of that, or of itself.
func scaleOfScores(model *solvers.Model, scores vector) float64 {
	switch model.Method() {
	case "ridge":
		return max(floats.Norm(roundedScores(model, scores), math.Inf(1)), 1)
	case "qda": // a row far from every class has large scores, whose differences get seven of their digits
		return max(math.Abs(bestOf(scores).rounded())/10, 1)
	case "nearest-means":
		least, means := math.Inf(1), model.Parameters().Means
		for k := range means.Rows {
			for other := range k {
				least = min(least, floats.Distance(means.Row(k), means.Row(other), 2))
			}
		}
		return least * least
	}
	return 1
}
