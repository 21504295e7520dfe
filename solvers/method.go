package solvers

import (
	"context"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// A Method is a way to fit a model.
type Method interface {
	Fit(ctx context.Context, data datasets.Source) (*Model, error)
}

// Setup is the settings that all methods share.
type Setup struct {
	Engine   linalg.Engine
	Features features.Spec
	// BalanceClasses reweights rows so that each class has the same total weight.
	BalanceClasses bool
	// MaxMemory is the most bytes that a fit may need, beyond its data. A larger
	// one is refused before it allocates. Zero means half of the memory that
	// the machine, or its container, has.
	MaxMemory int64
}

// begin prepares to fit a classifier.
func (s Setup) begin(ctx context.Context, method *Descriptor, data datasets.Source) (*training.Run, error) {
	return training.Setup(s).PrepareClassifier(ctx, method.Name, data)
}

// methods has every way to make a model, the default first.
var methods = []*Descriptor{
	&ridgeMethod,
	&meansMethod,
	&qdaMethod,
	&ldaMethod,
	&softmaxMethod,
	&sigmoidMethod,
	&pairwiseMethod,
}

// A Descriptor describes a method, for a program that chooses one by name.
type Descriptor struct {
	// Name is what [Model.Method] returns.
	Name string
	// Takes names the fields of [Settings] that apply to it, beyond Setup.
	Takes []string
	// Regresses means that it takes real-valued targets as well as classes.
	Regresses bool
	// Lambdas are the penalties worth comparing, unless they must follow the data's scale.
	Lambdas []float64
	// New returns the method with the settings that apply to it.
	New func(Settings) Method

	kind *scoring.Kind
	// logOdds turns a row's scores into the logarithms of the classes' odds. It is nil if they are no such thing.
	logOdds func(scores []float64)
}

// Settings are those of all the methods. Each field is described where a method has it.
type Settings struct {
	Setup
	Descent
	Lambda    *float64
	Intercept Intercept
	Form      Form
	Reg       float64
	Rule      Rule
}

// Methods describes the methods that fit rows, the default first.
func Methods() (described []Descriptor) {
	for _, d := range methods {
		if d.New != nil {
			copied := *d
			copied.Takes, copied.Lambdas = slices.Clone(d.Takes), slices.Clone(d.Lambdas)
			described = append(described, copied)
		}
	}
	return described
}

func methodNamed(name string) (*Descriptor, error) {
	for _, d := range methods {
		if d.Name == name {
			return d, nil
		}
	}
	return nil, fmt.Errorf("there is no model %q", name)
}

// alreadyLogOdds is the logOdds of a method whose scores need no change.
func alreadyLogOdds([]float64) {}
