package job

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/solvers"
)

// Models returns the names of the methods for which a test holds, the default first.
func Models(test func(solvers.Descriptor) bool) (names []string) {
	for _, method := range solvers.Methods() {
		if test(method) {
			names = append(names, method.Name)
		}
	}
	return names
}

// IsRidge reports whether a method is ridge, which alone can be fitted from sums, and verified.
func IsRidge(method solvers.Descriptor) bool {
	_, ok := method.New(solvers.Settings{}).(solvers.Ridge)
	return ok
}

// Settings say which model to fit.
type Settings struct {
	Method    solvers.Descriptor
	Scale     string // "none", "standard" or a divisor; empty for the data's default
	Features  features.Spec
	Balance   bool
	Calibrate bool

	Lambdas, Etas, Regs []float64 // only cv takes more than one
	Intercept           solvers.Intercept
	Form                solvers.Form
	Rule                solvers.Rule
	Epsilon             *float64
	MaxIterations       int
}

// Takes reports whether the named field of [solvers.Settings] applies to the method.
func (s Settings) Takes(setting string) bool { return slices.Contains(s.Method.Takes, setting) }

// Descends reports whether the fit is by gradient descent. A method with a penalty is so only if given a step.
func (s Settings) Descends() bool { return s.Takes("Descent") && (s.Etas != nil || !s.Takes("Lambda")) }

// A Choice is one value for each setting that cv can compare, or nil for its default.
type Choice struct {
	Lambda *float64 `json:"lambda,omitempty"`
	Eta    *float64 `json:"eta,omitempty"`
	Reg    *float64 `json:"reg,omitempty"`
}

// choices returns a choice for each value listed. No model takes two lists.
func (s Settings) choices() (choices []Choice) {
	for _, lambda := range s.Lambdas {
		choices = append(choices, Choice{Lambda: &lambda})
	}
	for _, eta := range s.Etas {
		choices = append(choices, Choice{Eta: &eta})
	}
	for _, reg := range s.Regs {
		choices = append(choices, Choice{Reg: &reg})
	}
	if choices == nil {
		return []Choice{{}}
	}
	return choices
}

// Symbols are how reports write the flags that [Choice.Value] names.
var Symbols = map[string]string{"lambda": "λ", "eta": "η", "reg": "reg"}

// Value returns the one value that is set, and its flag's name.
func (c Choice) Value() (value float64, flag string) {
	switch {
	case c.Lambda != nil:
		return *c.Lambda, "lambda"
	case c.Eta != nil:
		return *c.Eta, "eta"
	case c.Reg != nil:
		return *c.Reg, "reg"
	}
	return 0, ""
}

// setup returns what all methods share. Pixels are divided by 255 unless the
// settings say otherwise.
func (j *Job) setup(s Settings, data *loaded) (solvers.Setup, error) {
	setup := solvers.Setup{
		Engine: j.Engine, MaxMemory: int64(j.limit()), Features: s.Features, BalanceClasses: s.Balance,
	}
	switch s.Scale {
	case "":
		if data.pixels && data.sums == nil && s.Features.Conv == 0 {
			setup.Features.Divisor = 255
		}
	case "none":
		if data.sums != nil && data.sums[0].Features.Scaling.Divisor != nil {
			setup.Features.Divisor = 1 // in place of the sums' own
		}
	case "standard":
		setup.Features.Standardize = true
	default:
		divisor, err := strconv.ParseFloat(s.Scale, 64)
		if err != nil || !(divisor > 0) {
			return setup, fmt.Errorf("--scale is %q, and must be none, standard or a positive number to divide by",
				s.Scale)
		}
		setup.Features.Divisor = divisor
	}
	if s.Features.Conv > 0 {
		setup.Features.Seed = j.Input.Seed
	}
	if s.Descends() || s.Features.Conv > 0 || s.Calibrate {
		j.uses("seed")
	}
	if s.Calibrate {
		if err := checkCalibrate(data); err != nil {
			return setup, err
		}
	}
	if !IsRidge(s.Method) && data.sums != nil {
		return setup, errors.New("only ridge can be trained from sums; give the rows themselves")
	}
	return setup, nil
}

// method returns the method under one choice of its settings.
func (j *Job) method(s Settings, setup solvers.Setup, c Choice) solvers.Method {
	settings := solvers.Settings{
		Setup: setup, Lambda: c.Lambda, Intercept: s.Intercept, Form: s.Form, Rule: s.Rule,
		Descent: solvers.Descent{Epsilon: s.Epsilon, MaxIterations: s.MaxIterations, Seed: j.Input.Seed},
	}
	if c.Eta != nil {
		settings.Eta = *c.Eta
	}
	if c.Reg != nil {
		settings.Reg = *c.Reg
	}
	if j.Progress != nil {
		settings.Progress = func(iterations int, _ float64) { j.advance(int64(iterations), 0) }
	}
	return s.Method.New(settings)
}

// ridge is [Job.method] where [IsRidge] holds.
func (j *Job) ridge(s Settings, setup solvers.Setup, c Choice) solvers.Ridge {
	return j.method(s, setup, c).(solvers.Ridge)
}
