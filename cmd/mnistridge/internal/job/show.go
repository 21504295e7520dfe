package job

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/archive"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/sumsfile"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// Contents is the report of show. What a file does not hold is left out.
type Contents struct {
	Kind string `json:"kind"`
	Recipe
	Scale   string   `json:"scale"` // as --scale takes it
	Order   int      `json:"order,omitempty"`
	Conv    int      `json:"conv,omitempty"`
	Label   string   `json:"label,omitempty"`
	Rows    int      `json:"rows,omitempty"`
	Classes []string `json:"classes,omitempty"`
	Targets []string `json:"targets,omitempty"`
	Ignored []string `json:"ignored,omitempty"`
	// ClassWeights is the total weight of each class's rows, in sums.
	ClassWeights []float64                     `json:"class_weights,omitempty"`
	Scores       map[string]map[string]float64 `json:"scores,omitempty"`
	Folds        string                        `json:"folds,omitempty"`

	Features []string `json:"features"`
	// InInputUnits means that the numbers below apply to the encoded inputs, and not to features of scaled inputs.
	InInputUnits bool        `json:"input_units"`
	Weights      [][]float64 `json:"weights,omitempty"` // features × outputs
	Intercepts   []float64   `json:"intercept,omitempty"`
	Means        [][]float64 `json:"means,omitempty"` // features × classes
	Influences   []float64   `json:"influence,omitempty"`

	Schema datasets.Schema `json:"-"`
}

// A Recipe is how a model was fitted.
type Recipe struct {
	Model string       `json:"model,omitempty"`
	Rule  solvers.Rule `json:"multiclass,omitempty"`
	Choice
	Form        solvers.Form      `json:"form,omitempty"`
	Intercept   solvers.Intercept `json:"intercept_mode,omitempty"`
	Precision   string            `json:"precision,omitempty"`
	Rung        string            `json:"rung,omitempty"`
	Balanced    bool              `json:"balanced,omitempty"`
	Temperature float64           `json:"temperature,omitempty"`
}

// RecipeOf returns how a model was fitted, as far as it knows.
func RecipeOf(model *solvers.Model) Recipe {
	s := model.Summary()
	r := Recipe{
		Model: model.Method(), Choice: Choice{Lambda: s.Lambda, Reg: s.Reg},
		Form: s.Form, Intercept: s.Intercept, Precision: s.Precision, Rung: s.Rung,
		Balanced: s.Balanced, Temperature: model.Temperature(),
	}
	if s.Eta > 0 {
		r.Eta = &s.Eta
	}
	return r
}

// Show describes a model file or a sums file.
func (j *Job) Show(path string) (*Contents, error) {
	model, err := j.loadModel(path)
	if other, ok := errors.AsType[*archive.KindError](err); ok && other.Found == archive.SumsKind {
		return showSums(path)
	}
	if err != nil {
		return nil, err
	}
	return showModel(model), nil
}

func newContents(kind string, schema datasets.Schema, m features.Map, classes []string) *Contents {
	c := &Contents{
		Kind: kind, Scale: scaleOf(m.Scaling), Order: m.Order, Label: schema.Label, Rows: schema.Rows,
		Classes: classes, Targets: schema.Targets, Ignored: schema.Like().Ignored,
		Features: m.Names(schema.Columns), InInputUnits: m.IsLinear(), Schema: schema,
	}
	if m.Conv != nil {
		c.Conv = m.Size()
	}
	return c
}

func scaleOf(s features.Scaling) string {
	switch {
	case s.Mean != nil:
		return "standard"
	case s.Divisor != nil && s.Divisor[0] != 1:
		return strconv.FormatFloat(s.Divisor[0], 'g', -1, 64)
	}
	return "none"
}

func showSums(path string) (*Contents, error) {
	f, err := sumsfile.Open(path)
	if err != nil {
		return nil, err
	}
	c := newContents(archive.SumsKind, f.Schema, f.Features, f.Classes)
	c.Precision = f.Precision.String()
	for k := range f.Classes {
		c.ClassWeights = append(c.ClassWeights, f.Outputs.Hi.At(1+k, 0))
	}
	return c, f.Close()
}

func showModel(model *solvers.Model) *Contents {
	p, summary := model.Parameters(), model.Summary()
	c := newContents(archive.ModelKind, p.Schema, p.Features, p.Classes)
	c.Recipe, c.Rows, c.Scores = RecipeOf(model), summary.Rows, summary.Scores
	c.Folds = summary.Folds
	if p.Rule != solvers.Max {
		c.Rule = p.Rule
	}
	weights, intercepts, err := model.Coefficients()
	if err != nil && p.Weights.Rows > 0 {
		weights, intercepts = p.Weights, p.Intercept
		c.InInputUnits = c.InInputUnits && c.Scale == "none"
	}
	c.Weights, c.Intercepts, c.Influences = byFeature(weights), intercepts, model.Influences()
	c.Means = byFeature(p.Means)
	for j, means := range c.Means {
		centre, divisor := p.Features.Pending().At(j)
		for k, mean := range means {
			means[k] = centre + mean*divisor
		}
	}
	return c
}

// byFeature returns the columns of a matrix, or nil if it is empty.
func byFeature(m linalg.Dense) [][]float64 {
	if m.Rows == 0 {
		return nil
	}
	return slices.Collect(slices.Chunk(m.View().T().Clone().Data, m.Rows))
}

// Ranking returns the features' numbers, the most influential first. If that is not known they keep their order.
func (c *Contents) Ranking() []int {
	if c.Influences == nil {
		return indices.Sequence(len(c.Features))
	}
	return byInfluence(c.Influences)
}

func byInfluence(influences []float64) []int {
	order := indices.Sequence(len(influences))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(influences[b], influences[a]) })
	return order
}
